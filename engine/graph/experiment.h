#pragma once

#include <filesystem>
#include <optional>

#include "engine/op_api/op.h"
#include "engine/setting.h"
#include "engine/tensor/tensor.h"
#include "engine/words.h"

namespace loupe {

/// Keys that the engine does not read, such as view state and notes, each with its value as JSON text.
/// They are saved again as they came.
using Annotations = std::map<std::string, std::string, std::less<>>;

/// `name`, or `name.output`.
struct Reference {
    std::string name;
    /// Empty for the main output.
    std::string output;

    static Reference parse(std::string_view text);
    std::string text() const { return output.empty() ? name : name + '.' + output; }
    auto operator<=>(const Reference&) const = default;
};

/// A file to load or a tensor written out.
struct Source {
    /// Absolute. Empty for a literal.
    std::filesystem::path file;
    Settings options;
    std::optional<Tensor> literal;
    Annotations annotations;
};

struct Input {
    std::string name;
    Source source;
};

struct Step {
    std::string name;
    std::string op;
    /// By port.
    std::map<std::string, Reference, std::less<>> inputs;
    /// Only those that the user set.
    Settings attrs;
    /// A framework, or empty for the default behaviour.
    std::string like;
    /// Pins the step to a backend; empty follows the run's.
    std::string backend;
    Annotations annotations;
};

/// The step's op must exist.
const Op& opOf(const Step& step);
Signature signatureOf(const Step& step);

struct Expectation {
    Reference of;
    Source answer;
    double atol = 0;
    double rtol = 0;
};

/// A value: an edit changes a copy, which is cheap because tensors are shared.
struct Experiment {
    std::string title;
    std::vector<Input> inputs;
    /// Each reads only inputs and earlier steps.
    std::vector<Step> steps;
    std::vector<Expectation> expectations;
    Annotations annotations;

    const Input* findInput(std::string_view name) const;
    const Step* findStep(std::string_view name) const;
    Input* findInput(std::string_view name);
    Step* findStep(std::string_view name);
    /// Of the inputs, then the steps.
    Words names() const;
};

inline constexpr std::size_t maxSteps = 10000;

/// Throws Error for a name that a reference could not spell: empty, or holding '.', ',' or '='.
void checkName(std::string_view name);

/// Checks names, ops, ports, attribute names and references. Throws Error with the place and the nearest
/// valid word. Values, shapes and unwired ports are checked when a step runs, and fail only that step.
void validate(const Experiment& experiment);
/// The same for references from outside.
void validate(const Experiment& experiment, const Reference& reference);
void validate(const Experiment& experiment, const std::vector<Reference>& references);

} // namespace loupe
