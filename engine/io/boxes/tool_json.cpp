#include "engine/io/boxes/tool_json.h"

#include <algorithm>
#include <cmath>

#include "engine/io/boxes/drawn_labels.h"

namespace loupe::io {
namespace {

std::optional<JsonValue> firstMemberOf(JsonValue object, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
        if (const auto member = memberOf(object, key); member && !member->is_null()) return member;
    }
    return std::nullopt;
}

std::vector<JsonValue> listIn(JsonValue object, std::initializer_list<std::string_view> keys) {
    const auto list = firstMemberOf(object, keys);
    return list ? itemsOf(*list) : std::vector<JsonValue>{};
}

std::string textIn(JsonValue object, std::initializer_list<std::string_view> keys) {
    const auto member = firstMemberOf(object, keys);
    return member ? textOf(*member) : "";
}

std::optional<double> optionalNumberIn(JsonValue object, std::string_view key) {
    const auto member = firstMemberOf(object, {key});
    if (member && !numberOf(*member))
        fail("\"{}\": expected a number, got {}", key, excerpt(textOf(*member)));
    return member ? numberOf(*member) : std::nullopt;
}

double requiredNumberIn(JsonValue object, std::string_view key) {
    const std::optional<double> number = optionalNumberIn(object, key);
    if (!number) fail("{} has no \"{}\"", excerpt(textOf(object)), key);
    return *number;
}

std::vector<double> pointsIn(JsonValue object) {
    std::vector<double> numbers;
    for (const JsonValue point : listIn(object, {"points"})) {
        const std::vector<JsonValue> pair = itemsOf(point);
        if (pair.size() != 2 || !numberOf(pair[0]) || !numberOf(pair[1]))
            fail("\"points\": expected a pair of numbers, got {}", excerpt(textOf(point)));
        numbers.insert(numbers.end(), {*numberOf(pair[0]), *numberOf(pair[1])});
    }
    return numbers;
}

/// Returns whether the first mark on any of the images has the key.
bool marksHave(const std::vector<JsonValue>& images, std::initializer_list<std::string_view> lists,
               std::string_view key) {
    for (const JsonValue image : images) {
        if (const std::vector<JsonValue> marks = listIn(image, lists); !marks.empty())
            return memberOf(marks.front(), key).has_value();
    }
    return false;
}

BoxList readCreateMl(const std::vector<JsonValue>& images, Source& source) {
    DrawnLabels labels("Create ML", source);
    for (const JsonValue image : images) {
        labels.startImage(textIn(image, {"image", "imagefilename"}), 0, 0);
        for (const JsonValue mark : listIn(image, {"annotations", "annotation"})) {
            const JsonValue place = memberOf(mark, "coordinates").value_or(mark);
            labels.add({requiredNumberIn(place, "x"), requiredNumberIn(place, "y"),
                        requiredNumberIn(place, "width"), requiredNumberIn(place, "height")},
                       textIn(mark, {"label"}), optionalNumberIn(mark, "confidence"));
        }
    }
    // Create ML can be told that x and y are a corner, or are fractions, and the file does not say.
    BoxList list = labels.finish();
    list.boxFormat = &boxFormatNamed("cxcywh");
    list.certainty = Certainty::Customary;
    list.normalised.reset();
    return list;
}

BoxList readLabelMe(JsonValue root, Source& source) {
    DrawnLabels labels("LabelMe", source);
    if (const std::string name = textIn(root, {"imagePath"}); !name.empty())
        labels.startImage(baseName(name), optionalNumberIn(root, "imageWidth").value_or(0),
                          optionalNumberIn(root, "imageHeight").value_or(0));
    for (const JsonValue mark : listIn(root, {"shapes"})) {
        const std::string shape =
            firstMemberOf(mark, {"shape_type"}) ? textIn(mark, {"shape_type"}) : "polygon";
        std::vector<double> points = pointsIn(mark);
        if (shape == "circle" && points.size() == 4) {
            const double radius = std::hypot(points[2] - points[0], points[3] - points[1]);
            points = {points[0] - radius, points[1] - radius, points[0] + radius, points[1] + radius};
        }
        if (shape == "point" || shape == "points" || shape.starts_with("line")) {
            labels.skip(shape == "points" ? "point" : shape);
        } else {
            labels.addBounds(points, textIn(mark, {"label"}), shape, optionalNumberIn(mark, "score"));
        }
    }
    return labels.finish();
}

void addStudioRegion(DrawnLabels& labels, JsonValue region) {
    const JsonValue value = memberOf(region, "value").value_or(region);
    const std::string type = textIn(region, {"type"});
    if (type != "rectanglelabels" && type != "polygonlabels") return labels.skip(excerpt(type) + " result");
    const std::vector<JsonValue> names = listIn(value, {type});
    const std::string label = names.empty() ? "unlabelled" : textOf(names.front());
    const std::optional<double> score = optionalNumberIn(region, "score");
    const std::array percent{requiredNumberIn(region, "original_width") / 100,
                             requiredNumberIn(region, "original_height") / 100};
    if (type == "polygonlabels") {
        std::vector<double> points = pointsIn(value);
        for (std::size_t i = 0; i < points.size(); ++i) points[i] *= percent[i % 2];
        return labels.addBounds(points, label, "polygon", score);
    }
    const double x = requiredNumberIn(value, "x") * percent[0], y = requiredNumberIn(value, "y") * percent[1];
    labels.addTurned({x, y, x + requiredNumberIn(value, "width") * percent[0],
                      y + requiredNumberIn(value, "height") * percent[1]},
                     optionalNumberIn(value, "rotation").value_or(0), x, y, label, score);
}

/// A task's data may have any key, so its first text is taken to name the image.
std::string imageOfTask(JsonValue task) {
    const JsonValue data = memberOf(task, "data").value();
    simdjson::dom::object members;
    if (data.get(members) != simdjson::SUCCESS) return textIn(task, {"id"});
    const auto named = firstMemberOf(data, {"image", "img"});
    if (named) return std::string(baseName(textOf(*named)));
    for (const auto [key, member] : members) {
        if (member.is_string()) return std::string(baseName(textOf(member)));
    }
    return textIn(task, {"id"});
}

BoxList readLabelStudio(const std::vector<JsonValue>& tasks, Source& source) {
    DrawnLabels labels("Label Studio", source);
    const bool isAnnotated = marksHave(tasks, {"annotations"}, "result");
    for (const JsonValue task : tasks) {
        std::vector<JsonValue> versions = listIn(task, {isAnnotated ? "annotations" : "predictions"});
        std::erase_if(versions,
                      [](JsonValue version) { return textIn(version, {"was_cancelled"}) == "true"; });
        // Nobody has said that such an image is empty, so it is left out.
        if (versions.empty() || !memberOf(task, "data")) {
            labels.skip("unlabelled task");
            continue;
        }
        for (std::size_t later = 1; later < versions.size(); ++later) labels.skip("further annotation");
        const std::vector<JsonValue> regions = listIn(versions.front(), {"result"});
        const auto sideOf = [&](const char* key) {
            return regions.empty() ? 0 : optionalNumberIn(regions.front(), key).value_or(0);
        };
        labels.startImage(imageOfTask(task), sideOf("original_width"), sideOf("original_height"));
        for (const JsonValue region : regions) addStudioRegion(labels, region);
    }
    return labels.finish();
}

} // namespace

std::optional<BoxList> readLabellingToolJson(JsonValue root, Source& source) {
    if (memberOf(root, "shapes") && firstMemberOf(root, {"imagePath", "imageHeight"}))
        return readLabelMe(root, source);
    JsonValue first = root;
    if (root.is_array() && root.at(0).get(first) != simdjson::SUCCESS) return std::nullopt;
    if (!firstMemberOf(first, {"annotations", "annotation", "predictions"})) return std::nullopt;
    const std::vector<JsonValue> images = root.is_array() ? itemsOf(root) : std::vector{root};
    if (memberOf(first, "data") &&
        (marksHave(images, {"annotations"}, "result") || marksHave(images, {"predictions"}, "result")))
        return readLabelStudio(images, source);
    if (firstMemberOf(first, {"image", "imagefilename"}) &&
        marksHave(images, {"annotations", "annotation"}, "coordinates"))
        return readCreateMl(images, source);
    return std::nullopt;
}

} // namespace loupe::io
