#pragma once

#include "engine/boxes/corners.h"

// A step whose role is FitsPhoto has the output `.placement`. One whose role is ListsBoxes reads it at its
// port `placement`, beside `boxes`, `scores` and `classes`, and has the outputs `.boxes`, `.scores` and
// `.classes`.
namespace loupe {

/// This says where a photo lies in the picture that a network is fed: fed = photo × scale + padding.
/// Each pair holds x, then y.
struct PhotoPlacement {
    std::array<double, 2> scale{1, 1};
    std::array<double, 2> padding{0, 0};
    std::array<double, 2> fedSize{1, 1};
    std::array<double, 2> photoSize{1, 1};

    /// The tensor holds the four pairs in that order, and the fed size starts here.
    static constexpr Index length = 8, fedSizeAt = 4;

    static PhotoPlacement read(const Tensor& tensor) {
        const auto pair = [&](Index at) { return std::array{tensor.number(at), tensor.number(at + 1)}; };
        return {pair(0), pair(2), pair(fedSizeAt), pair(6)};
    }
    Tensor tensor() const {
        return Tensor::ofNumbers(
            DType::Float64, {length},
            {scale[0], scale[1], padding[0], padding[1], fedSize[0], fedSize[1], photoSize[0], photoSize[1]});
    }
    /// `normalised` corners are fractions of the fed picture.
    Corners toPhoto(Corners corners, bool normalised) const {
        for (std::size_t i = 0; i < corners.size(); ++i)
            corners[i] = (corners[i] * (normalised ? fedSize[i % 2] : 1) - padding[i % 2]) / scale[i % 2];
        return corners;
    }
};

} // namespace loupe
