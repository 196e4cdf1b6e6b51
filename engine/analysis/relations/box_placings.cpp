#include "engine/analysis/relations/box_placings.h"

#include <algorithm>
#include <cmath>

namespace loupe::relations {
namespace {

std::string formatWords(const std::string& format) {
    return format == "xyxy"   ? "x1 y1 x2 y2"
           : format == "yxyx" ? "y1 x1 y2 x2"
           : format == "xywh" ? "x y width height"
                              : "centre and size";
}

std::vector<Placing> formatPlacings(double slack) {
    std::vector<Placing> placings{{{}, std::identity{}, slack}};
    for (const std::string read : usualBoxFormats) {
        for (const std::string written : usualBoxFormats) {
            // Swapping x and y is its own inverse, so it is listed once.
            if (written == read || (written == "xyxy" && read == "yxyx")) continue;
            const Relation relation{
                "box-format",
                fmt::format("written as {} and read as {}", formatWords(written), formatWords(read)),
                "One side takes the four numbers in another format than they were written in.",
                {{"written", written}, {"read", read}}};
            placings.push_back({{relation},
                                [=](const Corners& box) { return cornersOf(writtenAs(box, written), read); },
                                2 * slack});
        }
    }
    return placings;
}

std::string lineText(const char* axis, const Line& line) {
    std::string text = line.scale == 1 ? axis : fmt::format("{} × {}", axis, numbersText({line.scale}));
    if (line.offset != 0)
        text += fmt::format(" {} {}", line.offset < 0 ? "−" : "+", numbersText({std::abs(line.offset)}));
    return text;
}

const char* linesCause(const Line& x, const Line& y) {
    const bool moves = x.offset != 0 || y.offset != 0, isEven = std::abs(x.scale / y.scale - 1) < 0.005;
    const auto isVast = [](const Line& line) { return std::abs(std::log10(std::abs(line.scale))) > 1.7; };
    if (x.scale < 0 || y.scale < 0)
        return "One side counts from the opposite edge, or its picture was mirrored.";
    if (isVast(x) && isVast(y)) return "One side is in fractions of the picture, and the other in pixels.";
    if (x.scale == 1 && y.scale == 1)
        return "One side does not subtract a letterbox's padding, or subtracts another.";
    if (isEven && moves)
        return "One side's boxes are still in the letterboxed picture: neither its scale nor its padding was "
               "undone.";
    if (isEven) return "One side's boxes were not scaled back to the photo, or were scaled by another size.";
    return moves
               ? "A letterbox was undone as if the photo had been stretched, or the other way round."
               : "One side's boxes are still in the stretched picture, or its width and height were swapped.";
}

} // namespace

void ClippedEdges::add(const Corners& box) {
    for (std::size_t i = 0; i < box.size(); ++i) highest_[i % 2] = std::max(highest_[i % 2], box[i]);
}

std::optional<std::array<Line, 2>> linesThrough(const CornerPairs& pairs, double ourSlack,
                                                double theirSlack) {
    ClippedEdges ours, theirs;
    for (const auto& [our, their] : pairs) {
        ours.add(our);
        theirs.add(their);
    }
    std::array<Line, 2> lines;
    Index spare = 0;
    for (const std::size_t axis : {0, 1}) {
        std::vector<Pair> all, inside;
        for (const auto& [our, their] : pairs) {
            for (const std::size_t i : {axis, axis + 2}) {
                if (!std::isfinite(our[i] + their[i])) continue;
                all.push_back({our[i], their[i], ourSlack, theirSlack, 0});
                if (!ours.isLow(our[i]) && !ours.isHigh(our[i], i) && !theirs.isLow(their[i]) &&
                    !theirs.isHigh(their[i], i))
                    inside.push_back(all.back());
            }
        }
        std::optional<Line> line = all.empty() ? std::nullopt : lineThrough(all);
        const Index used = std::ssize(line ? all : inside);
        if (!line && inside.size() >= 2) line = lineThrough(inside);
        if (!line) return std::nullopt;
        lines[axis] = *line;
        spare += used - (line->scale != 1 ? 1 : 0) - (line->offset != 0 ? 1 : 0);
    }
    if (lines[0].scale == lines[1].scale && lines[0].scale != 1) ++spare;
    return spare >= 3 ? std::optional(lines) : std::nullopt;
}

Relation linesRelation(const std::array<Line, 2>& lines) {
    const auto& [x, y] = lines;
    return {"affine",
            x == Line{} || y == Line{} ? "at " + (x == Line{} ? lineText("y", y) : lineText("x", x))
                                       : fmt::format("at {} and {}", lineText("x", x), lineText("y", y)),
            linesCause(x, y),
            {{"scale", std::vector{x.scale, y.scale}}, {"offset", std::vector{x.offset, y.offset}}}};
}

std::vector<Placing> placingsFor(const std::vector<CornerPairs>& pairings, double ourSlack,
                                 double theirSlack) {
    const std::vector<Placing> formats = formatPlacings(ourSlack);
    std::vector<Placing> placings = formats;
    for (const Placing& format : formats) {
        for (const CornerPairs& pairing : pairings) {
            CornerPairs pairs;
            for (const auto& [our, their] : pairing) pairs.emplace_back(format.apply(our), their);
            const auto lines = linesThrough(pairs, format.slack, theirSlack);
            if (!lines || *lines == std::array<Line, 2>{}) continue;
            Placing& placing = placings.emplace_back(format);
            placing.links.push_back(linesRelation(*lines));
            placing.slack *= std::max(std::abs((*lines)[0].scale), std::abs((*lines)[1].scale));
            placing.apply = [first = format.apply, lines = *lines](const Corners& given) {
                Corners box = first(given);
                for (std::size_t i = 0; i < box.size(); ++i)
                    box[i] = box[i] * lines[i % 2].scale + lines[i % 2].offset;
                return box;
            };
        }
    }
    return placings;
}

} // namespace loupe::relations
