#include <fmt/core.h>

#include <cmath>

#include "kernels/dilation.h"
#include "kernels/scalar.h"
#include "tests/parity/parity.h"

namespace loupe::parity {
namespace {

WindowAxis randomAxis(Random& random, Index input, bool mirrored) {
    WindowAxis axis{.input = input, .taps = random.between(1, 5), .mirrored = mirrored};
    if (random.oneIn(3)) axis.stride = random.between(2, 4);
    if (random.oneIn(3)) axis.dilation = random.between(2, 3);
    // Padding past the span makes windows that hold nothing.
    axis.padding = random.between(0, axis.span() + 1);
    const Index padded = input + axis.padding + random.between(0, axis.span() + 1);
    axis.output = padded < axis.span() ? 0 : (padded - axis.span()) / axis.stride + 1;
    return axis;
}

/// Every tenth geometry is large enough for many tiles, bands and blocks.
WindowGeometry randomGeometry(Random& random, int round) {
    const bool large = round % 10 == 0;
    const bool mirrored = random.oneIn(4);
    return {random.between(large || round % 29 != 0 ? 1 : 0, 2),
            randomAxis(random, large ? random.between(90, 130) : random.between(0, 9), mirrored),
            randomAxis(random, large ? random.between(65, 90) : random.between(0, 70), mirrored),
            large ? random.between(1, 3) : random.pick<Index>({1, 1, 2, 3, 4, 5, 67}), random.oneIn(2)};
}

std::string describe(DType dtype, const WindowGeometry& g) {
    const auto axisText = [](const WindowAxis& a) {
        return fmt::format("{} to {} (taps {}, stride {}, dilation {}, padding {})", a.input, a.output,
                           a.taps, a.stride, a.dilation, a.padding);
    };
    return fmt::format("{}, batch {}, rows {}, columns {}, {} channels{}{}", nameOf(dtype), g.batch,
                       axisText(g.rows), axisText(g.columns), g.channels, g.rows.mirrored ? ", mirrored" : "",
                       g.reversed ? ", reversed" : "");
}

Buffer randomMask(Random& random, const WindowGeometry& g, Index oneIn) {
    const bool perChannel = oneIn == 2 && random.oneIn(3);
    std::vector<std::uint8_t> mask;
    for (Index entry = 0; entry < g.taps() * g.channels; ++entry) {
        mask.push_back(perChannel || entry % g.channels == 0 ? random.oneIn(oneIn) : mask.back());
    }
    return Buffer::copyOf(mask);
}

void checkDilation(const DilationParams& params, const Buffer& x, const Buffer& filter, const Check& check) {
    const auto run = [=](const Context& context, const Inputs& in) {
        const DilationResult result = dilationKernel(context, params, in[0], in[1]);
        Outputs outputs{{"values", params.dtype, result.values}};
        if (params.wantsWinners) outputs.push_back({"winners", DType::Int32, result.winners});
        if (params.wantsWinners && params.wantsTies) outputs.push_back({"ties", DType::Int32, result.ties});
        return outputs;
    };
    check({fmt::format("{} {} of {}", params.flat ? "flat" : "weighted",
                       params.erode ? "erosion" : "dilation", describe(params.dtype, params.geometry)),
           {x, filter},
           run,
           params.dtype});
}

/// Returns a rectangle, which may not fill its window, a disk, a ring or noise. Weights are all one value,
/// but for the taps that -inf or NaN turns off.
Buffer flatFilter(Random& random, const DilationParams& params) {
    const WindowGeometry& g = params.geometry;
    const DType dtype = params.flat ? DType::Bool : params.dtype;
    const Index shape = params.flat || isFloat(dtype) ? random.between(0, 5) : 0;
    const Exact on = params.flat ? 1 : random.pick<Exact>({0, 0, -0.0, 1, -3});
    const Exact off = params.flat ? 0 : random.pick<Exact>({-INFINITY, NAN});
    const Buffer filter = Buffer::allocate(g.taps() * g.channels * sizeOf(dtype));
    for (Index tap = 0; tap < g.taps(); ++tap) {
        const Index row = tap / g.columns.taps, column = tap % g.columns.taps;
        const double radius = std::hypot(static_cast<double>(2 * row + 1) / g.rows.taps - 1,
                                         static_cast<double>(2 * column + 1) / g.columns.taps - 1);
        const std::array isOn{true,
                              true,
                              row > 0 && column + 1 < g.columns.taps,
                              radius <= 1,
                              radius <= 1 && radius > 0.5,
                              !random.oneIn(5)};
        for (Index channel = 0; channel < g.channels; ++channel)
            storeExact(dtype, filter.data(), tap * g.channels + channel, isOn[shape] ? on : off);
    }
    return filter;
}

/// Mixes zeros of both signs with lesser values, so that a result's sign shows which tap came first.
Buffer zerosAndLess(Random& random, DType dtype, Index count) {
    const Buffer values = Buffer::allocate(count * sizeOf(dtype));
    const Index rarity = random.pick<Index>({2, 20});
    for (Index i = 0; i < count; ++i) {
        storeExact(dtype, values.data(), i,
                   random.oneIn(rarity) ? random.pick<Exact>({0, -0.0})
                                        : random.pick<Exact>({-1, -2, NAN, -INFINITY}));
    }
    return values;
}

} // namespace

void flatDilations(Random& random, const Check& check) {
    const auto axis = [&](Index input, Index mostTaps, bool mirrored) {
        WindowAxis window{.input = input, .taps = random.between(1, mostTaps), .mirrored = mirrored};
        if (random.oneIn(5)) window.dilation = 2;
        window.padding = random.between(0, window.span());
        window.output =
            std::max<Index>(1, input + window.padding + random.between(0, window.span()) - window.span() + 1);
        return window;
    };
    for (const DTypeInfo& info : allDTypes) {
        const DType dtype = info.dtype;
        if (!isReal(dtype) || (isFloat(dtype) && info.bytes == 1)) continue;
        for (int round = 0; round < (isFloat(dtype) ? 36 : 12); ++round) {
            // Some images are tall enough for several bands, some are wide enough for several strips, and the
            // rest have the longest runs.
            const bool mirrored = random.oneIn(4), tall = round % 4 == 0, wide = round % 12 == 1;
            const WindowGeometry g{
                random.between(1, 2),
                axis(tall ? 90 : random.between(1, wide ? 3 : 14), wide ? 3 : 9, mirrored),
                axis(wide ? 9000 / 3 / info.bytes : random.between(1, 24), tall || wide ? 5 : 19, mirrored),
                wide ? 3 : random.between(1, 3), random.oneIn(2)};
            DilationParams params{dtype, g, random.oneIn(2), dtype == DType::Bool || random.oneIn(2)};
            if (isFloat(dtype))
                params.start =
                    random.pick<double>({static_cast<double>(lowestOf(dtype)), -INFINITY, -1, -1, -0.0});
            const Buffer x = isFloat(dtype) && random.oneIn(2) ? zerosAndLess(random, dtype, g.inputCount())
                                                               : random.values(dtype, g.inputCount(), 1);
            checkDilation(params, x, flatFilter(random, params), check);
        }
    }
}

void dilations(Random& random, const Check& check) {
    for (const DTypeInfo& info : allDTypes) {
        const DType dtype = info.dtype;
        if (!isReal(dtype) || (isFloat(dtype) && info.bytes == 1)) continue;
        for (int round = 0; round < 60; ++round) {
            DilationParams params{dtype, randomGeometry(random, round), random.oneIn(2),
                                  dtype == DType::Bool || random.oneIn(3)};
            params.start = isFloat(dtype) && !random.oneIn(5) ? static_cast<double>(lowestOf(dtype)) : -1;
            params.wantsWinners = random.oneIn(2);
            params.wantsTies = round % 3 != 0;
            const WindowGeometry& g = params.geometry;
            const Buffer x = random.values(dtype, g.inputCount(), random.pick<Index>({1, 4, 50}));
            checkDilation(
                params, x,
                params.flat ? randomMask(random, g, 2) : random.values(dtype, g.taps() * g.channels), check);
        }
    }
    // This has more taps than a byte can number, and enough work that a device launches it in parts.
    const WindowAxis axis{.input = 270, .output = 270, .taps = 31, .padding = 15};
    const DilationParams params{
        .dtype = DType::UInt8, .geometry = {1, axis, axis, 1}, .flat = true, .wantsWinners = true};
    checkDilation(params, random.values(DType::UInt8, params.geometry.inputCount(), 1),
                  randomMask(random, params.geometry, 20), check);
}

void dilationGradients(Random& random, const Check& check) {
    const auto reference = makeReferenceBackend();
    for (int round = 0; round < 240; ++round) {
        const DilationGradientParams params{random.pick<DType>({DType::Float32, DType::Float64}),
                                            randomGeometry(random, round), random.oneIn(2)};
        const WindowGeometry& g = params.geometry;
        const DilationParams forward{.geometry = g, .flat = true, .start = -1, .wantsWinners = true};
        const Buffer x = random.values(DType::Float32, g.inputCount());
        const Buffer winners = dilationKernel({*reference}, forward, x, randomMask(random, g, 2)).winners;
        const Buffer incoming = random.oneIn(4) ? random.values(params.dtype, g.outputCount(), 200)
                                                : random.reals(params.dtype, g.outputCount());
        const auto run = [=](const Context& context, const Inputs& in) {
            return Outputs{
                {"input gradient", params.dtype, dilationInputGradientKernel(context, params, in[0], in[1])},
                {"filter gradient", params.dtype,
                 dilationFilterGradientKernel(context, params, in[0], in[1])}};
        };
        check({describe(params.dtype, g), {winners, incoming}, run, params.dtype});
    }
}

} // namespace loupe::parity
