#include "engine/io/boxes/box_list.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/io/text/cells.h"
#include "engine/io/text/encoding.h"

namespace loupe::io {

bool isInverted(const Box& corners) {
    return corners[2] < corners[0] || corners[3] < corners[1];
}

void requireBoxCount(std::size_t count) {
    if (count > mostBoxes)
        fail("{} boxes are over the limit of {}", grouped(Index(count)), grouped(mostBoxes));
}

void ClassList::add(std::int64_t number) {
    hasNumbers_ = true;
    if (byName_.empty() && !allNames) return numbers_.push_back(number);
    addName(std::to_string(number));
}

void ClassList::add(std::string_view text) {
    if (const auto number = integerIn(text)) return add(*number);
    if (byName_.empty()) {
        // The numbers so far were names after all.
        names_.clear();
        for (const std::int64_t number : std::exchange(numbers_, {})) addName(std::to_string(number));
    }
    addName(text);
}

void ClassList::addName(std::string_view name) {
    auto found = byName_.find(name);
    if (found == byName_.end()) {
        const auto [canonical, added] = byName_.try_emplace(canonicalName(name), nameCount_);
        if (added) names_[nameCount_++] = canonical->first;
        found = byName_.try_emplace(std::string(name), canonical->second).first;
    }
    numbers_.push_back(found->second);
}

void ClassList::nameLast(std::string_view name) {
    if (!name.empty()) setName(numbers_.back(), name);
}

void ClassList::setName(std::int64_t number, std::string_view name) {
    if (!names_.contains(number)) names_[number] = canonicalName(trimmed(name));
}

void refuseMixedClasses(const std::string& place, std::string_view text, const FileOptions& options) {
    throw AmbiguousFile(fmt::format("{}: got {}, so the classes are partly numbers and partly words; correct "
                                    "that, or set the option \"class_names\" to true if all are names",
                                    place, excerpt(text)),
                        {options.reading("Every class is a name", {{"class_names", true}})});
}

bool wantsBoxes(const FileOptions& options) {
    return options.is("format", "boxes") || options.has("box_format") || options.has("columns") ||
           options.has("size") || options.has("normalised");
}

bool looksNormalised(const std::vector<Box>& boxes) {
    // A detector's raw boxes reach a little past the edges.
    const auto inRange = [](double value) {
        return !std::isfinite(value) || (value >= -0.5 && value <= 1.5);
    };
    return !boxes.empty() &&
           std::ranges::all_of(boxes, [&](const Box& box) { return std::ranges::all_of(box, inRange); });
}

std::vector<Reading> boxFormatReadings(const BoxList& list, const FileOptions& options, Settings changes) {
    if (list.images.size() > 1 && !options.has("image")) changes["image"] = list.images.option(0);
    const bool normalised = looksNormalised(list.boxes);
    std::vector<std::pair<int, Reading>> ranked;
    for (const BoxFormat& format : std::span(boxFormats).first(commonBoxFormats)) {
        const bool inverted =
            std::ranges::any_of(list.boxes, [&](const Box& box) { return isInverted(format.corners(box)); });
        changes["box_format"] = std::string(format.name);
        // Numbers seldom make valid corners by chance, so such a reading ranks first.
        const int rank = inverted ? 2 : format.kind == BoxFormat::Kind::Corners ? 0 : 1;
        ranked.emplace_back(rank, options.reading(format.label() + (normalised ? ", normalised" : "") +
                                                      (inverted ? " (makes inverted boxes)" : ""),
                                                  changes));
    }
    std::ranges::stable_sort(ranked, {}, &std::pair<int, Reading>::first);
    std::vector<Reading> readings;
    for (auto& entry : ranked) readings.push_back(std::move(entry.second));
    return readings;
}

} // namespace loupe::io
