#include "engine/analysis/scorecard.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/analysis/runs.h"
#include "engine/graph/steps.h"
#include "engine/io/json.h"
#include "engine/tensor/statistics.h"
#include "kernels/scalar.h"

namespace loupe {
namespace {

/// int8 is symmetric about 0 and uint8 covers the range as it lies, as exporters have them.
Settings gridOfType(DType type, const Statistics& range) {
    const double lowest = std::min(range.lowest, 0.0), highest = std::max(range.highest, 0.0);
    const double step = type == DType::Int8 ? std::max(highest, -lowest) / 127 : (highest - lowest) / 255;
    const double scale = static_cast<float>(std::clamp(step, 1e-37, 1e37));
    return {
        {"scale", scale},
        {"zero_point", type == DType::Int8 ? 0 : std::clamp<Index>(std::llround(-lowest / scale), 0, 255)}};
}

void measureErrors(TypeScore& score, const Tensor& exact, const Tensor& held, const std::stop_token& stop) {
    const double largest = isFloat(score.type) ? static_cast<double>(highestOf(score.type)) : DBL_MAX;
    double signal = 0, noise = 0, finite = 0, nonZero = 0;
    std::vector<double> before, after;
    for (Index first = 0; first < exact.size(); first += std::ssize(before)) {
        throwIfCancelled(stop);
        before.resize(std::min<Index>(1 << 16, exact.size() - first));
        after.resize(before.size());
        readNumbers(exact, first, 1, before);
        readNumbers(held, first, 1, after);
        for (std::size_t i = 0; i < before.size(); ++i) {
            const double x = before[i], y = after[i], error = std::abs(y - x);
            if (x != y && !(std::isnan(x) && std::isnan(y)) && !(std::abs(x) <= largest)) ++score.clipped;
            if (!std::isfinite(error)) continue;
            if (x != 0 && y == 0) ++score.flushed;
            if (x != 0) score.relative += error / std::abs(x);
            nonZero += x != 0 ? 1 : 0;
            finite += 1;
            signal += x * x;
            noise += error * error;
            score.worst = std::max(score.worst, error);
        }
    }
    score.rms = finite > 0 ? std::sqrt(noise / finite) : NAN;
    score.relative /= std::max(nonZero, 1.0);
    score.decibels = finite == 0 ? NAN : noise == 0 ? HUGE_VAL : 10 * std::log10(signal / noise);
}

void countFlips(TypeScore& score, const Tensor& exact, const Tensor& held, const Ranking& ranking,
                const std::stop_token& stop) {
    const Index length = exact.shape()[ranking.axis.value()],
                stride = elementCount(exact.shape(), static_cast<int>(*ranking.axis) + 1);
    std::vector<double> values(length);
    std::array<std::vector<Index>, 2> orders{std::vector<Index>(length), std::vector<Index>(length)};
    for (Index list = 0; list < exact.size() / length; ++list) {
        if (list % 4096 == 0) throwIfCancelled(stop);
        for (std::size_t side = 0; side < orders.size(); ++side) {
            readNumbers(side == 0 ? exact : held, list / stride * stride * length + list % stride, stride,
                        values);
            std::vector<Index>& order = orders.at(side);
            std::iota(order.begin(), order.end(), 0);
            // The first of equals wins, as in argmax.
            std::ranges::partial_sort(order, order.begin() + ranking.top, {}, [&](Index i) {
                return std::pair(std::isnan(values[i]) ? -HUGE_VAL : -values[i], i);
            });
        }
        if (orders[0][0] != orders[1][0]) ++score.argmaxFlips;
        if (!std::is_permutation(orders[0].begin(), orders[0].begin() + ranking.top, orders[1].begin()))
            ++score.topFlips;
    }
}

Ranking fittedRanking(Ranking ranking, const Shape& shape) {
    const Index rank = std::ssize(shape);
    if (ranking.axis && (*ranking.axis < -rank || *ranking.axis >= rank))
        fail("axis {} is out of range for {}", *ranking.axis, shapeText(shape));
    if (ranking.axis && *ranking.axis < 0) *ranking.axis += rank;
    for (Index axis = rank - 1; axis >= 0 && !ranking.axis; --axis) {
        if (shape[axis] > 1) ranking.axis = axis;
    }
    if (ranking.axis && shape[*ranking.axis] < 2) ranking.axis.reset();
    if (ranking.axis) ranking.top = std::min(ranking.top, shape[*ranking.axis] - 1);
    return ranking;
}

} // namespace

Reference TypeScore::addSteps(StepWriter& writer, const Reference& x) const {
    Settings attrs = grid;
    attrs["to"] = std::string(nameOf(type));
    return isFloat(type) ? writer.apply("cast", x, attrs)
                         : writer.apply("dequantize", writer.apply("quantize", x, attrs), grid);
}

Words Scorecard::headings() const {
    Words words{"type", "RMS error", "worst", "relative", "SNR", "clipped", "flushed"};
    if (ranking.axis) words.insert(words.end(), {"argmax flips", fmt::format("top-{} flips", ranking.top)});
    return words;
}

Words Scorecard::cellsOf(const TypeScore& score) const {
    Words cells{std::string(nameOf(score.type)),
                fmt::format("{:.3g}", score.rms),
                fmt::format("{:.3g}", score.worst),
                fmt::format("{:.3g}%", 100 * score.relative),
                std::isfinite(score.decibels) ? fmt::format("{:.1f} dB", score.decibels)
                : score.clipped == 0          ? "exact"
                                              : "–",
                grouped(score.clipped),
                grouped(score.flushed)};
    if (ranking.axis) cells.insert(cells.end(), {grouped(score.argmaxFlips), grouped(score.topFlips)});
    return cells;
}

std::string Scorecard::note() const {
    std::string text = ranking.axis ? fmt::format("Flips are counted over {} along axis {}. ",
                                                  counted(lists, "list"), *ranking.axis)
                                    : "";
    if (std::ranges::any_of(scores, [](const TypeScore& score) { return score.clipped > 0; }))
        text += "The errors leave out values that became infinite or NaN. ";
    return text + "int8 and uint8 each have one scale, fitted to the range.";
}

std::string Scorecard::json() const {
    const auto number = [](double value) {
        return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value));
    };
    Json types = Json::object();
    for (const TypeScore& score : scores) {
        Json& entry = types[std::string(nameOf(score.type))] = {
            {"rms", number(score.rms)},           {"worst", number(score.worst)},
            {"relative", number(score.relative)}, {"snr_db", number(score.decibels)},
            {"clipped", score.clipped},           {"flushed", score.flushed},
            {"argmax_flips", score.argmaxFlips},  {"top_k_flips", score.topFlips}};
        for (const auto& [name, value] : score.grid) entry[name] = parseJson(settingJson(value));
    }
    return jsonText({{"axis", ranking.axis ? Json(*ranking.axis) : Json()},
                     {"k", ranking.top},
                     {"lists", lists},
                     {"types", types}}) +
           '\n';
}

Scorecard scorecardOf(const Executor& executor, const Tensor& tensor, Ranking ranking,
                      const std::stop_token& stop) {
    if (!isReal(tensor.dtype()) || tensor.dtype() == DType::Bool || tensor.size() == 0)
        fail("a scorecard needs numbers, and this is {}", specText(tensor.spec()));
    Scorecard card{.ranking = fittedRanking(ranking, tensor.shape())};
    if (card.ranking.axis) card.lists = tensor.size() / tensor.shape()[*card.ranking.axis];
    const Statistics range = statisticsOf(tensor, stop);
    using enum DType;
    for (const DType type : {Float16, BFloat16, Float8E4M3, Float8E5M2, Int8, UInt8}) {
        TypeScore& score =
            card.scores.emplace_back(TypeScore{type, isFloat(type) ? Settings{} : gridOfType(type, range)});
        Experiment trial{.inputs = {{"x", {.literal = tensor}}}};
        StepWriter writer(trial, {});
        const Reference held = writer.apply("cast", score.addSteps(writer, {"x"}), {{"to", "float32"}});
        const RunResult result = executor.forTrials().run({trial, {}, {held}}, stop);
        measureErrors(score, tensor, requireTensor(trial, result, held), stop);
        if (card.ranking.axis) countFlips(score, tensor, *result.find(held), card.ranking, stop);
    }
    return card;
}

Reference scoredTensorOf(const Experiment& experiment, const RunResult& known, const Reference& subject) {
    if (!subject.output.empty()) return subject;
    const Step* step = experiment.findStep(subject.name);
    const bool readsScores = hasRole(step, OpRole::KeepsBoxes) || hasRole(step, OpRole::ListsBoxes);
    if (readsScores && step->inputs.contains("scores")) return step->inputs.at("scores");
    const LoadedFile* file = known.fileOf(subject.name);
    return file && file->hasScores ? Reference{subject.name, "scores"} : subject;
}

} // namespace loupe
