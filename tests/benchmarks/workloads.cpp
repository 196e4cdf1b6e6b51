#include "tests/benchmarks/workloads.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <random>

#include "kernels/cast.h"
#include "kernels/dilation.h"
#include "kernels/nms.h"
#include "kernels/select.h"
#include "kernels/where.h"

namespace loupe::bench {
namespace {

using enum DType;

/// Returns values from 0 up to `limit`, in float32, uint8 or bool.
Array uniform(unsigned seed, DType dtype, const Shape& shape, float limit) {
    std::mt19937 random(seed);
    const Index count = elementCount(shape);
    const Buffer values = Buffer::allocate(count * sizeOf(dtype));
    for (Index i = 0; i < count; ++i) {
        const float value = static_cast<float>(random() >> 8) * 0x1p-24F * limit;
        if (dtype == Float32) values.as<float>()[i] = value;
        if (dtype != Float32) values.as<std::uint8_t>()[i] = static_cast<std::uint8_t>(value);
    }
    return {dtype, shape, values};
}

WindowGeometry sameSize(const Shape& image, Index taps) {
    return {
        1, {image[0], image[0], taps, 1, 1, taps / 2}, {image[1], image[1], taps, 1, 1, taps / 2}, image[2]};
}

Workload weightedDilation(const Shape& image, bool withGradients) {
    const Shape filter{5, 5, 3};
    const DilationParams params{
        .geometry = sameSize(image, 5), .start = -FLT_MAX, .wantsWinners = withGradients, .wantsTies = false};
    return {withGradients ? "gradients-5x5" : "dilation-5x5",
            [=] {
                Arrays inputs{uniform(1, Float32, image, 1), uniform(2, Float32, filter, 1)};
                if (withGradients) inputs.push_back(uniform(3, Float32, image, 1));
                return inputs;
            },
            [=](const Context& context, const Arrays& in) -> Arrays {
                const DilationResult y = dilationKernel(context, params, in[0].values, in[1].values);
                if (!withGradients) return {{Float32, image, y.values}};
                const DilationGradientParams back{Float32, params.geometry};
                return {
                    {Float32, image, dilationInputGradientKernel(context, back, y.winners, in[2].values)},
                    {Float32, filter, dilationFilterGradientKernel(context, back, y.winners, in[2].values)}};
            }};
}

Workload flatDilation(const Shape& image, DType dtype, Index size, bool disk) {
    return {fmt::format("flat-{}{}-{}", disk ? "disk" : fmt::format("{}x", size), size, nameOf(dtype)),
            [=] {
                const Index radius = size / 2;
                std::vector<std::uint8_t> mask;
                for (Index y = -radius; y <= radius; ++y) {
                    for (Index x = -radius; x <= radius; ++x)
                        mask.insert(mask.end(), 3, !disk || x * x + y * y <= radius * radius);
                }
                return Arrays{uniform(1, dtype, image, 256), {Bool, {size, size, 3}, Buffer::copyOf(mask)}};
            },
            [=](const Context& context, const Arrays& in) -> Arrays {
                const DilationParams params{dtype, sameSize(image, size), false, true, -FLT_MAX};
                return {{dtype, image, dilationKernel(context, params, in[0].values, in[1].values).values}};
            }};
}

Workload cast(const Shape& image, DType to) {
    return {fmt::format("cast-{}", nameOf(to)), [=] { return Arrays{uniform(1, Float32, image, 255)}; },
            [=](const Context& context, const Arrays& in) -> Arrays {
                return {{to, image, castKernel(context, {Float32, to, elementCount(image)}, in[0].values)}};
            }};
}

Workload select(const Shape& image) {
    return {"select",
            [=] {
                return Arrays{uniform(1, Bool, image, 2), uniform(2, Float32, image, 1),
                              uniform(3, Float32, image, 1)};
            },
            [=](const Context& context, const Arrays& in) -> Arrays {
                const SelectParams params{Walk::broadcast(image, {image, image, image})};
                return {{Float32, image,
                         selectKernel(context, params, in[0].values, in[1].values, in[2].values)}};
            }};
}

Workload where(const Shape& plane) {
    return {"where", [=] { return Arrays{uniform(1, Bool, plane, 2)}; },
            [=](const Context& context, const Arrays& in) -> Arrays {
                const WhereResult found = whereKernel(context, {plane}, in[0].values);
                return {{Int64, {found.count, 2}, found.indices}};
            }};
}

/// A crowd has ten jittered boxes around each object of 20 to 80 pixels, on a square of side 40·√objects. A
/// pile has one object, disjoint boxes lie on a grid, and mixed sizes run from 1 to 1,000 pixels.
Arrays boxesAndScores(const std::string& layout, Index count) {
    std::mt19937 random(1);
    const auto between = [&](double low, double high) {
        return std::uniform_real_distribution(low, high)(random);
    };
    std::normal_distribution<double> jitter(0, layout == "disjoint" ? 0 : 0.08);
    const Index copies = layout == "pile" ? count : layout == "disjoint" ? 1 : 10;
    const double side = std::ceil(std::sqrt(divideUp(count, copies)));

    std::vector<float> boxes, scores;
    for (Index object = 0; std::ssize(scores) < count; ++object) {
        double x = between(0, 40 * side), y = between(0, 40 * side), width = between(20, 80),
               height = between(20, 80);
        if (layout == "disjoint") x = 100 * std::fmod(object, side), y = 100 * std::floor(object / side);
        if (layout == "mixed") width = std::pow(10, between(0, 3)), height = width * between(0.5, 2);
        for (Index copy = 0; copy < copies && std::ssize(scores) < count; ++copy) {
            for (const double half : {-0.5, 0.5}) {
                boxes.push_back(static_cast<float>(x + width * (half + jitter(random))));
                boxes.push_back(static_cast<float>(y + height * (half + jitter(random))));
            }
            // The scores all differ, since the peers do not agree on ties.
            scores.push_back(static_cast<float>(scores.size() + 1) / static_cast<float>(count));
        }
    }
    std::ranges::shuffle(scores, random);
    return {{Float32, {count, 4}, Buffer::copyOf(boxes)}, {Float32, {count}, Buffer::copyOf(scores)}};
}

Workload nms(const std::string& layout, Index nominal, Index count) {
    return {fmt::format("nms-{}-{}", layout, nominal), [=] { return boxesAndScores(layout, count); },
            [=](const Context& context, const Arrays& in) -> Arrays {
                // With no classes, any buffer will do for them.
                const NmsResult result =
                    nmsKernel(context, {count}, in[0].values, in[1].values, in[1].values);
                return {{Int64, {result.count}, result.kept}};
            }};
}

Workload softNms(Index count) {
    return {"nms-soft-100000", [=] { return boxesAndScores("crowd", count); },
            [=](const Context& context, const Arrays& in) -> Arrays {
                const NmsResult result =
                    softNmsKernel(context, {.count = count, .scoreThreshold = 0.05, .sigma = 0.5},
                                  in[0].values, in[1].values, in[1].values);
                return {{Int64, {result.count}, result.kept}};
            }};
}

/// The crowd's boxes are turned, each object's by about one angle.
Workload turnedNms(Index count) {
    return {"nms-turned-10000",
            [=] {
                Arrays crowd = boxesAndScores("crowd", count);
                std::vector<float> rows;
                for (Index i = 0; i < count; ++i) {
                    const float* box = crowd[0].values.as<float>() + 4 * i;
                    const auto degrees = static_cast<float>(i / 10 * 37 % 180 + i * 3 % 7);
                    rows.insert(rows.end(), {(box[0] + box[2]) / 2, (box[1] + box[3]) / 2, box[2] - box[0],
                                             box[3] - box[1], degrees});
                }
                return Arrays{{Float32, {count, 5}, Buffer::copyOf(rows)}, crowd[1]};
            },
            [=](const Context& context, const Arrays& in) -> Arrays {
                const NmsResult result =
                    nmsKernel(context, {.count = count, .format = BoxFormat::Cxcywha, .insideIsWhole = true},
                              in[0].values, in[1].values, in[1].values);
                return {{Int64, {result.count}, result.kept}};
            }};
}

} // namespace

std::vector<Workload> workloads(double scale) {
    const auto scaled = [=](Index count) {
        return std::max<Index>(1, std::llround(static_cast<double>(count) * scale));
    };
    const Shape hd{scaled(1080), 1920, 3}, fourK{scaled(2160), 3840, 3};
    std::vector all{weightedDilation(hd, false), weightedDilation(hd, true)};
    for (const auto& [size, disk] : {std::pair(3, false), {31, false}, {31, true}}) {
        for (const DType dtype : {UInt8, Float32}) all.push_back(flatDilation(hd, dtype, size, disk));
    }
    for (const DType to : {UInt8, BFloat16, Float16}) all.push_back(cast(fourK, to));
    all.push_back(select(fourK));
    all.push_back(where({fourK[0], fourK[1]}));
    for (const Index count : {1000, 10000, 100000}) all.push_back(nms("crowd", count, scaled(count)));
    for (const char* layout : {"pile", "disjoint", "mixed"})
        all.push_back(nms(layout, 100000, scaled(100000)));
    all.insert(all.end(), {softNms(scaled(100000)), turnedNms(scaled(10000))});
    return all;
}

} // namespace loupe::bench
