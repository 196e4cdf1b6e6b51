#pragma once

#include "kernels/kernel.h"

namespace loupe {

// nms.cl numbers BoxFormat, EmptyBoxes and Fate the same way.
enum class BoxFormat { Xyxy, Yxyx, Xywh, Cxcywh };
/// Float64Distance is float64, followed by `1f - float(1 - IoU)`.
enum class IouPrecision { Float16, Float32, Float64, Float64Distance };
/// NoOverlap makes the IoU 0 if either box has no area, and FullOverlap makes it 1 if neither has any.
/// Arithmetic leaves it as computed.
enum class EmptyBoxes { NoOverlap, Arithmetic, FullOverlap };
enum class Fate : std::uint8_t { Kept, Suppressed, BelowScoreThreshold, NotReached };

/// Boxes and scores are float32, and classes int64.
struct NmsParams {
    Index count = 0;
    /// These say where this problem's boxes and scores start within a batch.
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
    /// If this is not 0, classes are not compared. Each box is shifted by its class times this instead.
    float classOffset = 0;

    /// Only Soft-NMS uses these two.
    double sigma = 0;
    bool softKeepsThreshold = false;

    bool wantsFates = false;

    bool isWide() const { return precision >= IouPrecision::Float64; }
    bool comparesClasses() const { return hasClasses && classOffset == 0; }
    DType arithmetic() const { return isWide() ? DType::Float64 : DType::Float32; }
};

struct NmsResult {
    Buffer kept; ///< These are int64 indices, in the order chosen.
    Index count = 0;
    Buffer softScores; ///< These are float32, and only Soft-NMS fills them.
    /// If fates are wanted, these have an entry for each box: a Fate, an int64 index and a float32 IoU.
    Buffer fates;
    Buffer suppressors;
    Buffer overlaps;
};

using NmsFunction = NmsResult(const Context&, const NmsParams&, const Buffer& boxes, const Buffer& scores,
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
