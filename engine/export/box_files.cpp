#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/export/box_table.h"
#include "engine/io/json.h"
#include "engine/io/text/cells.h"
#include "engine/io/text/csv_cell.h"

namespace loupe {
namespace {

using Corners = std::array<double, 4>;

bool readsAs(double read, double wanted) {
    return static_cast<float>(read) == static_cast<float>(wanted);
}

double valueOf(const std::string& text) {
    return numberInText(text).value();
}

/// A float32 in the fewest digits that read back the same.
std::string numberText(double value) {
    if (std::isnan(value)) return "nan";
    std::string text = fmt::format("{}", static_cast<float>(value));
    return static_cast<float>(value) == value && readsAs(valueOf(text), value) ? text
                                                                               : fmt::format("{}", value);
}

std::string numberJson(double value) {
    return std::isfinite(value) ? numberText(value) : '"' + numberText(value) + '"';
}

/// Two numbers in the fewest digits from which `suffices` gets the corners back.
template <class Test>
std::array<std::string, 2> shortestPair(double first, double second, Test suffices) {
    for (int digits = 6;; ++digits) {
        std::array texts{fmt::format("{:.{}g}", first, digits), fmt::format("{:.{}g}", second, digits)};
        if (digits == 17 || suffices(valueOf(texts[0]), valueOf(texts[1]))) return texts;
    }
}

std::string nameOfClass(const BoxTable& table, Index id) {
    const auto found = table.classNames.find(id);
    return found == table.classNames.end() ? std::string() : found->second;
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

std::vector<Field> fateFields(const BoxRecord& box) {
    return {textField("fate", fateName(box.fate)), wholeField("suppressor", box.suppressor),
            numberField("iou", box.overlap)};
}

std::vector<Field> fieldsOf(const BoxTable& table, const BoxRow& row) {
    constexpr std::string_view cornerNames[] = {"x1", "y1", "x2", "y2"};
    std::vector<Field> fields;
    if (table.images > 1) fields.push_back(wholeField("image", row.image));
    fields.push_back(wholeField("index", row.index));
    for (int k = 0; k < 4; ++k) fields.push_back(numberField(cornerNames[k], row.box.corners[k]));
    if (table.hasScores) fields.push_back(numberField("score", row.box.score));
    if (table.hasClasses) fields.push_back(wholeField("class_id", row.box.classId));
    if (table.hasClasses && !table.classNames.empty())
        fields.push_back(textField("class_name", nameOfClass(table, row.box.classId)));
    if (table.hasFates) std::ranges::move(fateFields(row.box), std::back_inserter(fields));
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

bool isLetterboxed(const BoxTable& table) {
    return table.letterbox != BoxTable{}.letterbox;
}

const Corners& finiteCorners(const BoxRow& row, std::string_view format) {
    if (!std::ranges::all_of(row.box.corners, [](double value) { return std::isfinite(value); }))
        fail("box {} has a corner that is not finite, which {} cannot hold; export it as .csv", row.index,
             format);
    return row.box.corners;
}

Corners inPixels(const BoxTable& table, Corners corners) {
    const double gain = table.letterbox[0];
    for (int k = 0; k < 4; ++k) {
        const double padding = table.letterbox[1 + k % 2];
        if (table.normalised) corners[k] *= (*table.imageSize)[k % 2] * gain + 2 * padding;
        corners[k] = (corners[k] - padding) / gain;
    }
    return corners;
}

void requireImageSize(const BoxTable& table, std::string_view why) {
    if (!table.imageSize && !table.rows.empty())
        fail("{}, and the experiment has no image; add it, or give --size WIDTHxHEIGHT", why);
}

std::string cocoAnnotation(const BoxTable& table, const BoxRow& row, std::size_t id) {
    const Corners box = inPixels(table, finiteCorners(row, "COCO"));
    const auto along = [&](int axis) {
        return shortestPair(box[axis], box[axis + 2] - box[axis], [&](double start, double extent) {
            return readsAs(start, box[axis]) && readsAs(start + extent, box[axis + 2]);
        });
    };
    const auto [x, width] = along(0);
    const auto [y, height] = along(1);
    std::string text = fmt::format(
        R"({{"id": {}, "image_id": {}, "category_id": {}, "bbox": [{}, {}, {}, {}], "area": {:.7g}, "iscrowd": 0)",
        id, row.image + 1, row.box.classId, x, y, width, height, valueOf(width) * valueOf(height));
    if (table.hasScores) text += R"(, "score": )" + numberJson(row.box.score);
    if (table.hasFates)
        text += fmt::format(R"(, "index": {}, {})", row.index, membersOf(fateFields(row.box)));
    return text + '}';
}

} // namespace

std::string boxesCsv(const BoxTable& table, const ExportControl& control) {
    std::string text;
    const auto addLine = [&](const BoxRow& row, auto Field::*part) {
        for (const Field& field : fieldsOf(table, row)) text.append(field.*part) += ',';
        text.back() = '\n';
    };
    addLine({}, &Field::name);
    for (Index i = 0; i < std::ssize(table.rows); ++i) {
        reportSometimes(control, i, std::ssize(table.rows));
        addLine(table.rows[i], &Field::csv);
    }
    return text;
}

std::string boxesJson(const BoxTable& table, const ExportControl& control) {
    Words records;
    for (const BoxRow& row : table.rows) {
        reportSometimes(control, std::ssize(records), std::ssize(table.rows));
        records.push_back('{' + membersOf(fieldsOf(table, row)) + '}');
    }
    return fmt::format("{{\"detections\": {}}}\n", jsonList(records));
}

std::string boxesCoco(const BoxTable& table, const ExportControl& control) {
    if (table.normalised) requireImageSize(table, "COCO is in pixels but these boxes are normalised");
    Words images, categories, annotations;
    for (Index image = 0; image < table.images; ++image) {
        std::string members = fmt::format(R"("id": {})", image + 1);
        if (!table.imageName.empty() && table.images == 1)
            members += R"(, "file_name": )" + jsonString(table.imageName);
        if (const auto& size = table.imageSize)
            members += fmt::format(R"(, "width": {}, "height": {})", (*size)[0], (*size)[1]);
        images.push_back('{' + members + '}');
    }
    std::map<std::int64_t, std::string> names = table.classNames;
    for (const BoxRow& row : table.rows) {
        reportSometimes(control, std::ssize(annotations), std::ssize(table.rows));
        names.try_emplace(row.box.classId, std::to_string(row.box.classId));
        annotations.push_back(cocoAnnotation(table, row, annotations.size() + 1));
    }
    for (const auto& [id, name] : names)
        categories.push_back(fmt::format(R"({{"id": {}, "name": {}}})", id, jsonString(name)));
    return fmt::format("{{\"images\": {},\n \"categories\": {},\n \"annotations\": {}}}\n", jsonList(images),
                       jsonList(categories), jsonList(annotations));
}

std::string boxesYolo(const BoxTable& table, const ExportControl& control) {
    if (table.images > 1)
        fail("a YOLO file is for one image, but these boxes are for {}; export them as .csv", table.images);
    const bool asTheyAre = table.normalised && !isLetterboxed(table);
    if (!asTheyAre) requireImageSize(table, "YOLO needs the image's size");
    std::vector<BoxRow> kept = table.rows;
    std::erase_if(kept, [](const BoxRow& row) { return row.box.fate != BoxFate::Kept; });
    std::ranges::stable_sort(kept, {}, [](const BoxRow& row) { return row.box.round; });
    std::string text;
    for (Index i = 0; i < std::ssize(kept); ++i) {
        reportSometimes(control, i, std::ssize(kept));
        const BoxRow& row = kept[i];
        const Corners& read = finiteCorners(row, "YOLO");
        const Corners box = asTheyAre ? read : inPixels(table, read);
        const auto along = [&](int axis) {
            const double size = asTheyAre ? 1 : (*table.imageSize)[axis];
            const double low = box[axis], high = box[axis + 2];
            return shortestPair((low + high) / 2 / size, (high - low) / size,
                                [&](double centre, double extent) {
                                    return readsAs((centre - extent / 2) * size, low) &&
                                           readsAs((centre + extent / 2) * size, high);
                                });
        };
        const auto [x, width] = along(0);
        const auto [y, height] = along(1);
        text += fmt::format("{} {} {} {} {}{}\n", row.box.classId, x, y, width, height,
                            table.hasScores ? ' ' + numberText(row.box.score) : "");
    }
    return text;
}

} // namespace loupe
