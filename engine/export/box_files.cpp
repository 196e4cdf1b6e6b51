#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/dataset/class_lists.h"
#include "engine/export/box_table.h"
#include "engine/io/boxes/image_list.h"
#include "engine/io/json.h"
#include "engine/io/text/cells.h"
#include "engine/io/text/csv_cell.h"

namespace loupe {
namespace {

bool readsAs(double read, double wanted) {
    return static_cast<float>(read) == static_cast<float>(wanted);
}

double valueOf(const std::string& text) {
    return numberInText(text).value();
}

/// Returns a float32 in the fewest digits that read back the same.
std::string numberText(double value) {
    if (std::isnan(value)) return "nan";
    std::string text = fmt::format("{}", static_cast<float>(value));
    return static_cast<float>(value) == value && readsAs(valueOf(text), value) ? text
                                                                               : fmt::format("{}", value);
}

std::string numberJson(double value) {
    return std::isfinite(value) ? numberText(value) : '"' + numberText(value) + '"';
}

/// Returns two numbers in the fewest digits from which `suffices` gets the corners back.
template <class Test>
std::array<std::string, 2> shortestPair(double first, double second, Test suffices) {
    for (int digits = 6;; ++digits) {
        std::array texts{fmt::format("{:.{}g}", first, digits), fmt::format("{:.{}g}", second, digits)};
        if (digits == 17 || suffices(valueOf(texts[0]), valueOf(texts[1]))) return texts;
    }
}

std::string nameOfClass(const BoxTable& table, Index id) {
    const auto found = table.set.classNames.find(id);
    return found == table.set.classNames.end() ? std::string() : found->second;
}

struct Field {
    std::string_view name;
    std::string csv;
    std::string json;
};

Field numberField(std::string_view name, double value) {
    return {name, numberText(value), numberJson(value)};
}

Field wholeField(std::string_view name, Index value) {
    return {name, std::to_string(value), std::to_string(value)};
}

Field textField(std::string_view name, std::string_view text) {
    return {name, csvCell(text), jsonString(text)};
}

std::vector<Field> fateFields(const BoxDecision& box) {
    return {textField("fate", fateName(box.fate)), wholeField("suppressor", box.suppressor.value_or(-1)),
            numberField("iou", box.overlap)};
}

/// With no place, only the names mean anything.
std::vector<Field> fieldsOf(const BoxTable& table, std::optional<Index> place) {
    const BoxRecord box = place ? table.set.boxes[*place] : BoxRecord{};
    const BoxRow row = place ? table.rows[*place] : BoxRow{};
    constexpr std::string_view turnedNames[] = {"cx", "cy", "w", "h", "angle_degrees"};
    constexpr std::string_view cornerNames[] = {"x1", "y1", "x2", "y2"};
    std::vector<Field> fields;
    if (table.images > 1) fields.push_back(wholeField("image", row.image));
    fields.push_back(wholeField("index", row.index));
    for (int k = 0; k < 4; ++k)
        fields.push_back(numberField(cornerNames[k], table.set.outlines.empty()
                                                         ? box.corners[k]
                                                         : static_cast<float>(box.corners[k])));
    if (!table.set.outlines.empty()) {
        const auto numbers = TurnedBox::along(table.set.outlines[place.value_or(0)]).numbers();
        for (int k = 0; k < 5; ++k)
            fields.push_back(numberField(turnedNames[k], static_cast<float>(numbers[k])));
    }
    if (table.set.hasScores) fields.push_back(numberField("score", box.score));
    if (table.set.hasClasses) fields.push_back(wholeField("class_id", box.classId));
    if (table.set.hasClasses && !table.set.classNames.empty())
        fields.push_back(textField("class_name", nameOfClass(table, box.classId)));
    if (table.hasFates) std::ranges::move(fateFields(row.decision), std::back_inserter(fields));
    return fields;
}

std::string membersOf(const std::vector<Field>& fields) {
    std::string text;
    for (const Field& field : fields)
        text += fmt::format("{}\"{}\": {}", text.empty() ? "" : ", ", field.name, field.json);
    return text;
}

std::string jsonList(const Words& items) {
    return items.empty() ? "[]" : fmt::format("[\n  {}\n ]", fmt::join(items, ",\n  "));
}

const Corners& finiteCorners(const BoxRecord& box, const BoxRow& row, std::string_view format) {
    if (!std::ranges::all_of(box.corners, [](double value) { return std::isfinite(value); }))
        fail("box {} has a corner that is not finite, which {} cannot hold; export it as .csv", row.index,
             format);
    return box.corners;
}

void requireImageSize(const BoxTable& table, std::string_view why) {
    if (!table.set.frame.imageSize && !table.rows.empty())
        fail("{}, and the experiment has no image; add it, or give --size WIDTHxHEIGHT", why);
}

/// Returns x, y, width and height in pixels.
std::array<std::string, 4> cocoBox(const BoxTable& table, Index place) {
    const BoxRecord& box = table.set.boxes[place];
    const BoxRow& row = table.rows[place];
    const Corners pixels = table.set.frame.toPixels(finiteCorners(box, row, "COCO"));
    const auto along = [&](int axis) {
        return shortestPair(pixels[axis], pixels[axis + 2] - pixels[axis], [&](double start, double extent) {
            return readsAs(start, pixels[axis]) && readsAs(start + extent, pixels[axis + 2]);
        });
    };
    const auto [x, width] = along(0);
    const auto [y, height] = along(1);
    return {x, y, width, height};
}

std::string imageIdJson(const BoxTable& table, Index image) {
    if (table.images > 1) return std::to_string(image + 1);
    if (table.imageId) return settingJson(*table.imageId);
    if (table.imageFileName.empty()) return "1";
    const auto number = io::numberInName(table.imageFileName);
    return number ? std::to_string(*number)
                  : jsonString(std::filesystem::path(table.imageFileName).stem().string());
}

std::string cocoAnnotation(const BoxTable& table, Index place) {
    const BoxRecord& box = table.set.boxes[place];
    const BoxRow& row = table.rows[place];
    const auto [x, y, width, height] = cocoBox(table, place);
    std::string text = fmt::format(
        R"({{"id": {}, "image_id": {}, "category_id": {}, "bbox": [{}, {}, {}, {}], "area": {:.7g}, "iscrowd": 0)",
        place + 1, row.image + 1, box.classId, x, y, width, height, valueOf(width) * valueOf(height));
    if (table.set.isTurned(place))
        text += fmt::format(R"(, "segmentation": [[{:.7g}]])",
                            fmt::join(table.set.frame.outlineInPixels(table.set.outlines[place]), ", "));
    if (table.set.hasScores) text += R"(, "score": )" + numberJson(box.score);
    if (table.hasFates)
        text += fmt::format(R"(, "index": {}, {})", row.index, membersOf(fateFields(row.decision)));
    return text + '}';
}

} // namespace

std::string boxesCsv(const BoxTable& table, const JobControl& control) {
    std::string text;
    const auto addLine = [&](std::optional<Index> place, auto Field::*part) {
        for (const Field& field : fieldsOf(table, place)) text.append(field.*part) += ',';
        text.back() = '\n';
    };
    addLine(std::nullopt, &Field::name);
    for (Index i = 0; i < std::ssize(table.rows); ++i) {
        reportSometimes(control, i, std::ssize(table.rows));
        addLine(i, &Field::csv);
    }
    return text;
}

std::string boxesJson(const BoxTable& table, const JobControl& control) {
    Words records;
    for (Index i = 0; i < table.set.size(); ++i) {
        reportSometimes(control, i, table.set.size());
        records.push_back('{' + membersOf(fieldsOf(table, i)) + '}');
    }
    return fmt::format("{{\"detections\": {}}}\n", jsonList(records));
}

std::string boxesCoco(const BoxTable& table, const JobControl& control) {
    if (table.set.frame.normalised)
        requireImageSize(table, "COCO is in pixels but these boxes are normalised");
    Words images, categories, annotations;
    for (Index image = 0; image < table.images; ++image) {
        std::string members = fmt::format(R"("id": {})", image + 1);
        if (!table.imageFileName.empty() && table.images == 1)
            members += R"(, "file_name": )" + jsonString(table.imageFileName);
        if (const auto& size = table.set.frame.imageSize)
            members += fmt::format(R"(, "width": {}, "height": {})", (*size)[0], (*size)[1]);
        images.push_back('{' + members + '}');
    }
    ClassNames names = table.set.classNames;
    for (Index i = 0; i < table.set.size(); ++i) {
        reportSometimes(control, i, table.set.size());
        names.try_emplace(table.set.boxes[i].classId, table.set.className(i));
        annotations.push_back(cocoAnnotation(table, i));
    }
    for (const auto& [id, name] : names)
        categories.push_back(fmt::format(R"({{"id": {}, "name": {}}})", id, jsonString(name)));
    return fmt::format("{{\"images\": {},\n \"categories\": {},\n \"annotations\": {}}}\n", jsonList(images),
                       jsonList(categories), jsonList(annotations));
}

std::string boxesCocoResults(const BoxTable& table, const JobControl& control) {
    if (table.set.frame.normalised)
        requireImageSize(table, "COCO is in pixels but these boxes are normalised");
    const bool hasCocoIndices = table.set.classNames == usualClasses(80).value().names;
    Words results;
    for (Index i = 0; i < table.set.size(); ++i) {
        reportSometimes(control, i, table.set.size());
        const auto& [corners, score, classId] = table.set.boxes[i];
        if (table.rows[i].decision.fate != Fate::Kept) continue;
        results.push_back(fmt::format(
            R"({{"image_id": {}, "category_id": {}, "bbox": [{}], "score": {}}})",
            imageIdJson(table, table.rows[i].image),
            hasCocoIndices && table.set.classNames.contains(classId) ? cocoCategoryIds()[classId] : classId,
            fmt::join(cocoBox(table, i), ", "), numberJson(score)));
    }
    return jsonList(results) + '\n';
}

namespace {

std::string yoloText(const BoxTable& table, bool isForTraining, const JobControl& control) {
    if (table.images > 1)
        fail("a YOLO file is for one image, but these boxes are for {}; export them as .csv", table.images);
    const bool asTheyAre = table.set.frame.normalised && !table.set.frame.isLetterboxed();
    if (!asTheyAre) requireImageSize(table, "YOLO needs the image's size");
    std::vector<Index> kept;
    for (Index i = 0; i < table.set.size(); ++i) {
        if (table.rows[i].decision.fate == Fate::Kept) kept.push_back(i);
    }
    std::ranges::stable_sort(kept, {}, [&](Index i) { return table.rows[i].decision.round; });
    std::string text;
    for (Index i = 0; i < std::ssize(kept); ++i) {
        reportSometimes(control, i, std::ssize(kept));
        const BoxRecord& box = table.set.boxes[kept[i]];
        const Corners& read = finiteCorners(box, table.rows[kept[i]], "YOLO");
        Corners corners = asTheyAre ? read : table.set.frame.toPixels(read);
        const auto sideAlong = [&](std::size_t axis) {
            return asTheyAre ? 1 : (*table.set.frame.imageSize)[axis];
        };
        if (isForTraining) {
            if (box.classId < 0)
                fail("a trainer's classes count from 0, but box {} has the class {}",
                     table.rows[kept[i]].index, box.classId);
            for (std::size_t k = 0; k < corners.size(); ++k)
                corners[k] = std::clamp(corners[k], 0.0, sideAlong(k % 2));
            if (corners[2] <= corners[0] || corners[3] <= corners[1]) continue;
        }
        const std::string score = table.set.hasScores && !isForTraining ? ' ' + numberText(box.score) : "";
        if (table.set.isTurned(kept[i])) {
            Outline outline = asTheyAre ? table.set.outlines[kept[i]]
                                        : table.set.frame.outlineInPixels(table.set.outlines[kept[i]]);
            for (std::size_t k = 0; k < outline.size(); ++k) {
                outline[k] /= sideAlong(k % 2);
                if (isForTraining) outline[k] = std::clamp(outline[k], 0.0, 1.0);
            }
            text += fmt::format("{} {:.7g}{}\n", box.classId, fmt::join(outline, " "), score);
            continue;
        }
        const auto along = [&](int axis) {
            const double size = sideAlong(axis);
            const double low = corners[axis], high = corners[axis + 2];
            return shortestPair((low + high) / 2 / size, (high - low) / size,
                                [&](double centre, double extent) {
                                    return readsAs((centre - extent / 2) * size, low) &&
                                           readsAs((centre + extent / 2) * size, high);
                                });
        };
        const auto [x, width] = along(0);
        const auto [y, height] = along(1);
        text += fmt::format("{} {} {} {} {}{}\n", box.classId, x, y, width, height, score);
    }
    return text;
}

} // namespace

std::string boxesYolo(const BoxTable& table, const JobControl& control) {
    return yoloText(table, false, control);
}

std::string boxesYoloLabels(const BoxTable& table, const JobControl& control) {
    return yoloText(table, true, control);
}

} // namespace loupe
