#pragma once

#include "kernels/kernel.h"

namespace loupe {

// The OpenCL kernels number BoxFormat, OverlapMeasure, EmptyBoxes and Fate the same way.
/// Cxcywha has a fifth number, the angle.
enum class BoxFormat { Xyxy, Yxyx, Xywh, Cxcywh, Cxcywha };
enum class OverlapMeasure { Iou, OverSmaller, DistanceIou, Probabilistic };
/// Float64Distance is float64, followed by `1f - float(1 - IoU)`.
enum class IouPrecision { Float16, Float32, Float64, Float64Distance };
/// NoOverlap makes the IoU 0 if either box has no area, and FullOverlap makes it 1 if neither has any.
/// Arithmetic leaves it as computed.
enum class EmptyBoxes { NoOverlap, Arithmetic, FullOverlap };
enum class Fate : std::uint8_t { Kept, Suppressed, BelowScoreThreshold, NotReached };

/// Soft-NMS multiplies a score by exp(-IoU² / 2σ), newest kept box first; or, oldest first, by exp(-IoU² / σ)
/// or by 1 - IoU past the threshold. Matrix NMS takes the last two as its Gaussian and linear forms.
enum class Decay { Gaussian, GaussianWholeSigma, Linear };

/// Boxes are float32 unless they are wide, scores are float32, and classes int64.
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
    /// With this, classes are not compared. Each box is shifted by its class times this instead.
    std::optional<double> classOffset;

    /// The boxes are float64, which needs a wide precision.
    bool wideBoxes = false;
    /// Only the plain IoU of upright boxes can be in float16.
    OverlapMeasure measure = OverlapMeasure::Iou;
    double distancePower = 1;
    double unionEpsilon = 0;
    /// This angle is a quarter of a turn clockwise.
    double quarterTurn = 90;
    /// A turned box that lies inside another overlaps it by 1.
    bool insideIsWhole = false;

    /// Only the kernels that lower scores use these.
    double sigma = 0;
    bool softKeepsThreshold = false;
    Decay decay = Decay::Gaussian;
    /// Matrix NMS keeps a box whose lowered score is above this.
    std::optional<double> finalThreshold;

    bool wantsFates = false;

    bool isWide() const { return precision >= IouPrecision::Float64; }
    bool comparesClasses() const { return hasClasses && !classOffset; }
    bool isTurned() const { return format == BoxFormat::Cxcywha; }
    bool isPlain() const { return !isTurned() && measure == OverlapMeasure::Iou; }
    Index numbersPerBox() const { return isTurned() ? 5 : 4; }
    DType arithmetic() const { return isWide() ? DType::Float64 : DType::Float32; }
};

struct NmsResult {
    Buffer kept; ///< These are int64 indices, in the order chosen.
    Index count = 0;
    Buffer softScores; ///< These are float32, and only a kernel that changes scores fills them.
    /// If fates are wanted, these have an entry for each box: a Fate, an int64 index and a float32 IoU.
    Buffer fates;
    Buffer suppressors;
    Buffer overlaps;
    /// These are float64 rows in the boxes' format, and only a kernel that merges boxes fills them.
    Buffer mergedBoxes;
};

using NmsFunction = NmsResult(const Context&, const NmsParams&, const Buffer& boxes, const Buffer& scores,
                              const Buffer& classes);
namespace reference {
NmsFunction nms;
}
namespace cpu {
NmsFunction nms, softNms, matrixNms, mergingNms;
}
namespace opencl {
NmsFunction nms;
}
namespace host {
NmsFunction softNms, matrixNms, mergingNms, fuseBoxes;
}
inline constexpr Kernel<NmsFunction> nmsKernel{"nms", reference::nms, cpu::nms, opencl::nms};
inline constexpr Kernel<NmsFunction> softNmsKernel{"Soft-NMS", host::softNms, cpu::softNms, nullptr};
inline constexpr Kernel<NmsFunction> matrixNmsKernel{"Matrix NMS", host::matrixNms, cpu::matrixNms, nullptr};
/// These two take upright boxes.
inline constexpr Kernel<NmsFunction> mergingNmsKernel{"Merge-NMS", host::mergingNms, cpu::mergingNms,
                                                      nullptr};
inline constexpr auto boxFusionKernel = hostKernel("box fusion", host::fuseBoxes);

} // namespace loupe
