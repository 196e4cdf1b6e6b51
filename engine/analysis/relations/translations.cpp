#include "engine/analysis/relations/translations.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "engine/tensor/statistics.h"
#include "kernels/error.h"

namespace loupe::relations {
namespace {

constexpr Index longestRun = 12, shortestRun = 5, mostSearched = Index{1} << 25;
constexpr std::size_t mostRecurrences = 4;

/// This is a stretch of the target along one axis, with its values brought to between 0 and 1.
struct Run {
    Shape start;
    std::size_t axis = 0;
    std::vector<float> values;
    std::size_t lowest = 0, highest = 0;
};

/// A smooth stretch would recur everywhere under some scale, so this takes the roughest of many.
std::optional<Run> roughestRun(const Tensor& target, const Content& content) {
    Run run{.axis = static_cast<std::size_t>(std::ranges::max_element(content.extents) -
                                             content.extents.begin())};
    const Index length = std::min(longestRun, content.extents[run.axis] * 2 / 3);
    if (length < shortestRun) return std::nullopt;
    std::mt19937_64 random(target.size());
    std::vector<double> values(length);
    double roughest = 0;
    for (int attempt = 0; attempt < 512; ++attempt) {
        Shape start = content.first;
        for (std::size_t axis = 0; axis < start.size(); ++axis) {
            // Edges may have been filled in, so they are avoided.
            const Index room = content.extents[axis] - (axis == run.axis ? length - 1 : 0), margin = room / 4;
            start[axis] += margin + static_cast<Index>(random() % (room - 2 * margin));
        }
        readNumbers(target, flatIndex(target.shape(), start), elementCount(target.shape(), run.axis + 1),
                    values);
        double roughness = 0;
        for (Index i = 2; i < length; ++i)
            roughness += std::sqrt(std::abs(values[i] - 2 * values[i - 1] + values[i - 2]));
        if (!std::isfinite(roughness) || roughness <= roughest) continue;
        roughest = roughness;
        run.start = start;
        const auto [low, high] = std::ranges::minmax_element(values);
        run.lowest = low - values.begin();
        run.highest = high - values.begin();
        run.values.clear();
        for (const double value : values)
            run.values.push_back(static_cast<float>((value - *low) / (*high - *low)));
    }
    return roughest > 0 ? std::optional(run) : std::nullopt;
}

/// Returns the flat indices from which the source holds the run, with elements `stride` apart, the best
/// first.
std::vector<Index> recurrencesOf(const Run& run, const std::vector<float>& source, Index stride) {
    constexpr float allowed = 0.03F;
    const Index reach = stride * (std::ssize(run.values) - 1);
    std::set<std::pair<float, Index>> best;
    for (Index first = std::max<Index>(0, -reach); first < std::ssize(source) - std::max<Index>(0, reach);
         ++first) {
        const auto at = [&](std::size_t i) { return source[first + static_cast<Index>(i) * stride]; };
        const float low = at(run.lowest), range = at(run.highest) - low;
        float error = 0;
        for (std::size_t i = 0; i < run.values.size() && error < allowed * std::abs(range); ++i)
            error = std::max(error, std::abs(at(i) - low - run.values[i] * range));
        if (!(error < allowed * std::abs(range))) continue;
        best.emplace(error / std::abs(range), first);
        if (best.size() > mostRecurrences) best.erase(std::prev(best.end()));
    }
    std::vector<Index> places;
    for (const auto& [error, first] : best) places.push_back(first);
    return places;
}

std::vector<float> floatsOf(const Tensor& tensor) {
    std::vector<float> floats(tensor.size());
    std::vector<double> chunk;
    for (Index begin = 0; begin < tensor.size(); begin += std::ssize(chunk)) {
        chunk.resize(std::min<Index>(4096, tensor.size() - begin));
        readNumbers(tensor, begin, 1, chunk);
        std::ranges::copy(chunk, floats.begin() + begin);
    }
    return floats;
}

Shape offsetThatAligns(const Run& run, Index recurrence, const Layout& layout, const Shape& target) {
    Shape place = indexOf(layout.source, recurrence), offset;
    for (const std::size_t axis : layout.reversed) place[axis] = layout.source[axis] - 1 - place[axis];
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        // A grey patch recurs in every channel.
        const bool holdsColours =
            target[axis] <= mostColours && layout.source[layout.order[axis]] <= mostColours;
        offset.push_back(holdsColours ? 0 : run.start[axis] - place[layout.order[axis]]);
    }
    return offset;
}

bool sharesEnough(const Shape& source, const Shape& offset, const Shape& target) {
    Index shared = 1;
    for (std::size_t axis = 0; axis < target.size(); ++axis)
        shared *= std::max<Index>(
            0, std::min(target[axis], source[axis] + offset[axis]) - std::max<Index>(0, offset[axis]));
    return 2 * shared >= std::min(elementCount(source), elementCount(target)) &&
           (source != target || shared < elementCount(target));
}

std::string shiftPhrase(const Shape& offset, const Shape& shape) {
    const std::optional<std::size_t> rows = rowAxisOf(shape);
    Words moves;
    for (std::size_t axis = 0; axis < offset.size(); ++axis) {
        const Index by = offset[axis];
        if (by == 0) continue;
        moves.push_back(rows == axis ? fmt::format("{} by {}", by > 0 ? "down" : "up", std::abs(by))
                        : rows && *rows + 1 == axis
                            ? fmt::format("{} by {}", by > 0 ? "right" : "left", std::abs(by))
                            : fmt::format("by {} along axis {}", by, Index(axis) - std::ssize(shape)));
    }
    return "moved " + listed(moves, "and");
}

Reference rolled(StepWriter& writer, Reference x, const Shape& source, const Shape& offset,
                 const Shape& target) {
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (offset[axis] == 0 && source[axis] == target[axis]) continue;
        std::vector<double> places;
        for (Index i = 0; i < target[axis]; ++i)
            places.push_back(
                static_cast<double>(((i - offset[axis]) % source[axis] + source[axis]) % source[axis]));
        x = writer.add(
            "gather",
            {{"x", x},
             {"y", writer.literal("places", Tensor::ofNumbers(DType::Int64, {target[axis]}, places))}},
            {{"axis", static_cast<Index>(axis)}});
    }
    return x;
}

} // namespace

Content contentOf(const Tensor& picture) {
    const Shape& shape = picture.shape();
    Content content{Shape(shape.size()), shape};
    const std::optional<std::size_t> rows = rowAxisOf(shape);
    if (!rows) return content;
    const Shape strides = stridesOf(shape);
    for (const std::size_t axis : {*rows, *rows + 1}) {
        const std::size_t along = axis == *rows ? axis + 1 : *rows;
        std::vector<double> line(shape[along]);
        const auto isBorder = [&](Index place, Index edge) {
            readNumbers(picture, place * strides[axis], strides[along], line);
            return std::ranges::count(line, picture.number(edge * strides[axis])) == std::ssize(line);
        };
        Index first = 0, last = shape[axis] - 1;
        while (first < last && isBorder(first, 0)) ++first;
        while (first < last && isBorder(last, shape[axis] - 1)) --last;
        content.first[axis] = first;
        content.extents[axis] = last - first + 1;
    }
    return content;
}

std::vector<Translation> translationsBetween(const Tensor& source, const Tensor& target,
                                             const Content& content, bool searches,
                                             const std::stop_token& stop) {
    const Shape& frame = target.shape();
    const std::vector<Layout> layouts = layoutsBeforeMoving(source.shape(), frame);
    const std::optional<Run> run = searches && !layouts.empty() && source.size() <= mostSearched
                                       ? roughestRun(target, content)
                                       : std::nullopt;
    const std::vector<float> floats = run ? floatsOf(source) : std::vector<float>{};
    std::map<Index, std::vector<Index>> recurrencesByStride;

    std::vector<Translation> translations;
    for (const Layout& layout : layouts) {
        throwIfCancelled(stop);
        const Shape shape = layout.transposed();
        Shape middle, upperMiddle, end;
        for (std::size_t axis = 0; axis < frame.size(); ++axis) {
            end.push_back(frame[axis] - shape[axis]);
            middle.push_back(end.back() / 2);
            upperMiddle.push_back(end.back() - middle.back());
        }
        std::set<Shape> offsets{Shape(frame.size()), content.first, middle, upperMiddle, end};
        if (run) {
            const auto axis = static_cast<std::size_t>(layout.order[run->axis]);
            const Index stride = elementCount(layout.source, axis + 1) *
                                 (std::ranges::count(layout.reversed, axis) > 0 ? -1 : 1);
            if (!recurrencesByStride.contains(stride))
                recurrencesByStride[stride] = recurrencesOf(*run, floats, stride);
            for (const Index recurrence : recurrencesByStride[stride])
                offsets.insert(offsetThatAligns(*run, recurrence, layout, frame));
        }
        for (const Shape& offset : offsets) {
            if (sharesEnough(shape, offset, frame)) translations.push_back({layout, offset});
        }
    }
    return translations;
}

std::optional<Index> uncoveredElement(const Translation& translation, const Shape& target) {
    const Shape source = translation.layout.transposed();
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (translation.offset[axis] > 0) return 0;
        if (source[axis] + translation.offset[axis] < target[axis])
            return (target[axis] - 1) * elementCount(target, axis + 1);
    }
    return std::nullopt;
}

Relation translationRelation(const Translation& translation, const Shape& target, const std::string& border,
                             double fill) {
    const Shape source = translation.layout.transposed(), &offset = translation.offset;
    Shape begin, end, before, after;
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        begin.push_back(std::max<Index>(0, -offset[axis]));
        end.push_back(std::min(source[axis], target[axis] - offset[axis]));
        before.push_back(std::max<Index>(0, offset[axis]));
        after.push_back(target[axis] - before.back() - (end.back() - begin.back()));
    }
    const bool pads = uncoveredElement(translation, target).has_value();
    const bool crops = end != source || begin != Shape(begin.size());
    const std::string filling = border == "constant" ? numbersText({fill})
                                : border == "edge"   ? "its edge"
                                : border == "wrap"   ? "its other side"
                                                     : "its reflection";
    Relation relation{
        .numbers = {{"offset", asNumbers(offset)}}, .fitted = pads ? 2 : 1, .keepsShape = false};
    if (pads) relation.numbers["fill"] = border == "constant" ? Setting(fill) : Setting(border);
    if (source == target) {
        relation.kind = "shifted";
        relation.phrase = fmt::format("{}, and filled with {}", shiftPhrase(offset, target), filling);
        relation.because = "One side pads in another place, or starts a crop or a window elsewhere.";
    } else {
        relation.kind = "padded";
        relation.phrase =
            pads ? fmt::format("padded with {} to {}, starting at [{}]", filling, shapeText(target),
                               fmt::join(offset, ", "))
                 : fmt::format("cropped to {} from [{}]", shapeText(target), fmt::join(begin, ", "));
        relation.because =
            pads ? "One side adds a border, as a letterbox does; its boxes must then have the border "
                   "subtracted."
                 : "One side holds only a part: a centre crop, or a border or a channel that was cut off.";
    }
    relation.write = [=](StepWriter& writer, Reference x) {
        if (pads && border == "wrap") return rolled(writer, x, source, offset, target);
        if (crops) x = writer.apply("slice", x, {{"begin", asNumbers(begin)}, {"end", asNumbers(end)}});
        if (!pads) return x;
        return writer.apply(
            "pad", x,
            {{"before", asNumbers(before)}, {"after", asNumbers(after)}, {"mode", border}, {"value", fill}});
    };
    return relation;
}

} // namespace loupe::relations
