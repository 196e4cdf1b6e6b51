#include <algorithm>
#include <cmath>

#include "engine/analysis/findings/inspection.h"
#include "engine/io/literal.h"
#include "engine/op_api/rearrangement.h"
#include "engine/ops/cast/hooks.h"
#include "kernels/scalar.h"

namespace loupe::ops::cast {
namespace {

/// This holds a cast's source and result, element for element.
struct Cast {
    const Inspection& in;
    Tensor x, y;

    std::string example(const Hits& hits) const {
        return fmt::format("{} became {}", elementText(x, hits.first[0]), elementText(y, hits.first[0]));
    }
    DetailedFinding& raise(std::string code, const Hits& hits, std::string message) const {
        DetailedFinding& finding = in.raise(std::move(code), hits, std::move(message));
        if (rearranges(in.step.attrs)) finding.tensor = in.step.inputs.at("x");
        return finding;
    }
};

/// Returns whether the target holds every value of the source.
bool isLossless(DType from, DType to) {
    if (from == to || from == DType::Bool) return true;
    if (!isReal(from) || !isReal(to) || lowestOf(from) < lowestOf(to) || highestOf(from) > highestOf(to))
        return false;
    if (!isFloat(to)) return !isFloat(from);
    return (isFloat(from) ? infoOf(from).fractionBits : 8 * sizeOf(from) - 1) <= infoOf(to).fractionBits;
}

Exact exactAt(const Tensor& tensor, Index i) {
    return loadExact(partOf(tensor.dtype()), tensor.data(), isComplex(tensor.dtype()) ? 2 * i : i);
}

void inspectToInteger(const Cast& cast) {
    const DType to = cast.y.dtype();
    const bool fromFloat = isFloat(partOf(cast.x.dtype()));
    const bool rounds = cast.in.attrs.is("rounding", "nearest_even");
    const Exact lowest = lowestOf(to), highest = highestOf(to);
    const auto low = static_cast<double>(lowest), high = static_cast<double>(highest);
    Hits outside, nans;
    cast.in.forEach(cast.x, [&](Index i, double value) {
        if (value >= low && value <= high && value < 0x1p62) return;
        if (std::isnan(value)) return nans.add(i);
        const Exact whole = rounds ? std::rint(exactAt(cast.x, i)) : std::trunc(exactAt(cast.x, i));
        if (to != DType::Bool && (whole < lowest || whole > highest)) outside.add(i);
    });
    // Asking for saturation is asking for this.
    if (outside && !cast.in.attrs.is("overflow", "saturate")) {
        const bool saturated = std::ranges::all_of(outside.first, [&](Index i) {
            return exactAt(cast.y, i) == (exactAt(cast.x, i) > 0 ? highest : lowest);
        });
        cast.raise(
                "cast-out-of-range", outside,
                fmt::format("{} out of range for {}: {}.{}", counted(outside.count, "value is", "values are"),
                            nameOf(to), cast.example(outside),
                            fromFloat ? " What that gives differs between frameworks and devices." : ""))
            .fix = cast.in.fix(saturated ? "Keep it saturating" : "Saturate", "overflow", "saturate");
    }
    if (nans)
        cast.raise("cast-nan-lost", nans,
                   fmt::format("{} lost, because {} has none: {}.", counted(nans.count, "NaN is", "NaNs are"),
                               nameOf(to), cast.example(nans)));
}

void inspectToFloat(const Cast& cast) {
    const DType to = partOf(cast.y.dtype());
    const bool fromInteger = !isFloat(partOf(cast.x.dtype()));
    const auto highest = static_cast<double>(highestOf(to));
    Hits overflowed, flushed, merged;
    cast.in.forEach(cast.x, cast.y, [&](Index i, double before, double after) {
        if (before == after && !(fromInteger && std::fabs(before) >= 0x1p53)) return;
        if (!std::isfinite(before)) return;
        if (!std::isfinite(after) ||
            (std::fabs(before) > highest && !std::isfinite(roundToFloat(to, before))))
            return overflowed.add(i);
        if (after == 0) return flushed.add(i);
        if (fromInteger && (before != after || exactAt(cast.x, i) != after)) merged.add(i);
    });
    const auto widen = [&](DetailedFinding& finding, DType wider) {
        if (!isComplex(cast.y.dtype()) && !isLossless(wider, to))
            finding.fix =
                cast.in.fix(fmt::format("Cast to {}", nameOf(wider)), "to", std::string(nameOf(wider)));
    };
    const DType wider = isLossless(partOf(cast.x.dtype()), DType::Float32) ? DType::Float32 : DType::Float64;
    if (overflowed && !cast.in.attrs.is("overflow", "saturate")) {
        cast.raise(
                "cast-overflow", overflowed,
                fmt::format("{} too large for {}: {}.", counted(overflowed.count, "value is", "values are"),
                            nameOf(to), cast.example(overflowed)))
            .fix = cast.in.fix("Saturate", "overflow", "saturate");
    }
    if (flushed)
        widen(cast.raise(
                  "cast-flush-to-zero", flushed,
                  fmt::format("{} too small for {}: {}.", counted(flushed.count, "value is", "values are"),
                              nameOf(to), cast.example(flushed))),
              wider);
    if (merged) {
        widen(cast.raise("cast-integers-merge", merged,
                         fmt::format("{} cannot tell {} from {} neighbours: {}.", nameOf(to),
                                     counted(merged.count, "integer"), merged.count == 1 ? "its" : "their",
                                     cast.example(merged))),
              wider);
    }
}

/// Returns whether an nms step ranks by these values, perhaps after more casts.
bool becomesScores(const Experiment& experiment, const std::string& name) {
    std::vector<Reference> copies{{name}};
    for (const Step& step : experiment.steps) {
        const auto reads = [&](const char* port) {
            return step.inputs.contains(port) && std::ranges::count(copies, step.inputs.at(port)) > 0;
        };
        if (keepsBoxes(step) && reads("scores")) return true;
        if (passesValuesThrough(step) && reads("x")) copies.push_back({step.name});
    }
    return false;
}

void inspectScores(const Cast& cast) {
    std::vector<std::tuple<double, double, Index>> byResult;
    cast.in.forEach(cast.x, cast.y, [&](Index i, double before, double after) {
        if (!std::isnan(before) && !std::isnan(after)) byResult.emplace_back(after, before, i);
    });
    std::ranges::sort(byResult);
    Hits merged;
    for (auto first = byResult.begin(), end = first; first != byResult.end(); first = end) {
        while (end != byResult.end() && std::get<0>(*end) == std::get<0>(*first)) ++end;
        for (auto each = first; each != end && std::get<1>(*first) != std::get<1>(end[-1]); ++each)
            merged.add(std::get<2>(*each));
    }
    if (!merged) return;
    const DType from = cast.x.dtype();
    cast.raise("cast-scores-merge", merged,
               fmt::format("{} that differed are equal in {}, so the order of the boxes ranks them: {}.",
                           counted(merged.count, "score"), nameOf(cast.y.dtype()), cast.example(merged)))
        .fix = cast.in.fix(fmt::format("Keep {}", nameOf(from)), "to", std::string(nameOf(from)));
}

void inspectForWasm(const Inspection& in) {
    Hits hits;
    in.forEach(in.input("x"), [&](Index i, double value) {
        if (value != 0 && value != 1) hits.add(i);
    });
    if (hits)
        in.raise("tfjs-wasm-differs", hits,
                 fmt::format("This is TF.js's cpu backend. Its wasm backend casts to bool as to a byte, so "
                             "0.5 and 256 give 0, and 2 stays 2. Here {} neither 0 nor 1.",
                             counted(hits.count, "value is", "values are")));
}

void inspectCast(const Inspection& in) {
    const Tensor& x = in.input("x");
    const DType to = in.output().dtype();
    if (x.dtype() == DType::String || to == DType::String || isLossless(x.dtype(), to)) return;
    if (in.step.like == "tfjs" && to == DType::Bool && isReal(x.dtype())) inspectForWasm(in);
    Cast cast{in, x, in.output()};
    if (rearranges(in.step.attrs)) {
        Step plain = in.step;
        plain.attrs = withoutRearrangement(plain.attrs);
        cast.y =
            Inspection{in.executor, in.experiment, in.settings, in.run, in.stop, plain, in.attrs, in.findings}
                .rerun("");
    }
    isFloat(partOf(to)) ? inspectToFloat(cast) : inspectToInteger(cast);
    if (becomesScores(in.experiment, in.step.name)) inspectScores(cast);
}

bool losesNothing(const Step& step, const RunResult& run) {
    const Reference& x = step.inputs.at("x");
    return x.output.empty() &&
           isLossless(run.reports.at(x.name).spec.dtype, run.reports.at(step.name).spec.dtype);
}

} // namespace

FindingHooks findingHooks() {
    return {.inspect = inspectCast, .isHarmless = losesNothing};
}

} // namespace loupe::ops::cast
