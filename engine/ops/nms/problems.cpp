#include "engine/ops/nms/problems.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/op_api/declare.h"
#include "engine/ops/nms/rules.h"
#include "engine/tensor/statistics.h"
#include "kernels/host/candidates.h"

// These do what frameworks do around their kernels.
namespace loupe::ops::nms {
namespace {

/// torchvision shifts classes apart up to this many boxes, on a CPU.
constexpr Index fewBoxes = 1000;

/// Returns float32 scores in the same order as these float64 ones, and moves the threshold to match.
Tensor ranksOf(Call& call, const Tensor& wide, std::optional<double>& threshold) {
    call.launcher.handOver("float64 scores are ranked on the host");
    const Tensor scores = call.launcher.onHost(wide);
    std::vector<double> sorted;
    std::ranges::copy_if(scores.values<double>(), std::back_inserter(sorted),
                         [](double score) { return !std::isnan(score); });
    std::ranges::sort(sorted);
    const auto rankOf = [&](double score) {
        constexpr std::uint32_t firstNormal = 1 << 23;
        if (std::isnan(score)) return NAN;
        return std::bit_cast<float>(
            firstNormal +
            static_cast<std::uint32_t>(std::ranges::upper_bound(sorted, score) - sorted.begin()));
    };
    std::vector<float> ranks(scores.size());
    std::ranges::transform(scores.values<double>(), ranks.begin(), rankOf);
    if (threshold) threshold = rankOf(*threshold);
    return {DType::Float32, scores.shape(), Buffer::copyOf(ranks)};
}

std::optional<double> offsetBetweenClasses(Call& call, const NmsParams& params, const Tensor& given,
                                           const Tensor& givenScores) {
    const bool ofCandidates = call.attrs.is("classes_apart_by", "offset_if_few");
    if (call.attrs.is("classes_apart_by", "label") || params.isTurned() ||
        (ofCandidates && params.count > fewBoxes && !params.scoreThreshold &&
         params.maxCandidates > fewBoxes))
        return std::nullopt;
    call.launcher.handOver("the largest coordinate is found on the host");
    const Tensor boxes = call.launcher.onHost(given);
    std::vector<Index> looked(params.count);
    std::iota(looked.begin(), looked.end(), 0);
    if (ofCandidates) looked = host::rankCandidates(params, call.launcher.onHost(givenScores).buffer());
    if (ofCandidates && std::ssize(looked) > fewBoxes) return std::nullopt;

    NmsParams unshifted = params;
    unshifted.hasClasses = false;
    double largest = ofCandidates ? -HUGE_VAL : 0;
    for (const Index index : looked) {
        const host::Candidate box = host::makeCandidate(unshifted, boxes.buffer(), {}, index);
        for (const double corner : {box.x1, box.y1, box.x2, box.y2}) {
            // PyTorch's maximum passes NaN on.
            if (corner > largest || (ofCandidates && std::isnan(corner))) largest = corner;
        }
    }
    return largest + 1;
}

Tensor flippedByFirstBox(Call& call, const NmsParams& params, const Tensor& given, const Tensor& scores) {
    const bool areCorners = params.format == BoxFormat::Xyxy || params.format == BoxFormat::Yxyx;
    if (!areCorners || scores.size() == 0) return given;
    call.launcher.handOver("the first box is read on the host");
    if (!host::competes(params, call.launcher.onHost(scores).values<float>()[0])) return given;
    const BoxNumbers first = boxNumbersIn(call.launcher.onHost(given), 0, 1)[0];
    const Index x = first[0] <= first[2] ? 0 : 2, y = first[1] <= first[3] ? 1 : 3;
    return gathered(call, given, given.rank() - 1, indexTensor({x, y, 2 - x, 4 - y}));
}

/// The result was made with no limit, since the boxes that are left out here do not count towards one.
void leaveOutNonPositive(Call& call, const NmsParams& params, const Tensor& given, NmsResult& result) {
    call.launcher.handOver("boxes with no positive coordinate are left out on the host");
    const auto copied = [&](const Buffer& buffer, DType dtype, Index count) {
        const Tensor tensor = call.launcher.onHost({dtype, {count}, buffer});
        const auto bytes = tensor.values<std::byte>();
        return Buffer::copyOf(std::vector(bytes.begin(), bytes.end()));
    };
    const Tensor boxes = call.launcher.onHost(given);
    const Buffer chosen = copied(result.kept, DType::Int64, result.count);
    if (params.wantsFates) result.fates = copied(result.fates, DType::UInt8, params.count);
    std::vector<Index> kept;
    for (const Index box : std::span(chosen.as<Index>(), result.count)) {
        const host::Candidate own =
            host::makeCandidate(params, host::storedBox(params, boxes.buffer(), box), 0, box);
        const bool isPositive = std::max({own.x1, own.y1, own.x2, own.y2}) > 0;
        if (isPositive && std::ssize(kept) < params.maxOutputs) {
            kept.push_back(box);
        } else if (params.wantsFates) {
            result.fates.as<Fate>()[box] = isPositive ? Fate::NotReached : Fate::Suppressed;
        }
    }
    result.kept = Buffer::copyOf(kept);
    result.count = std::ssize(kept);
}

const Kernel<NmsFunction>& kernelFor(Method method) {
    constexpr std::array kernels{&nmsKernel, &softNmsKernel, &matrixNmsKernel, &mergingNmsKernel,
                                 &boxFusionKernel};
    return *kernels.at(static_cast<std::size_t>(method));
}

} // namespace

Tensor transformed(const Invocation& call, const Tensor& boxes,
                   const std::function<BoxNumbers(const BoxNumbers&)>& function) {
    call.launcher.handOver("boxes are rewritten on the host");
    const Tensor given = call.launcher.onHost(castTo(call, boxes, DType::Float32));
    const Buffer result = allocateFor(DType::Float32, boxes.shape());
    const float* from = given.values<float>().data();
    for (Index i = 0, count = given.size(); i < count; i += 4) {
        const BoxNumbers box = function({from[i], from[i + 1], from[i + 2], from[i + 3]});
        for (Index k = 0; k < 4; ++k) result.as<float>()[i + k] = static_cast<float>(box[k]);
    }
    return {DType::Float32, boxes.shape(), result};
}

std::vector<NmsResult> suppressEach(Call& call) {
    const Attributes& attrs = call.attrs;
    const Method method = methodOf(attrs);
    const BoxTransform transform = transformFrom(attrs);
    Tensor boxes = call.input("boxes"), scores = call.input("scores");
    if (transform.changesRead())
        boxes = transformed(call, boxes, std::bind_front(&BoxTransform::read, transform));
    NmsParams params = paramsFrom(attrs, boxes.dtype());
    params.count = scores.shape().back();
    params.hasClasses = call.has("classes") && !attrs.flag("ignore_classes");
    params.wantsFates = call.wants("fate") || call.wants("suppressor") || call.wants("overlap");
    boxes = castTo(call, boxes, params.wideBoxes ? DType::Float64 : DType::Float32);

    const bool keepsWide = method == Method::Hard && attrs.is("float64_inputs", "kept");
    const DType scoresAs = scores.dtype() != DType::Float64 || keepsWide ? scores.dtype() : DType::Float32;
    params.scoreThreshold = scoreBound(attrs, "score_threshold", scoresAs);
    params.finalThreshold = attrs.has("final_score_threshold")
                                ? scoreBound(attrs, "final_score_threshold", scoresAs)
                                : params.scoreThreshold;
    scores = scoresAs == DType::Float64 ? ranksOf(call, scores, params.scoreThreshold)
                                        : castTo(call, scores, DType::Float32);
    if (attrs.flag("flip_by_first_box")) boxes = flippedByFirstBox(call, params, boxes, scores);
    if (params.comparesClasses()) params.classOffset = offsetBetweenClasses(call, params, boxes, scores);

    const Tensor classes = params.hasClasses ? castTo(call, call.input("classes"), DType::Int64) : Tensor();
    const Index classCount = scores.rank() == 3 ? scores.shape()[1] : 1;
    const bool leavesOut = method == Method::Hard && attrs.flag("needs_positive_coordinate");
    std::vector<NmsResult> results;
    for (Index problem = 0; problem < (params.count == 0 ? 0 : scores.size() / params.count); ++problem) {
        params.firstBox = problem / classCount * params.count;
        params.firstScore = problem * params.count;
        NmsParams launched = params;
        if (leavesOut) launched.maxOutputs = maxElements;
        results.push_back(call.launcher.launch(kernelFor(method), launched, boxes, scores, classes));
        if (leavesOut) leaveOutNonPositive(call, params, boxes, results.back());
    }
    return results;
}

} // namespace loupe::ops::nms
