#pragma once

#include <set>

#include "engine/analysis/runs.h"
#include "engine/export/scripts/literals.h"
#include "engine/io/progress.h"
#include "engine/op_api/op.h"

// The ops' ScriptHooks write through this. The rest of the program uses export/script.h.
namespace loupe::scripts {

/// This is an expression in the script, and what it holds.
struct Value {
    std::string text;
    TensorSpec spec;
};

class Writer {
public:
    Writer(const Experiment& steps, const RunResult& run, std::string frameworkName)
        : experiment(steps), result(run), framework(std::move(frameworkName)) {}

    bool is(std::string_view name) const { return framework == name; }
    bool isJavaScript() const { return is("tfjs"); }
    Language language() const { return isJavaScript() ? Language::JavaScript : Language::Python; }
    std::string title() const { return frameworkTitle(framework); }

    /// Returns a new variable's name, as near to `preferredName` as the language allows.
    std::string variable(std::string_view preferredName);
    /// Puts a tensor in the script: a NumPy array, with bfloat16 and float8 as float32, or a TF.js tensor.
    Value data(std::string_view preferredName, const Tensor& tensor);
    const Tensor& atPort(const Step& step, const std::string& port) const {
        return requireTensor(experiment, result, step.inputs.at(port));
    }

    void import(const std::string& line) { imports_.insert(line); }
    void add(std::string_view lines) { body_.append(indent).append(lines) += '\n'; }
    void note(const std::string& sentence);

    /// Returns the step's attributes as the framework has them: those in `passed` as set, and the others by
    /// its own rules. Notes each that differs from the step's.
    Attributes rulesFor(const Step& step, const Words& passed);

    /// Returns the whole script. Its body has set `theirs`. Large tensors are read from `dataFile`.
    std::string text(const Step& step, const std::string& dataFile) const;
    /// Returns nothing if there are no large tensors.
    std::string dataFileBytes(const JobControl& control) const;

    const Experiment& experiment;
    const RunResult& result;
    const std::string framework;
    Words notes;
    /// It lists further packages, each after a space.
    std::string alsoNeeds;
    /// This goes before each line that is added.
    std::string indent;
    /// Sums in another order, and transcendental functions, need not give the same last bits.
    bool approximate = false;

private:
    std::string comments(const Step& step, const std::string& dataFile) const;

    std::set<std::string> imports_;
    std::set<std::string> variables_;
    std::string definitions_;
    std::string body_;
    std::map<std::string, Tensor> large_;
};

} // namespace loupe::scripts
