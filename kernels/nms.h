#pragma once

#include "kernels/kernel.h"

namespace loupe {

// nms.cl numbers these four the same way.
enum class BoxFormat { Xyxy, Yxyx, Xywh, Cxcywh };
/// Float64Distance is float64, followed by `1f - float(1 - IoU)`.
enum class IouPrecision { Float16, Float32, Float64, Float64Distance };
/// The IoU is 0 if either box has no area; or what the arithmetic gives; or 1 if neither has any.
enum class EmptyBoxes { NoOverlap, Arithmetic, FullOverlap };
enum class Fate : std::uint8_t { Kept, Suppressed, BelowScoreThreshold, NotReached };

/// Boxes and scores are float32, and classes int64.
struct NmsParams {
    Index count = 0;
    /// Where this problem's boxes and scores start, within a batch.
    Index firstBox = 0;
    Index firstScore = 0;
    bool hasClasses = false;
    BoxFormat format = BoxFormat::Xyxy;

    double iouThreshold = 0.5;
    bool suppressAtThreshold = false;
    std::optional<double> scoreThreshold;
    Index maxOutputs = maxElements;
    Index maxCandidates = maxElements;

    IouPrecision precision = IouPrecision::Float32;
    EmptyBoxes emptyBoxes = EmptyBoxes::NoOverlap;
    bool reorderCorners = true;
    /// A box from 0 to 9 is 10 wide.
    bool inclusiveSizes = false;
    bool nanScoresFirst = false;
    bool higherIndexFirst = false;
    bool removedBoxesSuppress = false;
    /// If not 0, classes are not compared but moved apart by this much each.
    float classOffset = 0;

    /// For Soft-NMS only.
    double sigma = 0;
    bool softKeepsThreshold = false;

    bool wantsFates = false;

    bool isWide() const { return precision >= IouPrecision::Float64; }
    bool comparesClasses() const { return hasClasses && classOffset == 0; }
    DType arithmetic() const { return isWide() ? DType::Float64 : DType::Float32; }
};

struct Suppression {
    Buffer kept; ///< int64, in the order chosen
    Index count = 0;
    Buffer softScores; ///< float32, from Soft-NMS
    /// One entry a box, if wanted.
    Buffer fates;       ///< uint8
    Buffer suppressors; ///< int64
    Buffer overlaps;    ///< float32
};

using NmsFunction = Suppression(const Context&, const NmsParams&, const Buffer& boxes, const Buffer& scores,
                                const Buffer& classes);
namespace reference {
NmsFunction nms;
}
namespace cpu {
NmsFunction nms, softNms;
}
namespace opencl {
NmsFunction nms;
}
namespace host {
NmsFunction softNms;
}
inline constexpr Kernel<NmsFunction> nmsKernel{"nms", reference::nms, cpu::nms, opencl::nms};
inline constexpr Kernel<NmsFunction> softNmsKernel{"Soft-NMS", host::softNms, cpu::softNms, nullptr};

} // namespace loupe
