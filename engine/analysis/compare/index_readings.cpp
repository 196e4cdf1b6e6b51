#include "engine/analysis/compare/index_readings.h"

#include <algorithm>

#include "engine/io/text/cells.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

/// These numbers may name the kept boxes. Each way to read them adds the readings that fit.
struct IndexList {
    const Tensor& list;
    const Tensor& scores;
    const bool stepPads;
    std::vector<BoxReading>& readings;
    const std::vector<double> numbers = numbersOf(list);
    const bool allWhole = std::ranges::all_of(numbers, isWhole);
    /// Axes of extent 1 do not count.
    const std::size_t longAxes = squeezed(list.shape()).size();

    void add(const std::vector<Index>& places, bool isPlain) const {
        BoxReading& reading = readings.emplace_back(BoxReading{.isPlain = isPlain});
        for (const Index place : places) reading.boxes.push_back({place < scores.size() ? place : -1});
    }

    /// Reads a flag for each box, and returns whether the list can be nothing else.
    bool readAsMask() const {
        const bool isBool = list.dtype() == DType::Bool;
        const auto isFlag = [](double number) { return number == 0 || number == 1; };
        if (list.size() != scores.size() || !std::ranges::all_of(numbers, isFlag) ||
            (!isBool && list.size() <= 2))
            return false;
        std::vector<Index> places;
        for (Index i = 0; i < list.size(); ++i) {
            if (numbers[i] == 1) places.push_back(i);
        }
        if (!stepPads || isBool) add(places, false);
        // Ones and zeros may also be box 1, box 0 and padding.
        return !stepPads && (isBool || places.size() > 1 || numbers[0] == 0);
    }

    /// Reads ONNX's rows of batch, class and box, and returns whether the list can be nothing else.
    bool readAsRows() const {
        const bool batched = scores.rank() == 3;
        if (!allWhole || list.rank() < (batched ? 1 : 2) || list.shape().back() != 3) return false;
        const Shape extents = batched ? scores.shape() : Shape{1, maxElements, scores.size()};
        std::vector<Index> places;
        bool fits = true;
        for (auto row = numbers.begin(); row != numbers.end(); row += 3) {
            const Shape at(row, row + 3);
            if (at[2] < 0) continue;
            const bool inside =
                at[0] >= 0 && at[0] < extents[0] && at[1] >= 0 && at[1] < extents[1] && at[2] < extents[2];
            fits = fits && inside;
            places.push_back(!inside ? -1 : batched ? flatIndex(extents, at) : at[2]);
        }
        // One row of three is more likely three indices.
        const bool certain = batched || longAxes > 1;
        if (certain || (fits && numbers[1] == 0)) add(places, batched);
        return certain;
    }

    /// Reads indices, perhaps each beside its score, and perhaps padded with -1 or 0.
    void readAsList() const {
        const bool hasScores = list.rank() > 1 && list.shape().back() == 2 && (longAxes == 2 || !allWhole);
        if (longAxes > 1 && !hasScores && list.size() > 0) return;
        std::vector<Index> places;
        for (std::size_t i = 0; i < numbers.size(); i += hasScores ? 2 : 1) {
            if (!isWhole(numbers[i])) return;
            places.push_back(static_cast<Index>(numbers[i]));
        }
        const std::size_t given = places.size();
        while (!places.empty() && places.back() < 0) places.pop_back();
        const bool paddedOtherwise = places.size() < given;
        std::size_t zeros = 0;
        for (; !paddedOtherwise && !places.empty() && places.back() == 0; ++zeros) places.pop_back();
        // Of the zeros at the end, the first may be box 0 itself; a lone one is, unless the step pads.
        const bool mayBeBoxZero = zeros > 0 && std::ranges::count(places, 0) == 0;
        const std::size_t first = readings.size();
        if (!mayBeBoxZero || zeros > 1 || stepPads) add(places, zeros == 0 || stepPads);
        places.push_back(0);
        if (mayBeBoxZero) add(places, zeros == 1 || stepPads);
        for (BoxReading& reading : std::span(readings).subspan(first)) {
            if (hasScores && list.size() > 0) reading.labels = BoxLabels::inColumns(list, 0, 1);
        }
    }
};

} // namespace

std::vector<double> numbersOf(const Tensor& tensor) {
    std::vector<double> numbers(tensor.size());
    readNumbers(tensor, 0, 1, numbers);
    return numbers;
}

void addIndexReadings(std::vector<BoxReading>& readings, const Tensor& list, const Tensor& scores,
                      bool stepPads) {
    const IndexList indices{list, scores, stepPads, readings};
    if (!indices.readAsMask() && !indices.readAsRows()) indices.readAsList();
}

} // namespace loupe
