#include "engine/graph/view_json.h"

#include "engine/graph/json_fields.h"
#include "engine/io/paths.h"

namespace loupe {
namespace {

// Each list is in the order of its enum.
const Words colourMapNames{"grey", "viridis", "diverging"};
const Words modeNames{"map", "side-by-side", "wipe"};
const Words fateNames{"kept", "suppressed", "low score", "not reached"};

/// The field is an enum, or an optional one.
template <class Field>
void takeWord(Json& object, const char* key, const Words& names, Field& field) {
    takeMember(object, key, [&](const Json& value) {
        using Enum = typename decltype(std::optional(field))::value_type;
        const auto found = std::ranges::find(names, value.is_string() ? value.get<std::string>() : "");
        if (found != names.end()) field = static_cast<Enum>(found - names.begin());
        return found != names.end();
    });
}

template <class Enum>
const std::string& wordFor(const Words& names, Enum value) {
    return names.at(static_cast<std::size_t>(value));
}

std::string takeText(Json& object, const char* key) {
    std::string text;
    takeField(object, key, text);
    return text;
}

DifferenceState takeDifference(Json& object, const std::filesystem::path& folder) {
    DifferenceState difference;
    if (const std::string with = takeText(object, "with"); !with.empty()) {
        difference.with = parseComparedWith(with);
        if (auto* file = std::get_if<WithFile>(&*difference.with)) file->path = tidyPath(folder / file->path);
    }
    takeWord(object, "mode", modeNames, difference.mode);
    takeField(object, "wipe", difference.wipe);
    takeField(object, "atol", difference.atol);
    takeField(object, "rtol", difference.rtol);
    takeField(object, "box_tolerance", difference.boxTolerance);
    difference.wipe = std::clamp(difference.wipe, 0.0, 1.0);
    difference.atol = std::max(0.0, difference.atol);
    difference.rtol = std::max(0.0, difference.rtol);
    if (difference.boxTolerance.value_or(0) < 0) difference.boxTolerance.reset();
    return difference;
}

void putDifference(Json& object, DifferenceState difference, const std::filesystem::path& folder) {
    if (difference.with) {
        if (auto* file = std::get_if<WithFile>(&*difference.with))
            file->path = file->path.lexically_proximate(folder);
        object["with"] = comparedWithText(*difference.with);
    }
    if (difference.mode != DifferenceMode::Map) object["mode"] = wordFor(modeNames, difference.mode);
    if (difference.wipe != DifferenceState{}.wipe) object["wipe"] = plainNumber(difference.wipe);
    if (difference.atol > 0) object["atol"] = plainNumber(difference.atol);
    if (difference.rtol > 0) object["rtol"] = plainNumber(difference.rtol);
    if (difference.boxTolerance) object["box_tolerance"] = plainNumber(*difference.boxTolerance);
}

/// Cuts the crop to the picture. One that leaves nothing shows the whole.
Crop cropIn(const Json& list) {
    const auto inside = [&](int axis) {
        const double start = list[axis];
        const double length = list[axis + 2];
        if (start >= 0 && length >= 0 && start + length <= 1) return std::pair(start, length);
        const double first = std::clamp(std::min(start, start + length), 0.0, 1.0);
        return std::pair(first, std::clamp(std::max(start, start + length), 0.0, 1.0) - first);
    };
    const auto [x, width] = inside(0);
    const auto [y, height] = inside(1);
    return std::min(width, height) > 1e-9 ? Crop{x, y, width, height} : Crop{};
}

void takeLists(Json& object, ViewState& view) {
    takeMember(object, "ranges", [&](Json& ranges) {
        if (!ranges.is_object()) return false;
        const Json given = ranges;
        for (const auto& each : given.items()) {
            const Json& range = each.value();
            if (!isListOfNumbers(range, 2) || range[0].get<double>() >= range[1].get<double>()) continue;
            view.ranges[Reference::parse(each.key())] = {range[0].get<double>(), range[1].get<double>()};
            ranges.erase(each.key());
        }
        return ranges.empty();
    });
    takeMember(object, "crop", [&](const Json& list) {
        if (isListOfNumbers(list, 4)) view.crop = cropIn(list);
        return isListOfNumbers(list, 4);
    });
    takeMember(object, "pixel", [&](const Json& list) {
        const auto at = [&](int axis) {
            return static_cast<int>(std::clamp(list[axis].get<double>(), -2e9, 2e9));
        };
        if (isListOfNumbers(list, 2)) view.pickedPixel = {at(0), at(1)};
        return isListOfNumbers(list, 2);
    });
    takeMember(object, "box_numbers", [&](const Json& list) {
        if (isListOfNumbers(list, 5)) view.pickedNumbers = list.get<std::array<double, 5>>();
        return isListOfNumbers(list, 5);
    });
    takeMember(object, "hidden_fates", [&](const Json& list) {
        for (std::size_t fate = 0; list.is_array() && fate < fateNames.size(); ++fate) {
            view.boxes.hidden.at(fate) = std::ranges::count(list, Json(fateNames[fate])) > 0;
        }
        return list.is_array();
    });
    takeMember(object, "unfolded_groups", [&](const Json& list) {
        const bool fits = list.is_array() && std::ranges::all_of(list, &Json::is_string);
        if (fits) list.get_to(view.unfoldedGroups);
        return fits;
    });
}

double takeNumber(Json& object, const char* key, double byDefault, Range range) {
    if (!object.contains(key)) return byDefault;
    const Json value = object[key];
    if (!value.is_number() || value < range.lowest || value > range.highest)
        fail("\"{}\" must be a number from {} to {}", key, range.lowest, range.highest);
    object.erase(key);
    return value;
}

Figure checkedFigure(const std::string& name, Json object) {
    static const Words keys{"title", "pins",     "columns", "shared_scale", "main_pane_only",
                            "inset", "width_mm", "font_pt", "scale",        "theme"};
    if (!object.is_object()) object = Json::object();
    for (const auto& member : object.items()) {
        if (std::ranges::count(keys, member.key()) == 0 && likelyMeant(member.key(), keys))
            throw Error(unknownWord("key", member.key(), keys));
    }
    Figure figure{name, takeText(object, "title")};
    takeMember(object, "pins", [&](const Json& pins) {
        const bool fits = pins.is_array() && std::ranges::all_of(pins, &Json::is_string);
        if (fits) pins.get_to(figure.pins);
        return fits;
    });
    if (figure.pins.empty()) fail("\"pins\" must list the names of pinned views");
    figure.columns = static_cast<int>(takeNumber(object, "columns", 0, {0, 12}));
    takeField(object, "shared_scale", figure.sharedScale);
    takeField(object, "main_pane_only", figure.mainPaneOnly);
    takeMember(object, "inset", [&](Json& inset) {
        if (!inset.is_object()) return false;
        figure.inset = {takeNumber(inset, "x", Inset{}.x, {0, 1}), takeNumber(inset, "y", Inset{}.y, {0, 1}),
                        takeNumber(inset, "zoom", Inset{}.zoom, Figure::zooms)};
        return inset.empty();
    });
    figure.millimetres = takeNumber(object, "width_mm", figure.millimetres, Figure::widths);
    figure.points = takeNumber(object, "font_pt", figure.points, Figure::fontSizes);
    figure.scale = takeNumber(object, "scale", figure.scale, Figure::scales);
    takeMember(object, "theme", [&](const Json& theme) {
        figure.dark = theme == "dark";
        return figure.dark || theme == "light";
    });
    figure.annotations = annotationsIn(object);
    return figure;
}

} // namespace

ViewState viewIn(Json object, const std::filesystem::path& folder) {
    ViewState view;
    if (!object.is_object()) return view;
    view.subject = Reference::parse(takeText(object, "step"));
    takeWord(object, "kind", viewNames(), view.kind);
    takeField(object, "batch", view.slice.batch);
    takeField(object, "channel", view.slice.channel);
    if (view.slice.channel.value_or(0) < 0) view.slice.channel.reset();
    takeField(object, "channels_first", view.slice.channelsFirst);
    takeField(object, "round", view.boxes.round);
    takeWord(object, "fate", fateNames, view.boxes.fate);
    takeField(object, "class", view.boxes.classId);
    takeField(object, "objects", view.boxes.grouped);
    takeField(object, "score_over", view.boxes.scoreOver);
    if (std::string before = takeText(object, "before"); !before.empty()) view.before = std::move(before);
    if (const std::string focus = takeText(object, "focus"); !focus.empty())
        view.focus = Reference::parse(focus);
    takeWord(object, "colour_map", colourMapNames, view.colourMap);
    view.difference = takeDifference(object, folder);
    takeField(object, "zoom", view.zoom);
    view.zoom = std::clamp(view.zoom, 1e-3, 1e6);
    takeField(object, "on_photo", view.onPhoto);
    takeField(object, "box", view.pickedBox);
    if (view.pickedBox.value_or(0) < 0) view.pickedBox.reset();
    takeLists(object, view);
    view.annotations = annotationsIn(object);
    return view;
}

Json viewJson(const ViewState& view, const std::filesystem::path& folder) {
    Json object = Json::object();
    const auto put = [&](const char* key, const auto& optional) {
        if (optional) object[key] = *optional;
    };
    if (view.subject != Reference{}) object["step"] = view.subject.text();
    if (view.kind != ViewKind::BeforeAfter) object["kind"] = wordFor(viewNames(), view.kind);
    if (view.slice.batch != 0) object["batch"] = view.slice.batch;
    put("channel", view.slice.channel);
    put("channels_first", view.slice.channelsFirst);
    put("round", view.boxes.round);
    if (view.boxes.fate) object["fate"] = wordFor(fateNames, *view.boxes.fate);
    put("class", view.boxes.classId);
    put("score_over", view.boxes.scoreOver);
    put("before", view.before);
    if (view.focus) object["focus"] = view.focus->text();
    for (const auto& [tensor, range] : view.ranges)
        object["ranges"][tensor.text()] = {plainNumber(range.first), plainNumber(range.second)};
    if (view.colourMap) object["colour_map"] = wordFor(colourMapNames, *view.colourMap);
    putDifference(object, view.difference, folder);
    if (const Crop& crop = view.crop; crop != Crop{})
        object["crop"] = {plainNumber(crop.x), plainNumber(crop.y), plainNumber(crop.width),
                          plainNumber(crop.height)};
    if (view.zoom != 1) object["zoom"] = plainNumber(view.zoom);
    if (view.onPhoto) object["on_photo"] = true;
    put("box", view.pickedBox);
    put("box_numbers", view.pickedNumbers);
    put("objects", view.boxes.grouped);
    for (std::size_t fate = 0; fate < fateNames.size(); ++fate) {
        if (view.boxes.hidden.at(fate)) object["hidden_fates"].push_back(fateNames[fate]);
    }
    put("pixel", view.pickedPixel);
    if (!view.unfoldedGroups.empty()) object["unfolded_groups"] = view.unfoldedGroups;
    return withAnnotations(std::move(object), view.annotations);
}

Figure figureIn(const std::string& name, const Json& saved) {
    try {
        return within(fmt::format("figure \"{}\"", name), [&] { return checkedFigure(name, saved); });
    } catch (const Error& error) {
        return {.name = name, .unreadable = Unreadable{jsonText(saved), error.what()}};
    }
}

Json figureJson(const Figure& figure) {
    if (figure.unreadable) return parseJson(figure.unreadable->json);
    const Figure usual;
    Json object = Json::object();
    if (!figure.title.empty()) object["title"] = figure.title;
    object["pins"] = figure.pins;
    if (figure.columns != usual.columns) object["columns"] = figure.columns;
    if (figure.sharedScale) object["shared_scale"] = true;
    if (figure.mainPaneOnly) object["main_pane_only"] = true;
    if (const auto& inset = figure.inset)
        object["inset"] = {
            {"x", plainNumber(inset->x)}, {"y", plainNumber(inset->y)}, {"zoom", plainNumber(inset->zoom)}};
    if (figure.millimetres != usual.millimetres) object["width_mm"] = plainNumber(figure.millimetres);
    if (figure.points != usual.points) object["font_pt"] = plainNumber(figure.points);
    if (figure.scale != usual.scale) object["scale"] = plainNumber(figure.scale);
    if (figure.dark) object["theme"] = "dark";
    return withAnnotations(std::move(object), figure.annotations);
}

} // namespace loupe
