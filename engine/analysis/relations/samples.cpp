#include "engine/analysis/relations/samples.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/tensor/statistics.h"

namespace loupe::relations {
namespace {

constexpr Index evenlyChosen = 2048, chosenOfEachKind = 768, readAtOnce = 4096;
constexpr Index mostChannels = 128;
/// A few float32 operations in a row err by this share of the largest value.
constexpr double arithmeticError = 1e-6;

/// Keeps a bounded, evenly spread choice of the elements that it is offered.
class Thinning {
public:
    void offer(Index element) {
        if (offered++ % stride_ == 0) kept.push_back(element);
        if (std::ssize(kept) <= chosenOfEachKind) return;
        for (std::size_t i = 0; 2 * i < kept.size(); ++i) kept[i] = kept[2 * i];
        kept.resize((kept.size() + 1) / 2);
        stride_ *= 2;
    }

    std::vector<Index> kept;
    Index offered = 0;

private:
    Index stride_ = 1;
};

std::vector<double> sortedValues(const Tensor& tensor, const std::vector<Index>& elements) {
    std::vector<double> values;
    for (const Index element : elements) {
        if (const double value = tensor.number(element); std::isfinite(value)) values.push_back(value);
    }
    std::ranges::sort(values);
    return values;
}

double commonestOf(const std::vector<double>& sorted) {
    double commonest = NAN;
    Index most = 0;
    for (auto run = sorted.begin(); run != sorted.end();) {
        const auto end = std::upper_bound(run, sorted.end(), *run);
        if (end - run > most) std::tie(commonest, most) = std::pair(*run, end - run);
        run = end;
    }
    return commonest;
}

/// The step is sharpened by each further level, since one gap gives it too roughly to reach the last.
std::optional<Levels> levelsAmong(const std::vector<double>& distinct, double slack) {
    if (distinct.size() < 2) return std::nullopt;
    double gap = INFINITY;
    for (std::size_t i = 1; i < distinct.size(); ++i) gap = std::min(gap, distinct[i] - distinct[i - 1]);
    for (int parts = 1; parts <= 4 && gap / parts > 8 * slack; ++parts) {
        Levels levels{distinct.front(), gap / parts, distinct.front(), distinct.back(), std::ssize(distinct)};
        for (const double value : std::span(distinct).subspan(1))
            levels.step = (value - levels.origin) / std::round((value - levels.origin) / levels.step);
        const auto isLevel = [&](double value) {
            return std::abs(std::remainder(value - levels.origin, levels.step)) <= 2 * slack;
        };
        if (!std::ranges::all_of(distinct, isLevel)) continue;
        if (isLevel(0)) levels.origin = 0;
        return levels;
    }
    return std::nullopt;
}

} // namespace

std::vector<std::vector<Pair>> Pairs::slices(std::optional<std::size_t> axis) const {
    if (!axis) return {list};
    std::vector<std::vector<Pair>> result(shape[*axis]);
    const Index stride = elementCount(shape, *axis + 1);
    for (const Pair& pair : list) result[pair.at / stride % shape[*axis]].push_back(pair);
    return result;
}

std::vector<std::optional<std::size_t>> Pairs::channelAxes() const {
    std::vector<std::optional<std::size_t>> axes{std::nullopt};
    for (std::size_t axis = 0; shape.size() > 1 && axis < shape.size(); ++axis) {
        if (shape[axis] <= mostChannels) axes.emplace_back(axis);
    }
    std::ranges::stable_sort(axes, {}, [&](const auto& axis) { return axis ? shape[*axis] : 0; });
    return axes;
}

Tensor Pairs::operand(const std::vector<double>& numbers, std::optional<std::size_t> axis, DType type) const {
    if (!axis) return Tensor::scalar(type, numbers.front());
    Shape extents(shape.size() - *axis, 1);
    extents.front() = shape[*axis];
    return Tensor::ofNumbers(type, extents, numbers);
}

Reference asFloat(StepWriter& writer, const Reference& x, DType dtype) {
    return isFloat(dtype) && !isNarrowFloat(dtype) ? x : writer.apply("cast", x, {{"to", "float32"}});
}

Precision storedPrecision(const RelatedTensor& side) {
    Precision precision = side.precision;
    if (!isFloat(side.tensor.dtype())) return precision;
    // Doubles were often float32 on the way.
    const DTypeInfo& type = infoOf(isNarrowFloat(side.tensor.dtype()) ? side.tensor.dtype() : DType::Float32);
    precision.relative += std::ldexp(1, -type.fractionBits);
    precision.absolute += std::ldexp(1, 2 - (1 << (type.exponentBits - 1)) - type.fractionBits);
    return precision;
}

Target::Target(const RelatedTensor& source, const RelatedTensor& target, const std::stop_token& stop)
    : tensor(target.tensor.reshaped(squeezed(target.tensor.shape()))),
      sourcePrecision(storedPrecision(source)),
      precision(storedPrecision(target)) {
    chooseElements(source.tensor, stop);
    std::vector<double> distinct = sortedValues(tensor, chosen_);
    if (distinct.empty()) return;
    largest = std::max(-distinct.front(), distinct.back());
    precision.absolute += arithmeticError * largest;
    const std::size_t sampled = distinct.size();
    const auto areOne = [&](double a, double b) { return b - a <= arithmeticError * largest; };
    distinct.erase(std::unique(distinct.begin(), distinct.end(), areOne), distinct.end());
    levels_ = levelsAmong(distinct, precision.at(largest));

    const double resolution =
        std::ranges::all_of(distinct, [](double value) { return value == std::round(value); })
            ? 1
            : 2 * precision.at(largest);
    const double choices = 2 * distinct.size() <= sampled
                               ? static_cast<double>(distinct.size())
                               : (distinct.back() - distinct.front()) / resolution + 1;
    bitsEach_ = std::min(10.0, std::log2(choices));
}

/// An even choice would miss a mask's few marks, a few wrapped values and the extremes.
void Target::chooseElements(const Tensor& source, const std::stop_token& stop) {
    const Index size = tensor.size();
    std::mt19937_64 random(size);
    for (Index i = 0; i < std::min(size, evenlyChosen); ++i)
        chosen_.push_back(size <= evenlyChosen ? i : static_cast<Index>(random() % size));
    const double commonest = commonestOf(sortedValues(tensor, chosen_));

    Thinning uncommon, changed;
    std::pair<double, Index> lowest{INFINITY, 0}, highest{-INFINITY, 0};
    std::vector<double> values, sources;
    for (Index begin = 0; begin < size; begin += readAtOnce) {
        throwIfCancelled(stop);
        values.resize(std::min(readAtOnce, size - begin));
        readNumbers(tensor, begin, 1, values);
        sources = values;
        if (source.size() == size) readNumbers(source, begin, 1, sources);
        for (Index i = 0; i < std::ssize(values); ++i) {
            if (!std::isfinite(values[i])) continue;
            if (values[i] != commonest) uncommon.offer(begin + i);
            if (values[i] != sources[i]) changed.offer(begin + i);
            if (values[i] < lowest.first) lowest = {values[i], begin + i};
            if (values[i] > highest.first) highest = {values[i], begin + i};
        }
    }
    informative_ = uncommon.offered;
    if (size > evenlyChosen) {
        for (const auto& more : {uncommon.kept, changed.kept, std::vector{lowest.second, highest.second}})
            chosen_.insert(chosen_.end(), more.begin(), more.end());
    }
    for (std::size_t i = chosen_.size(); i > 1; --i) std::swap(chosen_[i - 1], chosen_[random() % i]);
}

Pairs Target::pairedWith(const Tensor& source, const Shape& shape,
                         const std::function<Index(Index)>& sourceAt, std::size_t most,
                         double extraSlack) const {
    Pairs pairs{{}, shape, source.dtype(), levels_};
    pairs.list.reserve(std::min(most, chosen_.size()));
    for (const Index at : chosen_) {
        if (pairs.list.size() == most) break;
        const Index from = sourceAt(at);
        if (from < 0) continue;
        const double given = source.number(from), wanted = tensor.number(at);
        // A fitted line does not pass through the middle of every rounding, so twice that is allowed.
        if (std::isfinite(given) && std::isfinite(wanted))
            pairs.list.push_back({given, wanted, 2 * sourcePrecision.at(given),
                                  2 * precision.at(wanted) + extraSlack * largest, at});
    }
    return pairs;
}

bool Target::rulesOutChance(int fitted) const {
    constexpr double bitsToChooseAKind = 14, bitsOfANumber = 10;
    return static_cast<double>(informative_) * bitsEach_ >= bitsToChooseAKind + bitsOfANumber * fitted;
}

} // namespace loupe::relations
