#include "engine/io/boxes/parsed_boxes.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

bool isAnyTurned(const BoxList& list) {
    return std::ranges::any_of(list.angles, [](double angle) { return angle != 0; });
}

/// Brings the angles to degrees clockwise, and says what was assumed.
void settleAngles(BoxList& list, FileOptions& options) {
    if (!isAnyTurned(list) && !options.is("box_format", "cxcywha")) list.angles.clear();
    const std::optional<std::string> given =
        list.angleUnit.empty() || options.has("angle_unit") ? options.word("angle_unit") : list.angleUnit;
    const bool isAnticlockwise = options.word("angle_direction") == "anticlockwise";
    if (list.angles.empty()) return;
    const bool fitRadians =
        std::ranges::none_of(list.angles, [](double angle) { return std::fabs(angle) > 6.3; }) &&
        !std::ranges::all_of(list.angles, isWhole);
    const bool areRadians = given ? given == "radians" : fitRadians;
    list.notes.push_back(fmt::format("angles {} {} {}", given ? "in" : "taken as",
                                     areRadians ? "radians" : "degrees",
                                     isAnticlockwise ? "anticlockwise" : "clockwise"));
    if (!given)
        list.alternatives.push_back(options.reading(areRadians ? "Angles in degrees" : "Angles in radians",
                                                    {{"angle_unit", areRadians ? "degrees" : "radians"}}));
    if (!isAnticlockwise)
        list.alternatives.push_back(
            options.reading("Angles anticlockwise", {{"angle_direction", "anticlockwise"}}));
    for (double& angle : list.angles)
        angle *= (areRadians ? 180 / std::numbers::pi : 1) * (isAnticlockwise ? -1 : 1);
}

/// Gives turned boxes their outlines, and the bounds of those in place of their corners.
void addTurned(LoadedFile& file, const BoxList& list, std::span<const std::uint32_t> chosen,
               std::array<double, 2> scale) {
    std::vector<double> bounds, rows;
    for (const std::uint32_t box : chosen) {
        TurnedBox turned;
        if (list.outlines.empty()) {
            const auto [x1, y1, x2, y2] = list.boxFormat->corners(list.boxes[box]);
            turned = {(x1 + x2) / 2 * scale[0], (y1 + y2) / 2 * scale[1], (x2 - x1) * scale[0],
                      (y2 - y1) * scale[1], list.angles[box]};
            file.outlines.push_back(turned.outline());
        } else {
            Outline& outline = file.outlines.emplace_back(list.outlines[box]);
            for (std::size_t k = 0; k < outline.size(); ++k) outline[k] *= scale[k % 2];
            turned = TurnedBox::along(outline);
        }
        std::ranges::copy(boundsOf(file.outlines.back()), std::back_inserter(bounds));
        std::ranges::copy(turned.numbers(), std::back_inserter(rows));
    }
    file.tensor = Tensor::ofNumbers(DType::Float32, {std::ssize(chosen), 4}, bounds);
    if (!file.normalised) file.turned = Tensor::ofNumbers(DType::Float32, {std::ssize(chosen), 5}, rows);
    file.notes.emplace_back(
        file.normalised ? "turned; with the option \"size\", .turned has them for NMS"
                        : "turned, so .boxes has the upright box around each, and .turned the box itself");
}

/// Settles list.boxFormat, or throws.
void chooseBoxFormat(BoxList& list, FileOptions& options) {
    const std::optional<std::string> name = options.word("box_format");
    const BoxFormat* given = name ? &boxFormatNamed(*name) : nullptr;
    if (given && given->name == "cxcywha") {
        if (list.angles.size() != list.boxes.size())
            fail(
                "\"box_format\" is cxcywha, but no column is an angle; set the option \"columns\", such as "
                "cx,cy,w,h,angle,score");
        given = &boxFormatNamed("cxcywh");
    }
    list.centreIsLikely |= isAnyTurned(list);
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

/// "A" and "a" may be two classes on purpose, so they stay apart, and the user is told.
std::optional<std::string> noteOnSimilarNames(const BoxList& list) {
    std::map<std::string, std::string_view> byLetters;
    for (const auto& [number, name] : list.classes.names()) {
        const std::string_view letters = std::string_view(name).substr(0, name.find_last_not_of('.') + 1);
        const std::string_view earlier = byLetters.try_emplace(lowered(letters), name).first->second;
        if (earlier == name) continue;
        return fmt::format("{} and {} are separate classes", excerpt(earlier), excerpt(name));
    }
    return std::nullopt;
}

} // namespace

ParsedBoxes::ParsedBoxes(BoxList list, FileOptions& options) : list_(std::move(list)) {
    requireBoxCount(list_.boxes.size());
    options.useIfEquals("format", "boxes");
    chooseBoxFormat(list_, options);
    settleAngles(list_, options);

    const bool fractions = looksNormalised(list_.boxes);
    normalised_ = options.flag("normalised").value_or(list_.normalised.value_or(fractions));
    if (fractions && !list_.normalised) {
        list_.alternatives.push_back(
            options.reading(normalised_ ? "In pixels" : "Normalised", {{"normalised", !normalised_}}));
    }
    similarNamesNote_ = noteOnSimilarNames(list_);

    byImage_.resize(list_.imageOf.empty() ? 1 : list_.images.size());
    for (std::uint32_t box = 0; box < list_.boxes.size(); ++box)
        byImage_[list_.imageOf.empty() ? 0 : list_.imageOf[box]].push_back(box);
}

std::span<const std::uint32_t> ParsedBoxes::boxesOfImage(FileOptions& options, Words& notes) const {
    const ImageList& images = list_.images;
    if (images.size() == 0) {
        // This marks the option as used: a file with no boxes has none for any image.
        if (list_.boxes.empty()) options.word("image");
        return byImage_[0];
    }
    const std::optional<std::uint32_t> image = images.choose(options);
    const std::string which = image ? images.label(*image) : "a frame with no boxes";
    notes.insert(notes.begin(),
                 images.size() == 1 ? which : fmt::format("{}, of {}", which, grouped(Index(images.size()))));
    if (list_.imageOf.empty()) return byImage_[0];
    return image ? byImage_[*image] : std::span<const std::uint32_t>();
}

LoadedFile ParsedBoxes::pick(FileOptions& options) const {
    Words notes = list_.notes;
    const std::span<const std::uint32_t> chosen = boxesOfImage(options, notes);
    const auto size = options.size();
    const std::array<double, 2> scale = normalised_ && size ? *size : std::array{1.0, 1.0};

    const Index count = std::ssize(chosen);
    const Buffer boxes = allocateFor(DType::Float32, {count, 4});
    const Buffer scores = allocateFor(DType::Float32, {count});
    const Buffer classes = allocateFor(DType::Int64, {count});
    Index inverted = 0;
    for (Index i = 0; i < count; ++i) {
        const std::size_t from = chosen[i];
        const Box corners = list_.boxFormat->corners(list_.boxes[from]);
        inverted += isInverted(corners);
        for (int k = 0; k < 4; ++k)
            boxes.as<float>()[4 * i + k] = static_cast<float>(corners[k] * scale[k % 2]);
        scores.as<float>()[i] = list_.scores.empty() ? 1 : static_cast<float>(list_.scores[from]);
        classes.as<std::int64_t>()[i] = list_.classes.size() == 0 ? 0 : list_.classes[from];
    }

    std::string units = normalised_ ? "normalised" : "pixels";
    if (size)
        units += normalised_ ? fmt::format(", scaled to {}×{}", scale[0], scale[1])
                             : " already, so \"size\" is not applied";
    notes.insert(notes.begin(),
                 fmt::format("{}{}, {}", list_.outlines.empty() ? list_.boxFormat->columns : "four corners",
                             list_.angles.empty() ? "" : " angle", units));
    if (inverted > 0) notes.push_back(counted(inverted, "box has", "boxes have") + " x2 < x1 or y2 < y1");
    const auto isCrowd = [&](std::uint32_t box) {
        return box < list_.annotations.size() && list_.annotations[box].isCrowd;
    };
    if (const Index crowds = std::ranges::count_if(chosen, isCrowd); crowds > 0)
        notes.push_back(counted(crowds, "box is a crowd", "boxes are crowds") +
                        " (iscrowd), which only scoring treats apart");
    if (similarNamesNote_) notes.push_back(*similarNamesNote_);
    if (list_.scores.empty() && count > 0) notes.emplace_back("no scores, so all are 1");
    LoadedFile file{.kind = FileKind::Boxes,
                    .format = list_.format,
                    .tensor = Tensor(DType::Float32, {count, 4}, boxes),
                    .scores = Tensor(DType::Float32, {count}, scores),
                    .classes = Tensor(DType::Int64, {count}, classes),
                    .hasScores = !list_.scores.empty(),
                    .hasClasses = list_.classes.size() > 0,
                    .classNames = list_.classes.names(),
                    .normalised = normalised_ && !size,
                    .notes = std::move(notes),
                    .alternatives = list_.alternatives};
    if (!list_.angles.empty() || !list_.outlines.empty()) addTurned(file, list_, chosen, scale);
    return file;
}

LoadedFile finishBoxes(BoxList list, Source& source) {
    source.parsedBoxes = std::make_shared<const ParsedBoxes>(std::move(list), source.options);
    if (source.wantsEveryImage) return {.kind = FileKind::Boxes, .format = source.parsedBoxes->list().format};
    return source.parsedBoxes->pick(source.options);
}

} // namespace loupe::io
