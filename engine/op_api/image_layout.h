#pragma once

#include "engine/op_api/attribute.h"
#include "engine/op_api/tensor_math.h"

namespace loupe {

/// Converts between a tensor's own layout and the kernels' NHWC.
class ImageLayout {
public:
    ImageLayout(const Attributes& attrs, int rank)
        : rank_(rank), channelsFirst_(rank > 2 && attrs.is("data_format", "NCHW")) {}

    /// For an index instead of a shape, `absent` is 0.
    Shape nhwc(Shape shape, Index absent = 1) const {
        if (rank_ == 2) shape.push_back(absent);
        if (rank_ < 4) shape.insert(shape.begin(), absent);
        return channelsFirst_ ? Shape{shape[0], shape[2], shape[3], shape[1]} : shape;
    }
    Shape own(const Shape& nhwc) const {
        const Shape full = channelsFirst_ ? Shape{nhwc[0], nhwc[3], nhwc[1], nhwc[2]} : nhwc;
        return {full.begin() + (rank_ < 4 ? 1 : 0), full.end() - (rank_ == 2 ? 1 : 0)};
    }
    Tensor toKernel(Launcher& launcher, const Tensor& x) const {
        if (!channelsFirst_) return x;
        return transposed(launcher, x, rank_ == 4 ? Shape{0, 2, 3, 1} : Shape{1, 2, 0});
    }
    Tensor fromKernel(Launcher& launcher, const Tensor& y) const {
        return (channelsFirst_ ? transposed(launcher, y, {0, 3, 1, 2}) : y).reshaped(own(y.shape()));
    }

private:
    int rank_;
    bool channelsFirst_;
};

} // namespace loupe
