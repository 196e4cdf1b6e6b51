#pragma once

#include <set>

#include "engine/op_api/call.h"
#include "engine/runtime/executor.h"

namespace loupe {

/// This is a tensor in a pipeline that is being built, with the values that it has for the present inputs.
struct Traced {
    Tensor tensor;
    /// A constant has no place in the experiment until a step reads it.
    std::optional<Reference> at;
    /// No photo or setting changes its shape, so arithmetic on the shape can be folded.
    bool hasFixedShape = true;
    /// A constant that the model stores has its name there.
    std::string storedAs;
    /// A constant that stands for one of the model's inputs has that name.
    std::string standsFor;

    bool isConstant() const { return !at; }
    const Shape& shape() const { return tensor.shape(); }
    Index rank() const { return tensor.rank(); }
    DType dtype() const { return tensor.dtype(); }
};

using TracedPorts = std::map<std::string, Traced>;

inline Traced tracedConstant(Tensor tensor) {
    return {std::move(tensor)};
}

/// Adds steps to an experiment and runs each at once, so that what comes next can depend on its shape and
/// values. A step on constants alone is folded away. Every function throws Error and Cancelled.
class Tracer {
public:
    Tracer(Executor executor, RunSettings settings, std::stop_token stop);

    /// Returns `stem`, with a number after it if that is taken or reserved.
    std::string unusedName(const std::string& stem);
    void reserve(const std::string& name) { reserved_.insert(name); }

    /// The step is named after `stem`, or else after its op.
    Traced add(const std::string& stem, const std::string& op, const TracedPorts& inputs,
               const Settings& attrs = {});
    /// The same, returning these outputs.
    std::vector<Traced> add(const std::string& stem, const std::string& op, const TracedPorts& inputs,
                            const Settings& attrs, const Words& outputs);
    /// Returns where the value is in the experiment, and puts it there if it is a constant.
    Reference place(const Traced& value, const std::string& stem);
    /// Runs the experiment as it stands, in the session's cache.
    std::vector<Traced> fetch(const std::vector<Reference>& references) const;

    /// Puts the value under this very name, and returns it there.
    Traced name(const Traced& value, const std::string& name);
    /// Removes the steps and written values that none of `kept` depends on.
    void prune(const std::vector<Reference>& kept);

    Experiment experiment;
    /// The input of this name is the model.
    static constexpr const char* modelName = "model";
    /// New steps are `like` this, if their op knows it.
    std::string framework;

private:
    Tensors evaluate(const Step& step, const TracedPorts& inputs, const Words& outputs,
                     TensorSpec& inferred) const;

    Executor executor_;
    RunSettings settings_;
    std::stop_token stop_;
    std::set<std::string> reserved_;
    std::map<std::string, int> lastNumbers_;
    /// Only the steps that `add` named may be renamed.
    std::set<std::string> provisional_;
    std::map<std::string, std::string> renamed_;
};

} // namespace loupe
