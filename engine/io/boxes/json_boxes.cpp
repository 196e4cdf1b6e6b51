#include "engine/io/boxes/json_boxes.h"

#include <algorithm>

#include "engine/io/boxes/json_record.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// A model's output for one image often keeps its batch axis.
JsonValue withoutBatch(JsonValue value, int rank) {
    JsonValue inner = value;
    for (int depth = 0; depth < rank; ++depth) {
        if (inner.at(0).get(inner) != simdjson::SUCCESS) return value;
    }
    return inner.is_array() && value.get_array().value_unsafe().size() == 1 ? value.at(0).value_unsafe()
                                                                            : value;
}

std::vector<JsonValue> itemsUnder(JsonValue object, std::string_view key) {
    const auto list = memberOf(object, key);
    return list ? itemsOf(*list) : std::vector<JsonValue>();
}

/// An empty list under such a key means that nothing was found, not that this is another kind of file.
bool namesResults(std::string_view key) {
    return std::ranges::count(split("annotations detections instances objects predictions results", " "),
                              lowered(key)) > 0;
}

std::optional<double> numberUnder(JsonValue object, std::string_view key) {
    const auto member = memberOf(object, key);
    return member ? numberOf(*member) : std::nullopt;
}

bool readFourNumbers(JsonValue value, Box& box) {
    simdjson::dom::array items;
    if (value.get(items) != simdjson::SUCCESS || items.size() != box.size()) return false;
    double* next = box.data();
    for (const JsonValue item : items) {
        if (item.get(*next) != simdjson::SUCCESS) {
            const std::optional<double> spelled = numberOf(item);
            if (!spelled) return false;
            *next = *spelled;
        }
        ++next;
    }
    return true;
}

Annotation annotationIn(JsonValue entry) {
    const auto id = memberOf(entry, "id"), crowd = memberOf(entry, "iscrowd");
    return {
        id ? integerIn(textOf(*id)) : std::nullopt, numberUnder(entry, "area"),
        crowd && (crowd->is_bool() ? crowd->get_bool().value_unsafe() : numberOf(*crowd).value_or(0) != 0)};
}

class JsonBoxCollector {
public:
    explicit JsonBoxCollector(Source& source) : source_(source) {
        list.classes.allNames = source.options.flag("class_names").value_or(false);
    }

    void readCoco(JsonValue root, JsonValue annotations) {
        coco_ = true;
        for (const JsonValue image : itemsUnder(root, "images")) declareImage(image);
        collect(annotations, "annotations", "");
        for (const JsonValue entry : itemsOf(annotations)) list.annotations.push_back(annotationIn(entry));
        for (const JsonValue category : itemsUnder(root, "categories")) {
            const auto name = memberOf(category, "name");
            const auto id = memberOf(category, "id");
            const auto number = id ? integerIn(textOf(*id)) : std::nullopt;
            if (number && name && name->is_string() && !list.classes.allNames)
                list.classes.setName(*number, textOf(*name));
        }
        list.format = "COCO annotations";
    }

    void collect(JsonValue value, const std::string& path, const std::string& image) {
        if (value.is_array()) return collectList(value, path, image);
        record_.read(value);
        if (record_.hasBox()) return addRecord(path, std::nullopt, image);
        const std::string ownImage = imageOfRecord(image);

        std::vector<std::pair<std::string, JsonValue>> members;
        simdjson::dom::object object;
        if (value.get(object) != simdjson::SUCCESS)
            fail("{}: expected an object, got {}", path, excerpt(textOf(value)));
        const auto namesImage = [](std::string_view key) {
            return integerIn(key) || key.find('.') != key.npos;
        };
        bool byImage = true;
        bool emptyList = false;
        for (const auto [key, member] : object) {
            byImage = byImage && namesImage(key);
            emptyList = emptyList || (member.is_array() && member.at(0).error() && namesResults(key));
            if (holdsBoxes(member) || (byImage && member.is_array())) members.emplace_back(key, member);
        }
        if (members.empty() && !emptyList) {
            fail("{}no box was found; expected a key such as \"bbox\" or \"boxes\", or x1, y1, x2 and y2",
                 path.empty() ? "" : path + ": ");
        }
        if (!ownImage.empty()) list.images.add(ownImage);
        if (members.size() > 1 && !byImage) keepChosen(members);
        for (const auto& [key, member] : members)
            collect(member, path.empty() ? key : path + "." + key, byImage ? key : ownImage);
    }

    /// Adds a part of a list that holds nothing but records of one box each, and returns whether it was that.
    bool collectPiece(JsonValue piece) {
        record_.forgetText();
        for (const JsonValue item : itemsOf(piece)) {
            record_.read(item);
            if (!record_.hasBox() || record_.holdsParallelLists()) return false;
            addRecord("", list.boxes.size(), "");
        }
        requireBoxCount(list.boxes.size());
        return true;
    }

    BoxList list{.format = "JSON"};

private:
    void declareImage(JsonValue entry) {
        const auto id = memberOf(entry, "id"), name = memberOf(entry, "file_name");
        if (!id) return;
        ImageList::Image& image = list.images[list.images.add(textOf(*id))];
        image.isDeclared = true;
        image.idIsQuoted = id->is_string();
        if (name) image.fileName = textOf(*name);
        const auto width = numberUnder(entry, "width"), height = numberUnder(entry, "height");
        if (width > 0 && height > 0) image.size = {*width, *height};
    }

    bool holdsBoxes(JsonValue value) {
        if (value.is_array()) {
            const auto items = value.get_array().value_unsafe();
            for (const JsonValue item : items) {
                if (!item.is_object() && !item.is_array()) return false;
                if (holdsBoxes(item)) return true;
            }
            return false;
        }
        record_.read(value);
        if (record_.hasBox()) return true;
        return std::ranges::any_of(std::vector(record_.values),
                                   [&](JsonValue member) { return holdsBoxes(member); });
    }

    void keepChosen(std::vector<std::pair<std::string, JsonValue>>& members) {
        Words keys;
        std::vector<Reading> readings;
        for (std::size_t i = 0; i < members.size() && i < mostReadings; ++i) {
            keys.push_back(members[i].first);
            readings.push_back(source_.options.reading("Boxes under " + keys[i], {{"key", keys[i]}}));
        }
        const std::size_t count = members.size();
        const auto key = source_.options.word("key");
        std::erase_if(members, [&](const auto& member) { return member.first != key; });
        if (!members.empty()) return;
        if (key) throw Error(unknownWord("key", *key, keys));
        throw AmbiguousFile(
            fmt::format("it has boxes under several keys; set the option \"key\" to one of {}",
                        firstFew(keys, count)),
            std::move(readings));
    }

    void collectList(JsonValue value, const std::string& path, const std::string& image) {
        if (!image.empty()) list.images.add(image);
        const std::vector<JsonValue> items = itemsOf(value);
        requireBoxCount(items.size());
        for (std::size_t i = 0; i < items.size(); ++i) {
            source_.advanceSometimes(i, items.size());
            record_.read(items[i]);
            if (record_.hasBox() && !record_.holdsParallelLists()) {
                addRecord(path, i, image);
            } else if (coco_ || list.format == "COCO results") {
                fail("{}[{}]: there is no \"bbox\" of four numbers", path, i);
            } else {
                // The list holds one result for each image.
                collect(items[i], fmt::format("{}[{}]", path, i),
                        image.empty() && items.size() > 1 ? std::to_string(i) : image);
            }
        }
    }

    std::string imageOfRecord(const std::string& outer) const {
        const auto column = record_.columns->image;
        const bool named =
            column && (record_.values[*column].is_string() || record_.values[*column].is_number());
        return named ? textOf(record_.values[*column]) : outer;
    }

    /// Takes the format of all boxes from the first.
    void settleFormat() {
        const Columns& columns = *record_.columns;
        const std::string_view key = record_.key(columns.box[0]);
        list.boxFormat = columns.format;
        list.certainty = columns.certainty;
        const auto customary = [&](std::string_view format) {
            list.boxFormat = &boxFormatNamed(format);
            list.certainty = Certainty::Customary;
        };
        const bool cocoKeys =
            record_.has("image_id") && record_.has("category_id") && !record_.has("bbox_mode");
        if (key == "bbox" && (coco_ || cocoKeys)) {
            customary("xywh");
            list.format = "COCO results";
        } else if (record_.holdsParallelLists() &&
                   (key == "boxes" || key == "bboxes" || key == "detection_boxes")) {
            customary(key == "detection_boxes" ? "yxyx" : "xyxy");
        }
        // Roboflow means the centre by x and y.
        list.centreIsLikely = record_.has("confidence") && record_.has("class");
        list.angleUnit = columns.angleUnit;
        firstColumns_ = &columns;
    }

    void addRecord(const std::string& path, std::optional<std::size_t> index, const std::string& outerImage) {
        const Columns& columns = *record_.columns;
        const auto here = [&] { return index ? fmt::format("{}[{}]", path, *index) : path; };
        const auto member = [&](std::size_t column) {
            return here() + (here().empty() ? "" : ".") + std::string(record_.key(column));
        };
        if (!columns.clash.empty()) fail("{} has both {}", here().empty() ? "it" : here(), columns.clash);
        if (record_.holdsParallelLists() && record_.values[columns.box[0]].at(0).error()) {
            // A record with no boxes says nothing about how the others are written.
            if (const std::string image = imageOfRecord(outerImage); !image.empty()) list.images.add(image);
            return;
        }
        if (!firstColumns_) settleFormat();
        if (columns.format != firstColumns_->format || columns.certainty != firstColumns_->certainty ||
            columns.score.has_value() != firstColumns_->score.has_value() ||
            columns.classId.has_value() != firstColumns_->classId.has_value()) {
            fail("{}: its box, score and class are not named as those of the first", here());
        }
        const std::string image = imageOfRecord(outerImage);
        const std::uint32_t imageIndex = image.empty() ? 0 : list.images.add(image);
        if (!list.boxes.empty() && image.empty() != list.imageOf.empty())
            fail("{}: only some boxes name their image", here());

        if (!record_.holdsParallelLists()) {
            addBox(record_.values, member);
        } else {
            addParallelLists(member);
        }
        if (!image.empty()) list.imageOf.resize(list.boxes.size(), imageIndex);
    }

    template <class Place>
    void addParallelLists(Place member) {
        const Columns& columns = *record_.columns;
        const auto listAt = [&](std::size_t column) {
            return itemsOf(withoutBatch(record_.values[column], columns.box == std::vector{column} ? 2 : 1));
        };
        const std::size_t count = listAt(columns.box[0]).size();
        requireBoxCount(list.boxes.size() + count);
        std::map<std::size_t, std::vector<JsonValue>> lists;
        for (const std::size_t column : columns.box) lists[column] = listAt(column);
        for (const auto column : {columns.score, columns.classId, columns.angle}) {
            if (column) lists[*column] = listAt(*column);
        }
        for (const auto& [column, items] : lists) {
            if (items.size() == count) continue;
            fail("{} has {} for {}", member(column), counted(std::ssize(items), "entry", "entries"),
                 counted(Index(count), "box", "boxes"));
        }
        // "class_names" may instead have one entry for each class, so it is not used.
        std::vector<JsonValue> values = record_.values;
        for (std::size_t i = 0; i < count; ++i) {
            source_.advanceSometimes(i, count);
            for (const auto& [column, items] : lists) values[column] = items[i];
            addBox(values, [&](std::size_t column) { return fmt::format("{}[{}]", member(column), i); });
        }
    }

    template <class Place>
    void addBox(const std::vector<JsonValue>& values, Place place) {
        const Columns& columns = *record_.columns;
        const auto refuse = [&](std::size_t column, std::string_view expected) {
            fail("{}: expected {}, got {}", place(column), expected, excerpt(textOf(values[column])));
        };
        const auto number = [&](std::size_t column) {
            const auto value = numberOf(values[column]);
            if (!value) refuse(column, "a number");
            return value.value_or(0);
        };
        Box box{};
        if (columns.box.size() == 1) {
            if (!readFourNumbers(values[columns.box[0]], box))
                refuse(columns.box[0], "a list of four numbers");
        } else {
            std::ranges::transform(columns.box, box.begin(), number);
        }
        list.boxes.push_back(box);
        // Tools leave out an angle of 0.
        if (columns.angle || !list.angles.empty()) list.angles.resize(list.boxes.size());
        if (columns.angle && !values[*columns.angle].is_null()) list.angles.back() = number(*columns.angle);
        if (columns.score) list.scores.push_back(number(*columns.score));
        if (!columns.classId) return;

        const bool isNamed = columns.className && values[*columns.className].is_string();
        if (isNamed && list.classes.allNames)
            return list.classes.add(trimmed(textOf(values[*columns.className])));
        const JsonValue label = values[*columns.classId];
        if (std::int64_t id = 0; label.get(id) == simdjson::SUCCESS) {
            list.classes.add(id);
        } else {
            const std::string text = textOf(label);
            if (!label.is_string() && !integerIn(text)) refuse(*columns.classId, "a whole number or a name");
            list.classes.add(trimmed(text));
        }
        if (list.classes.isMixed())
            refuseMixedClasses(place(*columns.classId), textOf(label), source_.options);
        if (isNamed) list.classes.nameLast(textOf(values[*columns.className]));
    }

    Source& source_;
    JsonRecord record_;
    const Columns* firstColumns_ = nullptr;
    bool coco_ = false;
};

} // namespace

std::optional<BoxList> readLongJsonList(std::string_view text, Source& source) {
    constexpr std::size_t pieceBytes = 1 << 18;
    std::string_view rest = trimmed(text);
    if (rest.size() < 4 * pieceBytes || !rest.starts_with('[') || !rest.ends_with(']')) return std::nullopt;
    rest = rest.substr(1, rest.size() - 2);
    JsonBoxCollector collector(source);
    simdjson::dom::parser parser;
    for (std::string piece; !rest.empty(); rest.remove_prefix(std::min(piece.size() - 1, rest.size()))) {
        source.advance(text.size() - rest.size(), text.size());
        // A cut anywhere but between two records leaves a piece that does not parse.
        const std::size_t cut = rest.find("},", pieceBytes);
        piece.assign(1, '[').append(rest.substr(0, cut == rest.npos ? cut : cut + 1)).push_back(']');
        JsonValue records;
        if (parser.parse(piece).get(records) != simdjson::SUCCESS || records.at(0).error() ||
            !collector.collectPiece(records))
            return std::nullopt;
        if (cut == rest.npos) return std::move(collector.list);
    }
    return std::nullopt;
}

BoxList readJsonBoxes(JsonValue root, Source& source) {
    JsonBoxCollector collector(source);
    const auto annotations = memberOf(root, "annotations");
    if (annotations && annotations->is_array() &&
        (memberOf(root, "images") || memberOf(root, "categories"))) {
        collector.readCoco(root, *annotations);
    } else {
        collector.collect(root, "", "");
    }
    return std::move(collector.list);
}

} // namespace loupe::io
