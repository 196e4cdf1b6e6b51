#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "kernels/nms.h"
#include "tests/parity/parity.h"

namespace loupe::parity {
namespace {

/// Corners on a grid give IoUs that land on thresholds. Some boxes are flipped, empty, huge or not finite.
Buffer randomBoxes(Random& random, Index count, BoxFormat format) {
    const bool onGrid = random.oneIn(2);
    const double side = 2 + 1.2 * std::sqrt(count);
    const double scale = random.pick<double>({1, 1, 0.01, 40});
    const auto draw = [&](double lowest, double highest) {
        const double value = random.uniform(lowest, highest);
        return scale * (onGrid ? std::floor(value) : value);
    };
    std::vector<float> boxes;
    for (Index i = 0; i < count; ++i) {
        const double x = draw(0, side), y = draw(0, side);
        const double width = draw(random.oneIn(20) ? -4 : 2, 7), height = draw(random.oneIn(20) ? -4 : 2, 7);
        const bool corners = format == BoxFormat::Xyxy || format == BoxFormat::Yxyx;
        for (const double value : {x, y, corners ? x + width : width, corners ? y + height : height}) {
            boxes.push_back(random.oneIn(300) ? random.pick<float>({NAN, INFINITY, -INFINITY, 3e38F, 1e-40F})
                                              : static_cast<float>(value));
        }
    }
    return Buffer::copyOf(boxes);
}

NmsParams randomRules(Random& random, Index count) {
    const auto limit = [&] { return random.oneIn(5) ? random.between(0, count) : maxElements; };
    return {
        .count = count,
        .firstBox = random.between(0, 1) * count,
        .firstScore = random.between(0, 1) * count,
        .hasClasses = random.oneIn(3),
        .format = static_cast<BoxFormat>(random.between(0, 3)),
        .iouThreshold = random.pick<double>({0, 0.25, 0.3, 0.3F, 0.5, 0.5, 1}),
        .suppressAtThreshold = random.oneIn(3),
        .scoreThreshold = random.oneIn(3) ? std::optional(random.pick<double>({-1.5, 0, 0.1})) : std::nullopt,
        .maxOutputs = limit(),
        .maxCandidates = limit(),
        .precision = static_cast<IouPrecision>(random.between(count > 700 ? 1 : 0, 3)),
        .emptyBoxes = static_cast<EmptyBoxes>(random.between(0, 2)),
        .reorderCorners = random.oneIn(2),
        .inclusiveSizes = random.oneIn(4),
        .nanScoresFirst = random.oneIn(2),
        .higherIndexFirst = random.oneIn(3),
        .removedBoxesSuppress = random.oneIn(4),
        .classOffset = random.oneIn(3) ? std::optional(7680.0) : std::nullopt,
        .unionEpsilon = random.oneIn(6) ? 1e-8 : 0,
        .wantsFates = !random.oneIn(5),
    };
}

enum class Layout { Crowd, Pile, Abutting, MixedSizes, FarClusters, Specks, Line };

/// The layouts cover what a spatial index could get wrong: many sizes, cells that wrap around, and sizes lost
/// to rounding.
Buffer boxesInLayout(Random& random, Layout layout, Index count, BoxFormat format) {
    std::vector<float> boxes;
    std::array<double, 4> object{};
    for (Index i = 0; i < count; ++i) {
        const auto size = [&] {
            return layout == Layout::MixedSizes ? std::pow(10, random.uniform(0, 3)) : random.uniform(10, 60);
        };
        if (i == 0 || (layout != Layout::Pile && random.oneIn(4)))
            object = {random.uniform(-300, 300), random.uniform(-300, 300), size(), size()};
        auto [x, y, width, height] = object;
        const double jitter = random.pick<double>({0, 0.03, 0.3});
        x += width * random.uniform(-jitter, jitter);
        y += height * random.uniform(-jitter, jitter);
        width *= 1 + random.uniform(-jitter, jitter);
        height *= 1 + random.uniform(-jitter, jitter);

        if (layout == Layout::Abutting)
            x = 8 * random.between(0, 30), y = 8 * random.between(0, 30), width = height = 8;
        if (layout == Layout::FarClusters) x += random.pick<double>({0, 3e4, 1e8, -1e30});
        if (layout == Layout::Line) x = 0, y *= 20;
        const double scale = layout == Layout::Specks ? random.pick<double>({1e-4, 1e-9, 1e-23}) : 1;
        const bool corners = format == BoxFormat::Xyxy || format == BoxFormat::Yxyx;
        for (const double value : {x, y, corners ? x + width : width, corners ? y + height : height})
            boxes.push_back(static_cast<float>(value * scale));
    }
    return Buffer::copyOf(boxes);
}

void checkSuppression(const std::string& name, const NmsParams& params, const Inputs& inputs,
                      const Check& check, const Kernel<NmsFunction>& kernel = nmsKernel) {
    // These two measures use a library's logarithm or power, and then a difference that may be near 0.
    const bool isTranscendental =
        params.measure == OverlapMeasure::Probabilistic || params.distancePower != 1;
    const auto run = [=](const Context& context, const Inputs& in) {
        const NmsResult result = kernel(context, params, in[0], in[1], in[2]);
        Outputs outputs{{"kept", DType::Int64, result.kept}};
        if (result.softScores) outputs.push_back({"scores", DType::Float32, result.softScores});
        if (result.mergedBoxes) outputs.push_back({"boxes", DType::Float64, result.mergedBoxes});
        if (params.wantsFates) {
            outputs.insert(outputs.end(),
                           {{"fates", DType::UInt8, result.fates},
                            {"suppressors", DType::Int64, result.suppressors},
                            {"overlaps", DType::Float32, result.overlaps, isTranscendental ? 1e-3 : 0}});
        }
        return outputs;
    };
    check({fmt::format("{} with {} boxes", name, params.count), inputs, run, params.arithmetic()});
}

/// Returns the boxes with an angle each if the rules take one, and as float64 if they take that.
Buffer storedFor(Random& random, const NmsParams& params, const Buffer& upright) {
    const bool onGrid = random.oneIn(3);
    std::vector<double> numbers;
    for (Index i = 0; i < 4 * params.count; ++i) {
        numbers.push_back(upright.as<float>()[i] * (params.wideBoxes ? 1 + random.uniform(0, 1e-9) : 1));
        if (params.isTurned() && i % 4 == 3)
            numbers.push_back(params.quarterTurn *
                              (onGrid ? 0.5 * random.between(-4, 4) : random.uniform(-3, 3)));
    }
    return params.wideBoxes ? Buffer::copyOf(numbers)
                            : Buffer::copyOf(std::vector<float>(numbers.begin(), numbers.end()));
}

/// Returns rules of any measure, for upright or turned boxes.
NmsParams otherRules(Random& random, Index count) {
    NmsParams params = randomRules(random, count);
    params.firstBox = params.firstScore = 0;
    if (random.oneIn(2)) params.format = BoxFormat::Cxcywha;
    params.measure = static_cast<OverlapMeasure>(random.between(0, 3));
    params.wideBoxes = random.oneIn(4);
    params.precision = params.wideBoxes ? IouPrecision::Float64 : IouPrecision::Float32;
    params.quarterTurn = random.pick<double>({90, -90, std::numbers::pi / 2});
    params.insideIsWhole = random.oneIn(2);
    return params;
}

Inputs inputsFor(Random& random, const NmsParams& params, int layout) {
    const Buffer boxes =
        layout == 7 ? randomBoxes(random, params.count, params.format)
                    : boxesInLayout(random, static_cast<Layout>(layout), params.count, params.format);
    std::vector<Index> classes(params.count);
    for (Index& label : classes) label = random.between(0, 1);
    return {storedFor(random, params, boxes), random.reals(DType::Float32, params.count),
            Buffer::copyOf(classes)};
}

} // namespace

void suppressions(Random& random, const Check& check) {
    // These counts straddle a 32-bit word of masks, a block on the device, and the switch to a wider radix.
    const std::vector<Index> edges{0, 1, 31, 32, 33, 511, 512, 513, 1024, 1025, 4099, 5000};
    for (int round = 0; round < 360; ++round) {
        const Index count = round % 10 == 0 ? edges[round / 10 % edges.size()] : random.between(2, 90);
        const NmsParams params = randomRules(random, count);
        const Buffer boxes = randomBoxes(random, 2 * count, params.format);
        const Buffer scores = random.oneIn(2) ? random.values(DType::Float32, 2 * count)
                                              : random.reals(DType::Float32, 2 * count);
        std::vector<Index> classes(count);
        for (Index& label : classes) label = random.between(0, 2);

        checkSuppression(fmt::format("round {}", round), params, {boxes, scores, Buffer::copyOf(classes)},
                         check);
    }
}

void softSuppressions(Random& random, const Check& check) {
    for (int round = 0; round < 200; ++round) {
        const Index count = random.between(100, 400);
        NmsParams params = round < 120 ? randomRules(random, count) : otherRules(random, count);
        params.firstBox = params.firstScore = 0;
        params.sigma = random.pick<double>({0.1, 0.5});
        params.softKeepsThreshold = random.oneIn(2);
        params.decay = static_cast<Decay>(random.between(0, 2));
        params.finalThreshold = params.scoreThreshold;
        const auto& kernel = round % 5 == 3                         ? matrixNmsKernel
                             : round % 5 == 4 && !params.isTurned() ? mergingNmsKernel
                                                                    : softNmsKernel;
        checkSuppression(fmt::format("round {}", round), params, inputsFor(random, params, round % 8), check,
                         kernel);
    }
}

void otherSuppressions(Random& random, const Check& check) {
    for (int round = 0; round < 160; ++round) {
        NmsParams params = otherRules(random, random.between(20, 300));
        if (params.measure == OverlapMeasure::DistanceIou && random.oneIn(2)) params.distancePower = 0.6;
        // Boxes far apart have a probabilistic IoU within rounding of 0.
        if (params.measure == OverlapMeasure::Probabilistic || params.distancePower != 1)
            params.iouThreshold = random.pick<double>({0.02, 0.3, 0.7});
        checkSuppression(fmt::format("round {}", round), params, inputsFor(random, params, round % 8), check);
    }
}

void manySuppressions(Random& random, const Check& check) {
    for (int round = 0; round < 4; ++round) {
        // Each object has many boxes, since the reference takes time for each that is kept.
        const Index count = 40'000;
        std::vector<float> boxes;
        std::array<double, 3> object{};
        for (Index i = 0; i < count; ++i) {
            if (i % 200 == 0)
                object = {random.uniform(0, 500), random.uniform(0, 500), random.uniform(10, 50)};
            for (const double side : {-0.5, -0.5, 0.5, 0.5})
                boxes.push_back(static_cast<float>(
                    std::round(object[boxes.size() % 2] + object[2] * (side + random.uniform(-0.2, 0.2)))));
        }
        const NmsParams params{.count = count,
                               .iouThreshold = round == 1 ? 0.3 : 0.5,
                               .suppressAtThreshold = round == 2,
                               .scoreThreshold = round == 3 ? std::optional(-3.5) : std::nullopt,
                               .higherIndexFirst = round == 2,
                               .wantsFates = round != 1};
        checkSuppression(
            fmt::format("round {}", round), params,
            {Buffer::copyOf(boxes),
             round == 2 ? random.values(DType::Float32, count, 1000) : random.reals(DType::Float32, count),
             Buffer::zeros(0)},
            check);
    }
}

void spreadSuppressions(Random& random, const Check& check) {
    for (int round = 0; round < 140; ++round) {
        const auto layout = static_cast<Layout>(round % 7);
        const Index count = random.between(200, 700);
        NmsParams params = randomRules(random, count);
        params.firstBox = params.firstScore = 0;
        params.iouThreshold = random.pick<double>({0, 0.001, 0.1, 0.5, 0.5, 0.8, 0.95, 1});
        std::vector<Index> classes(count);
        const Index classCount = random.pick<Index>({2, 300});
        for (Index& label : classes) label = random.between(1, classCount);
        checkSuppression(fmt::format("layout {}, round {}", round % 7, round), params,
                         {boxesInLayout(random, layout, count, params.format),
                          random.reals(DType::Float32, count), Buffer::copyOf(classes)},
                         check);
    }
}

} // namespace loupe::parity
