#include "engine/io/boxes/box_list.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/io/text/cells.h"
#include "engine/io/text/encoding.h"

namespace loupe::io {
namespace {

bool isInverted(const Box& corners) {
    return corners[2] < corners[0] || corners[3] < corners[1];
}

/// Settles list.boxFormat, or throws.
void chooseBoxFormat(BoxList& list, FileOptions& options) {
    const std::optional<std::string> name = options.word("box_format");
    const BoxFormat* given = name ? &boxFormatNamed(*name) : nullptr;
    std::vector<Reading> readings;
    if (list.certainty == Certainty::CornerOrCentre) {
        for (const BoxFormat* format : {&boxFormatNamed("xywh"), &boxFormatNamed("cxcywh")}) {
            Settings changes{{"box_format", std::string(format->name)}};
            if (list.images.size() > 1 && !options.has("image")) changes["image"] = list.images.option(0);
            readings.push_back(options.reading(format->label(), std::move(changes)));
        }
        if (given && given->kind != BoxFormat::Kind::Corners) {
            list.boxFormat =
                &boxFormatNamed(given->kind == BoxFormat::Kind::CentreAndSize ? "cxcywh" : "xywh");
        }
        // In pixels, x and y are nearly always the corner. Normalised, they are as often the centre.
        if (!given && (list.centreIsLikely || looksNormalised(list.boxes))) {
            throw AmbiguousFile(
                "x and y may be the corner or the centre; set the option \"box_format\" to xywh or cxcywh",
                std::move(readings));
        }
        if (!given) list.notes.emplace_back("x and y taken as the top left corner");
    } else if (list.certainty != Certainty::Stated) {
        readings = boxFormatReadings(list, options);
        if (given) list.boxFormat = given;
        // Sizes read as corners give inverted boxes, so an inverted box casts doubt on a customary format.
        const bool doubtful = list.certainty == Certainty::Unknown ||
                              (list.boxFormat->kind == BoxFormat::Kind::Corners &&
                               std::ranges::any_of(list.boxes, [](const Box& box) {
                                   return isInverted(box) && std::isfinite(box[0] + box[1]);
                               }));
        if (!given && doubtful && !list.boxes.empty()) {
            throw AmbiguousFile(
                "nothing says what the four numbers of a box are; set the option \"box_format\" to xyxy "
                "(corners), xywh (corner and size), cxcywh (centre and size) or yxyx (y first)",
                std::move(readings));
        }
    }
    // Beside named columns, the option may repeat their meaning or their order, and nothing else.
    if (given && given != list.boxFormat &&
        (given->kind != list.boxFormat->kind || given->order != list.columnOrder)) {
        fail("\"box_format\" is {}, but the file names its numbers as {}", given->name,
             list.boxFormat->columns);
    }
    for (Reading& reading : readings) {
        if (settingText(reading.options.at("box_format")) == list.boxFormat->name) continue;
        list.alternatives.push_back(std::move(reading));
    }
}

std::vector<std::size_t> chooseBoxes(BoxList& list, FileOptions& options) {
    std::optional<std::uint32_t> image;
    if (list.images.size() > 0) {
        image = list.images.choose(options);
        const std::string which = image ? list.images.label(*image) : "a frame with no boxes";
        list.notes.insert(list.notes.begin(),
                          list.images.size() == 1
                              ? which
                              : fmt::format("{}, of {}", which, grouped(Index(list.images.size()))));
    } else if (list.boxes.empty()) {
        options.word("image"); // This marks the option as used: a file with no boxes has none for any image.
    }
    std::vector<std::size_t> chosen;
    for (std::size_t i = 0; i < list.boxes.size(); ++i) {
        if (list.imageOf.empty() || list.imageOf[i] == image) chosen.push_back(i);
    }
    return chosen;
}

/// "A" and "a" may be two classes on purpose, so they stay apart, and the user is told.
void noteSimilarNames(BoxList& list) {
    std::map<std::string, std::string_view> byLetters;
    for (const auto& [number, name] : list.classes.names()) {
        const std::string_view letters = std::string_view(name).substr(0, name.find_last_not_of('.') + 1);
        const std::string_view earlier = byLetters.try_emplace(lowered(letters), name).first->second;
        if (earlier == name) continue;
        list.notes.push_back(fmt::format("{} and {} are separate classes", excerpt(earlier), excerpt(name)));
        return;
    }
}

} // namespace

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

LoadedFile finishBoxes(BoxList list, Source& source) {
    requireBoxCount(list.boxes.size());
    FileOptions& options = source.options;
    options.useIfEquals("format", "boxes");
    chooseBoxFormat(list, options);
    const std::vector<std::size_t> chosen = chooseBoxes(list, options);

    const bool fractions = looksNormalised(list.boxes);
    const bool normalised = options.flag("normalised").value_or(list.normalised.value_or(fractions));
    const auto size = options.size();
    const std::array<double, 2> scale = normalised && size ? *size : std::array{1.0, 1.0};
    if (fractions && !list.normalised) {
        list.alternatives.push_back(
            options.reading(normalised ? "In pixels" : "Normalised", {{"normalised", !normalised}}));
    }

    const Index count = std::ssize(chosen);
    const Buffer boxes = allocateFor(DType::Float32, {count, 4});
    const Buffer scores = allocateFor(DType::Float32, {count});
    const Buffer classes = allocateFor(DType::Int64, {count});
    Index inverted = 0;
    for (Index i = 0; i < count; ++i) {
        const std::size_t from = chosen[i];
        const Box corners = list.boxFormat->corners(list.boxes[from]);
        inverted += isInverted(corners);
        for (int k = 0; k < 4; ++k)
            boxes.as<float>()[4 * i + k] = static_cast<float>(corners[k] * scale[k % 2]);
        scores.as<float>()[i] = list.scores.empty() ? 1 : static_cast<float>(list.scores[from]);
        classes.as<std::int64_t>()[i] = list.classes.size() == 0 ? 0 : list.classes[from];
    }

    std::string units = normalised ? "normalised" : "pixels";
    if (size)
        units += normalised ? fmt::format(", scaled to {}×{}", scale[0], scale[1])
                            : " already, so \"size\" is not applied";
    list.notes.insert(list.notes.begin(), fmt::format("{}, {}", list.boxFormat->columns, units));
    if (inverted > 0)
        list.notes.push_back(counted(inverted, "box has", "boxes have") + " x2 < x1 or y2 < y1");
    noteSimilarNames(list);
    if (list.scores.empty() && count > 0) list.notes.emplace_back("no scores, so all are 1");
    return {.kind = FileKind::Boxes,
            .format = std::move(list.format),
            .tensor = Tensor(DType::Float32, {count, 4}, boxes),
            .scores = Tensor(DType::Float32, {count}, scores),
            .classes = Tensor(DType::Int64, {count}, classes),
            .hasScores = !list.scores.empty(),
            .hasClasses = list.classes.size() > 0,
            .classNames = list.classes.names(),
            .normalised = normalised && !size,
            .notes = std::move(list.notes),
            .alternatives = std::move(list.alternatives)};
}

} // namespace loupe::io
