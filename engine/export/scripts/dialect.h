#pragma once

#include <map>

#include "engine/export/scripts/writer.h"

namespace loupe::scripts {

/// These are found by port.
using Operands = std::map<std::string, Value, std::less<>>;

/// This is what an op's `expression` is asked to spell.
struct StepCall {
    const Step& step;
    const Operands& operands;
    /// The expression must have this dtype and shape. The dtype is one that the framework has.
    TensorSpec result;
    /// This is empty for the main output. A gradient's chain may ask for any differentiable one.
    std::string output;

    const Value& operand(const std::string& port) const { return operands.at(port); }
};

/// Spells tensor code for TensorFlow, PyTorch or TF.js.
class Dialect {
public:
    explicit Dialect(Writer& script);

    /// Returns the one of three spellings that the framework uses.
    std::string_view pick(std::string_view tensorflow, std::string_view torch, std::string_view tfjs) const {
        return writer.is("tensorflow") ? tensorflow : writer.is("torch") ? torch : tfjs;
    }
    /// Returns `tf.function(arguments)`, or the same after `torch.`.
    std::string call(std::string_view function, const Words& arguments) const;

    /// Puts a tensor in the script, as one of the framework's own.
    Value load(std::string_view preferredName, const Tensor& tensor);
    Value cast(const Value& x, DType to) const;
    Value reshape(const Value& x, const Shape& shape) const;
    Value transpose(const Value& x, const Shape& order) const;
    /// Returns x where the condition holds, and 0 elsewhere.
    Value masked(const Value& condition, const Value& x) const;
    /// Writes a line that keeps the value in a new variable.
    Value keep(std::string_view preferredName, const Value& value);
    /// Writes the line that makes `theirs` of it.
    void deliver(const Value& value);

    /// Returns one of the step's outputs as `dtype`. Throws Error for an op that has no script in the
    /// framework.
    Value apply(const Step& step, const Operands& operands, DType dtype, const std::string& output = {});

    Writer& writer;
    /// The script takes a gradient through the steps that it spells.
    bool differentiates = false;

private:
    std::string dtypeText(DType dtype) const;
    std::string plainCall(const Step& step, const Operands& operands, DType result);
};

/// Returns whether Dialect can spell this framework. These are also the frameworks that have gradients.
bool hasDialect(std::string_view framework);

} // namespace loupe::scripts
