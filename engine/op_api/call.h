#pragma once

#include <set>

#include "engine/op_api/launcher.h"
#include "engine/op_api/op.h"

namespace loupe {

class History;
class Networks;
struct LoadedFile;
struct RunSettings;

/// These are found by port, or by output with "" for the main one.
using Tensors = std::map<std::string, Tensor, std::less<>>;

InputSpecs specsOf(const Tensors& inputs);

/// This holds what an op was given.
class Invocation {
public:
    Invocation(Launcher& where, const Attributes& attributes, const Tensors& inputs)
        : launcher(where), attrs(attributes), inputs_(inputs) {}

    bool has(const std::string& port) const { return inputs_.contains(port); }
    const Tensor& input(const std::string& port) const { return inputs_.at(port); }
    InputSpecs specs() const { return specsOf(inputs_); }

    /// This lets it be passed straight to the functions of tensor_math.h.
    operator Launcher&() const { return launcher; }

    Launcher& launcher;
    const Attributes& attrs;

private:
    const Tensors& inputs_;
};

/// This is what lies around a step that reads more than tensors.
struct Surroundings {
    /// The key is a port that is wired straight to a file.
    std::map<std::string, std::shared_ptr<const LoadedFile>, std::less<>> files;
    Networks* networks = nullptr;
    const RunSettings* settings = nullptr;

    const LoadedFile* fileAt(std::string_view port) const {
        const auto found = files.find(port);
        return found == files.end() ? nullptr : found->second.get();
    }
};

/// This is one run of an op, which always sets the main output, and at least the wanted extra ones.
class Call : public Invocation {
public:
    Call(const Invocation& invocation, TensorSpec inferred, std::set<std::string> wanted,
         const History* steps)
        : Invocation(invocation), result(std::move(inferred)), history(steps), wanted_(std::move(wanted)) {}

    bool wants(const std::string& output) const { return wanted_.contains(output); }
    void set(Tensor main) { set("", std::move(main)); }
    void set(const std::string& output, Tensor tensor) {
        outputs.insert_or_assign(output, std::move(tensor));
    }

    /// `infer` gave this.
    const TensorSpec result;
    const History* history;
    Surroundings around;
    Tensors outputs;

private:
    std::set<std::string> wanted_;
};

/// This asks an op's gradient function for the gradient of one port, given that of one output. The answer may
/// have any float dtype, and any shape that the port's was broadcast to.
class Backward : public Invocation {
public:
    Backward(const Invocation& invocation, const Tensors& results, std::string ofOutput, Tensor itsGradient,
             std::string forPort)
        : Invocation(invocation),
          output(std::move(ofOutput)),
          incoming(std::move(itsGradient)),
          port(std::move(forPort)),
          results_(results) {}

    /// Returns an output of the forward run.
    const Tensor& result(const std::string& name = "") const { return results_.at(name); }
    const Tensors& results() const { return results_; }

    const std::string output;
    const Tensor incoming;
    const std::string port;

private:
    const Tensors& results_;
};

inline InputSpecs specsOf(const Tensors& inputs) {
    InputSpecs specs;
    for (const auto& [port, tensor] : inputs) specs[port] = tensor.spec();
    return specs;
}

} // namespace loupe
