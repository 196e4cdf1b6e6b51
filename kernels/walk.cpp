#include "kernels/walk.h"

namespace loupe {

Walk Walk::strided(const Shape& result, const std::vector<Shape>& operandStrides) {
    const std::size_t operands = operandStrides.size();
    if (elementCount(result) <= 1) return {{elementCount(result)}, std::vector<Shape>(operands, {1})};

    Walk walk{{}, std::vector<Shape>(operands)};
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        if (result[axis] == 1) continue;
        bool merges = !walk.extents.empty();
        for (std::size_t k = 0; k < operands && merges; ++k) {
            merges = walk.strides[k].back() == operandStrides[k][axis] * result[axis];
        }
        if (!merges) {
            walk.extents.push_back(1);
            for (Shape& strides : walk.strides) strides.push_back(0);
        }
        walk.extents.back() *= result[axis];
        for (std::size_t k = 0; k < operands; ++k) walk.strides[k].back() = operandStrides[k][axis];
    }
    return walk;
}

Walk Walk::broadcast(const Shape& result, const std::vector<Shape>& operandShapes) {
    std::vector<Shape> operandStrides;
    for (Shape shape : operandShapes) {
        shape.insert(shape.begin(), result.size() - shape.size(), 1);
        Shape strides = stridesOf(shape);
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis] == 1) strides[axis] = 0;
        }
        operandStrides.push_back(strides);
    }
    return strided(result, operandStrides);
}

Index Walk::offset(std::size_t operand, Index element) const {
    Index offset = 0;
    for (std::size_t axis = extents.size(); axis-- > 0;) {
        offset += element % extents[axis] * strides[operand][axis];
        element /= extents[axis];
    }
    return offset;
}

} // namespace loupe
