#include "engine/model/graph/node_translation.h"

namespace loupe {
namespace arithmetic_rows {
namespace {

using Node = NodeTranslation;
using Name = const std::string&;

Traced numberLike(const Traced& x, double number) {
    return tracedConstant(Tensor::scalar(x.dtype(), number));
}

TracedList unary(Node& node, Name op) {
    return {node.add(op, {{"x", node[0]}})};
}

/// Serves the ops that take any number of operands too.
TracedList binary(Node& node, Name op) {
    Traced result = node[0];
    for (std::size_t i = 1; i < node.size(); ++i) result = node.combine(op, result, node[i]);
    return {result};
}

TracedList power(Node& node, Name op) {
    return {node.cast(node.combine(op, node[0], node[1]), node[0].dtype())};
}

Traced dividedWhole(Node& node, Name op, bool towardZero) {
    return node.add(op, {{"x", node[0]}, {"y", node[1]}},
                    {{"rounding", towardZero ? "toward_zero" : "down"}});
}

TracedList divide(Node& node, Name op) {
    return isInteger(node[0].dtype()) ? TracedList{dividedWhole(node, "quotient", node.isOnnx())}
                                      : binary(node, op);
}

TracedList whole(Node& node, Name op) {
    return {dividedWhole(node, op, node.integer("fmod", 0) != 0)};
}

/// TF.js rounds the quotient of floats first, and then takes its floor.
TracedList floorDivide(Node& node, Name op) {
    if (!isFloat(node[0].dtype())) return whole(node, op);
    return {node.add("floor", {{"x", node.combine("divide", node[0], node[1])}})};
}

TracedList negate(Node& node, Name op) {
    return {node.combine(op, node[0], numberLike(node[0], -1))};
}

TracedList square(Node& node, Name op) {
    return {node.combine(op, node[0], node[0])};
}

TracedList reciprocal(Node& node, Name op) {
    return {node.combine("divide", numberLike(node[0], 1), op.empty() ? node[0] : unary(node, op).front())};
}

TracedList isNan(Node& node, Name op) {
    return square(node, op);
}

TracedList relu(Node& node, Name op) {
    Settings bounds{{"min", 0.0}};
    if (node.node.op.ends_with('6')) bounds["max"] = 6.0;
    return {node.add(op, {{"x", node[0]}}, bounds)};
}

TracedList clip(Node& node, Name op) {
    Traced x = node[0];
    Settings bounds;
    for (const auto& [input, name, limiting] :
         {std::tuple{1, "min", "maximum"}, std::tuple{2, "max", "minimum"}}) {
        const std::optional<Traced> bound = node.parameter(name, input);
        if (bound && bound->isConstant() && bound->tensor.size() == 1) {
            bounds[name] = bound->tensor.number(0);
        } else if (bound) {
            x = node.combine(limiting, x, *bound);
        }
    }
    return {bounds.empty() ? x : node.add(op, {{"x", x}}, bounds)};
}

TracedList softmax(Node& node, Name op) {
    const bool flattens = node.isOnnx() && node.model.opset < 13;
    const Index given = node.integer("axis", flattens ? 1 : -1),
                axis = given < 0 ? given + node[0].rank() : given;
    if (flattens && elementCount(node[0].shape(), axis + 1) != 1)
        fail("it normalises over several axes at once");
    return {node.add(op, {{"x", node[0]}}, {{"axis", given}})};
}

TracedList cast(Node& node, Name) {
    const std::optional<DType> to =
        node.has(1) ? node[1].dtype() : dtypeNamed(node.word(node.isOnnx() ? "to" : "DstT", ""));
    if (!to) fail("it casts to a dtype that we lack");
    // ONNX saturates float8 unless told not to.
    if (isFloat(*to) && sizeOf(*to) == 1) fail("it casts to float8");
    return {node.cast(node[0], *to)};
}

TracedList reduce(Node& node, Name op) {
    Settings attrs{
        {"keep_dims", node.integer(node.isOnnx() ? "keepdims" : "keep_dims", node.isOnnx() ? 1 : 0) != 0}};
    const std::optional<Traced> axes = node.parameter("axes", 1);
    if (axes && axes->tensor.size() > 0) {
        attrs["axis"] = constantNumbers(*axes);
    } else if (!node.isOnnx() || node.integer("noop_with_empty_axes", 0) != 0) {
        return {node[0]};
    }
    if (findOp(op)->findAttribute("empty_axis")) attrs["empty_axis"] = "limit";
    return {node.cast(node.add(op, {{"x", node[0]}}, attrs), node[0].dtype())};
}

TracedList indexOfExtreme(Node& node, Name op) {
    if (node.integer("select_last_index", 0) != 0) fail("it takes the last of equal values");
    const Index axis = node.has(1) ? constantInteger(node[1]) : node.integer("axis", 0);
    return {node.asIndices(
        node.add(op, {{"x", node[0]}},
                 {{"axis", axis}, {"keep_dims", node.isOnnx() && node.integer("keepdims", 1) != 0}}))};
}

std::vector<OpRow> rows() {
    return {
        {{"Add", "Sum"}, {"Add", "AddV2", "AddN", "BiasAdd"}, "add", binary},
        {{"Sub"}, {"Sub"}, "subtract", binary},
        {{"Mul"}, {"Mul"}, "multiply", binary},
        {{"Div"}, {"Div", "RealDiv"}, "divide", divide},
        {{}, {"FloorDiv"}, "quotient", floorDivide},
        {{"Mod"}, {"Mod", "FloorMod"}, "remainder", whole},
        {{"Pow"}, {"Pow"}, "pow", power},
        {{"Min"}, {"Minimum"}, "minimum", binary},
        {{"Max"}, {"Maximum"}, "maximum", binary},
        {{"Neg"}, {"Neg"}, "multiply", negate},
        {{}, {"Square"}, "multiply", square},
        {{"Reciprocal"}, {"Reciprocal"}, "", reciprocal},
        {{}, {"Rsqrt"}, "sqrt", reciprocal},
        {{"Abs"}, {"Abs"}, "abs", unary},
        {{"Sqrt"}, {"Sqrt"}, "sqrt", unary},
        {{"Exp"}, {"Exp"}, "exp", unary},
        {{"Log"}, {"Log"}, "log", unary},
        {{"Sigmoid"}, {"Sigmoid"}, "sigmoid", unary},
        {{"Tanh"}, {"Tanh"}, "tanh", unary},
        {{"Sin"}, {"Sin"}, "sin", unary},
        {{"Cos"}, {"Cos"}, "cos", unary},
        {{"Floor"}, {"Floor"}, "floor", unary},
        {{"Ceil"}, {"Ceil"}, "ceil", unary},
        {{"Round"}, {"Round"}, "round", unary},
        {{"Relu"}, {"Relu", "Relu6"}, "clip", relu},
        {{"Clip"}, {"ClipByValue"}, "clip", clip},
        {{"Softmax"}, {"Softmax"}, "softmax", softmax},
        {{"Cast", "CastLike"}, {"Cast"}, "cast", cast},
        {{"Greater"}, {"Greater"}, "greater", binary},
        {{"GreaterOrEqual"}, {"GreaterEqual"}, "greater_equal", binary},
        {{"Less"}, {"Less"}, "less", binary},
        {{"LessOrEqual"}, {"LessEqual"}, "less_equal", binary},
        {{"Equal"}, {"Equal"}, "equal", binary},
        {{"Xor"}, {"NotEqual"}, "not_equal", binary},
        {{"IsNaN"}, {"IsNan"}, "not_equal", isNan},
        {{"And"}, {"LogicalAnd"}, "logical_and", binary},
        {{"Or"}, {"LogicalOr"}, "logical_or", binary},
        {{"Not"}, {"LogicalNot"}, "logical_not", unary},
        {{"ReduceSum"}, {"Sum"}, "sum", reduce},
        {{"ReduceMean"}, {"Mean"}, "mean", reduce},
        {{"ReduceProd"}, {"Prod"}, "product", reduce},
        {{"ReduceMax"}, {"Max", "Any"}, "reduce_max", reduce},
        {{"ReduceMin"}, {"Min", "All"}, "reduce_min", reduce},
        {{"ArgMax"}, {"ArgMax"}, "argmax", indexOfExtreme},
        {{"ArgMin"}, {"ArgMin"}, "argmin", indexOfExtreme},
    };
}

} // namespace
} // namespace arithmetic_rows

std::vector<OpRow> arithmeticRows() {
    return arithmetic_rows::rows();
}

} // namespace loupe
