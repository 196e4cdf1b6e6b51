#include <algorithm>
#include <cmath>

#include "engine/analysis/findings/inspection.h"
#include "engine/op_api/rearrangement.h"
#include "engine/ops/morphology/hooks.h"
#include "engine/ops/morphology/windows.h"

namespace loupe::ops::morphology {
namespace {

void inspectOnes(const Inspection& in, bool subtracts) {
    Hits ones;
    bool onlyOnesAndZeros = true;
    in.forEach(in.input("filter"), [&](Index i, double weight) {
        if (weight == 1) ones.add(i);
        onlyOnesAndZeros &= weight == 0 || weight == 1;
    });
    if (!ones || !onlyOnesAndZeros || in.attrs.has("filter_use")) return;
    DetailedFinding& finding =
        in.raise("dilation-filter-added", ones,
                 fmt::format("The filter holds only ones and zeros, but it is {} and not used as a mask: the "
                             "image moves by 1, and a zero is still a tap.",
                             subtracts ? "subtracted" : "added"));
    finding.tensor = in.step.inputs.at("filter");
    finding.fix = in.fix("Use it as a mask", "filter_use", "mask");
}

void inspectWrapping(const Inspection& in, const DilationParams& params) {
    const Tensor& x = in.input("x");
    const Tensor& filter = in.input("filter");
    const Index channels = filter.rank() == 3 ? filter.shape()[2] : 1;
    const auto lowest = static_cast<double>(lowestOf(x.dtype())),
               highest = static_cast<double>(highestOf(x.dtype()));
    // These bound, for each channel, the pixels that every weight leaves in range.
    std::vector<double> from(channels, lowest), to(channels, highest);
    in.forEach(filter, [&](Index i, double weight) {
        const Index channel =
            in.attrs.flag("reverse_filter_channels") ? channels - 1 - i % channels : i % channels;
        from[channel] = std::max(from[channel], lowest + (params.erode ? weight : -weight));
        to[channel] = std::min(to[channel], highest + (params.erode ? weight : -weight));
    });
    if (channels == 0) return;
    const double safeFrom = std::ranges::max(from), safeTo = std::ranges::min(to);
    if (safeFrom == lowest && safeTo == highest) return;

    const Index inner =
        x.rank() > 2 && in.attrs.is("data_format", "NCHW") ? elementCount(x.shape(), x.rank() - 2) : 1;
    Hits wrapped;
    in.forEach(x, [&](Index i, double pixel) {
        if (pixel >= safeFrom && pixel <= safeTo) return;
        if (const Index channel = i / inner % channels; pixel < from[channel] || pixel > to[channel])
            wrapped.add(i);
    });
    if (!wrapped) return;
    in.raise("dilation-integer-wrap", wrapped,
             fmt::format("{} around in {} when a weight is {}. Cast x to a wider dtype first.",
                         counted(wrapped.count, "pixel wraps", "pixels wrap"), nameOf(x.dtype()),
                         params.erode ? "subtracted" : "added"))
        .tensor = in.step.inputs.at("x");
}

/// Returns whether every window has a tap that lies on the image and in the mask, which for integers is a
/// winner.
bool everyWindowHasATap(const Inspection& in, const DilationParams& params) {
    const WindowGeometry& g = params.geometry;
    const auto tapsInside = [](const WindowAxis& axis, Index out) {
        std::vector<bool> inside;
        for (Index tap = 0; tap < axis.taps; ++tap)
            inside.push_back(axis.source(axis.position(out, tap)) >= 0);
        return inside;
    };
    // Windows differ only in which taps lie inside, and only those near the border do.
    const auto patternsOf = [&](const WindowAxis& axis) {
        std::vector<std::vector<bool>> patterns;
        for (Index out = 0; out < axis.output; ++out) {
            const bool isClear =
                axis.position(out, 0) > axis.stride && axis.position(out, axis.taps - 1) < axis.input;
            if (isClear && out > 0) continue;
            if (auto pattern = tapsInside(axis, out); patterns.empty() || pattern != patterns.back())
                patterns.push_back(std::move(pattern));
        }
        return patterns;
    };
    const Tensor& filter = in.input("filter");
    const Index depth = filter.rank() == 3 ? g.channels : 1;
    std::vector<bool> inEveryChannel(g.taps(), true);
    in.forEach(filter, [&](Index i, double tap) {
        const Index place = i / depth;
        const Index turned = in.attrs.flag("transpose_filter")
                                 ? place % g.rows.taps * g.columns.taps + place / g.rows.taps
                                 : place;
        if (params.flat && !maskIncludes(in.attrs, tap)) inEveryChannel[g.reorder(turned)] = false;
    });
    const auto columnPatterns = patternsOf(g.columns);
    for (const std::vector<bool>& rows : patternsOf(g.rows)) {
        throwIfCancelled(in.stop);
        std::vector<bool> offered(g.columns.taps);
        for (Index tap = 0; tap < g.taps(); ++tap) {
            if (rows[tap / g.columns.taps] && inEveryChannel[tap]) offered[tap % g.columns.taps] = true;
        }
        for (const std::vector<bool>& columns : columnPatterns) {
            if (std::ranges::equal(offered, columns, [](bool a, bool b) { return !(a && b); })) return false;
        }
    }
    return true;
}

void inspectWinners(const Inspection& in, const DilationParams& params) {
    // Finding the winners costs more than the step did, so it waits for a sign.
    bool suspect = !isFloat(params.dtype) && !everyWindowHasATap(in, params);
    const double untouched = params.erode ? -params.start : params.start;
    if (isFloat(params.dtype))
        in.forEach(in.output(), [&](Index, double value) { suspect |= value == untouched; });
    if (!suspect) return;
    Hits empty;
    in.forEach(in.rerun("winner"), [&](Index i, double winner) {
        if (winner < 0) empty.add(i);
    });
    if (!empty) return;
    DetailedFinding& finding =
        in.raise("dilation-no-winner", empty,
                 fmt::format("{} no winner, because no tap is on the image and in the mask with a usable "
                             "value. The starting value is left there.",
                             counted(empty.count, "window has", "windows have")));
    if (rearranges(in.step.attrs)) finding.tensor.output = "winner";
}

void inspectForWasm(const Inspection& in) {
    Hits hits;
    in.forEach(in.input("x"), [&](Index i, double value) {
        if (!(value > in.attrs.number("start"))) hits.add(i);
    });
    if (hits)
        in.raise("tfjs-wasm-differs", hits,
                 fmt::format("This is TF.js's cpu backend. Its wasm backend starts each window elsewhere, "
                             "which may show at {} NaN or below −2^53.",
                             counted(hits.count, "value that is", "values that are")))
            .tensor = in.step.inputs.at("x");
}

void inspectWindows(const Inspection& in) {
    const DilationParams params = dilationParams(
        in.attrs, {{"x", in.input("x").spec()}, {"filter", in.input("filter").spec()}}, erodes(in.step));
    if (in.output().size() == 0) return;
    if (!params.flat) inspectOnes(in, params.erode);
    if (!params.flat && isInteger(params.dtype)) inspectWrapping(in, params);
    inspectWinners(in, params);
    if (in.step.like == "tfjs" && isFloat(params.dtype)) inspectForWasm(in);
}

} // namespace

FindingHooks findingHooks() {
    return {.inspect = inspectWindows};
}

} // namespace loupe::ops::morphology
