#pragma once

#include "engine/export/scripts/writer.h"

namespace loupe::scripts {

using Operands = std::map<std::string, Value, std::less<>>;

/// Spells ops for TensorFlow, PyTorch or TF.js.
class Dialect {
public:
    explicit Dialect(Writer& writer);

    /// Puts a tensor in the script, as one of the framework's own.
    Value load(std::string_view wish, const Tensor& tensor);
    Value cast(const Value& x, DType to) const;
    /// x where the condition holds, and 0 elsewhere.
    Value masked(const Value& condition, const Value& x) const;
    /// Writes a line that keeps the value in a new variable.
    Value keep(std::string_view wish, const Value& value);
    /// Writes the line that makes `theirs` of it.
    void deliver(const Value& value);

    /// The step's result as `dtype`. Throws Error for an op that the framework, or this class, lacks.
    Value apply(const Step& step, const Operands& operands, DType dtype);

private:
    /// One of three spellings.
    std::string_view pick(std::string_view tensorflow, std::string_view torch, std::string_view tfjs) const {
        return writer_.is("tensorflow") ? tensorflow : writer_.is("torch") ? torch : tfjs;
    }
    std::string call(std::string_view function, const Words& arguments) const;
    std::string dtypeText(DType dtype) const;
    Value reshape(const Value& x, const Shape& shape) const;
    Value transpose(const Value& x, const Shape& order) const;

    std::string plainCall(const Step& step, const Operands& operands, DType result);
    std::string select(const Step& step, const Operands& operands, const TensorSpec& result);
    std::string reduce(const Step& step, const Value& x, const TensorSpec& result);
    std::string resize(const Step& step, const Value& x, const TensorSpec& result);
    std::string grayscale(const Value& x);
    std::string morphology(const Step& step, const Operands& operands, const TensorSpec& result);
    Value weightsOf(const Step& step, const Value& filter, DType dtype);
    std::string supporting(const Step& step, const Operands& operands, const TensorSpec& result);

    Writer& writer_;
};

} // namespace loupe::scripts
