#include "engine/graph/window_keys.h"

#include "engine/graph/experiment_file.h"
#include "engine/graph/json_fields.h"
#include "engine/graph/pins.h"
#include "engine/graph/view_json.h"
#include "engine/io/paths.h"

namespace loupe {
namespace {

/// Returns nothing unless the value is a list of rows with these types.
template <class... Columns>
std::optional<std::vector<std::tuple<Columns...>>> rowsIn(const Json& value) {
    try {
        return value.get<std::vector<std::tuple<Columns...>>>();
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

Pin pinIn(Json entry, const std::filesystem::path& folder) {
    Pin pin;
    try {
        pin = {entry.at("name").get<std::string>(), entry.value("caption", ""),
               viewIn(entry.value("view", Json::object()), folder),
               parseExperiment(jsonText(entry.at("experiment")), folder)};
    } catch (const Json::exception&) {
        fail("expected a \"name\" and a \"caption\" as text, a \"view\" and an \"experiment\"");
    }
    for (const char* key : {"name", "caption", "view", "experiment"}) entry.erase(key);
    takeMember(entry, "data", [&](const Json& digests) {
        const bool fits = digests.is_object() && std::ranges::all_of(digests, &Json::is_string);
        if (fits) digests.get_to(pin.digests);
        return fits;
    });
    pin.annotations = annotationsIn(entry);
    return pin;
}

void readPins(const Json& list, Experiment& experiment, const std::filesystem::path& folder) {
    try {
        if (!list.is_array()) fail("pinned_views must be a list, got {}", list.type_name());
        std::vector<Pin> pins;
        for (const Json& entry : list) {
            pins.push_back(within(fmt::format("pinned_views, entry {}", pins.size() + 1),
                                  [&] { return pinIn(entry, folder); }));
        }
        setPins(experiment, std::move(pins));
    } catch (const Error& error) {
        const auto absolute = [&](const std::filesystem::path& path) { return tidyPath(folder / path); };
        experiment.unreadablePins = withPathsChanged({jsonText(list), error.what()}, absolute);
    }
}

void readFigures(const Json& figures, Experiment& experiment) {
    if (!figures.is_object()) {
        experiment.unreadableFigures = {jsonText(figures),
                                        "\"figures\" must be an object, with each figure under its name"};
        return;
    }
    for (const auto& figure : figures.items())
        experiment.figures.push_back(figureIn(figure.key(), figure.value()));
}

Annotations besideAnnotations(const Json& fields, const Annotations& annotations) {
    Annotations keys = annotationsIn(fields);
    keys.insert(annotations.begin(), annotations.end());
    return keys;
}

} // namespace

void readWindowKeys(Json keys, Source& source) {
    takeField(keys, "preset", source.preset);
    takeField(keys, "called_at", source.calledAt);
    takeField(keys, "no_boxes_for", source.noBoxesFor);
    takeMember(keys, "baseline_of", [&](const Json& name) {
        if (name.is_string()) source.baselineOf = Reference::parse(name.get<std::string>());
        return name.is_string();
    });
    takeMember(keys, "paired_by_hand", [&](const Json& names) {
        const auto rows = rowsIn<std::string, std::string>(Json::array({names}));
        if (rows) source.pairedByHand = {std::get<0>(rows->front()), std::get<1>(rows->front())};
        return rows.has_value();
    });
    takeMember(keys, "edit_of", [&](const Json& list) {
        const auto rows = rowsIn<std::string, std::string, std::string, std::map<std::string, std::string>>(
            Json::array({list}));
        if (!rows) return false;
        const auto& [step, port, standsFor, files] = rows->front();
        source.editOf = {step, port, Reference::parse(standsFor), files};
        return true;
    });
    takeMember(keys, "letterbox", [&](const Json& list) {
        if (isListOfNumbers(list, 3) && list[0] > 0) source.letterbox = Letterbox{list[0], list[1], list[2]};
        return source.letterbox.has_value();
    });
    source.annotations = annotationsIn(keys);
}

Annotations windowKeysOf(const Source& source) {
    Json fields = Json::object();
    if (source.preset) fields["preset"] = *source.preset;
    if (source.calledAt) fields["called_at"] = *source.calledAt;
    if (source.noBoxesFor) fields["no_boxes_for"] = *source.noBoxesFor;
    if (source.baselineOf) fields["baseline_of"] = source.baselineOf->text();
    if (const auto& pair = source.pairedByHand)
        fields["paired_by_hand"] = Json::array({pair->first, pair->second});
    if (const auto& edit = source.editOf)
        fields["edit_of"] = Json::array({edit->step, edit->port, edit->standsFor.text(), edit->files});
    if (const auto& fit = source.letterbox)
        fields["letterbox"] = {plainNumber(fit->gain), plainNumber(fit->padX), plainNumber(fit->padY)};
    return besideAnnotations(fields, source.annotations);
}

void readWindowKeys(Json keys, Step& step) {
    takeField(keys, "group", step.group);
    takeField(keys, "called_at", step.calledAt);
    takeMember(keys, "bypassed_by", [&](const Json& list) {
        const auto rows = rowsIn<std::string, std::string, std::string>(list);
        if (!rows) return false;
        step.bypassedBy.emplace();
        for (const auto& [reader, port, output] : *rows) step.bypassedBy->push_back({reader, port, output});
        return true;
    });
    takeMember(keys, "class_names", [&](const Json& list) {
        const auto rows = rowsIn<Json, std::string>(list);
        const auto isNumbered = [](const auto& row) { return std::get<0>(row).is_number_integer(); };
        if (!rows || !std::ranges::all_of(*rows, isNumbered)) return false;
        for (const auto& [number, name] : *rows) step.classNames.emplace(number.get<std::int64_t>(), name);
        return true;
    });
    step.annotations = annotationsIn(keys);
}

Annotations windowKeysOf(const Step& step) {
    Json fields = Json::object();
    if (!step.group.empty()) fields["group"] = step.group;
    if (step.calledAt) fields["called_at"] = *step.calledAt;
    if (step.bypassedBy) {
        Json& list = fields["bypassed_by"] = Json::array();
        for (const auto& [reader, port, output] : *step.bypassedBy)
            list.push_back(Json::array({reader, port, output}));
    }
    if (!step.classNames.empty()) fields["class_names"] = step.classNames;
    return besideAnnotations(fields, step.annotations);
}

void readWindowKeys(Json keys, Experiment& experiment, const std::filesystem::path& folder) {
    takeField(keys, "note", experiment.note);
    takeMember(keys, "opened_model", [&](const Json& record) {
        if (const auto model = openedModelIn(record))
            experiment.model = std::make_shared<const OpenedModel>(*model);
        return experiment.model != nullptr;
    });
    takeMember(keys, "scored_on", [&](const Json& record) {
        return (experiment.dataset = datasetSourceIn(record, folder)).has_value();
    });
    takeMember(keys, "view", [&](const Json& view) {
        experiment.view = viewIn(view, folder);
        return view.is_object();
    });
    if (keys.contains("pinned_views")) readPins(keys["pinned_views"], experiment, folder);
    if (keys.contains("figures")) readFigures(keys["figures"], experiment);
    keys.erase("pinned_views");
    keys.erase("figures");
    experiment.annotations = annotationsIn(keys);
}

Annotations windowKeysOf(const Experiment& experiment, const std::filesystem::path& folder) {
    Json fields = Json::object();
    if (!experiment.note.empty()) fields["note"] = experiment.note;
    if (experiment.model) fields["opened_model"] = openedModelJson(*experiment.model);
    if (experiment.dataset) fields["scored_on"] = datasetSourceJson(*experiment.dataset, folder);
    if (Json view = viewJson(experiment.view, folder); !view.empty()) fields["view"] = std::move(view);
    if (experiment.pins) {
        for (const Pin& pin : *experiment.pins) {
            Json entry{{"name", pin.name},
                       {"caption", pin.caption},
                       {"view", viewJson(pin.view, folder)},
                       {"experiment", parseJson(experimentText(pin.experiment, folder))}};
            if (!pin.digests.empty()) entry["data"] = pin.digests;
            fields["pinned_views"].push_back(withAnnotations(entry, pin.annotations));
        }
    }
    for (const Figure& figure : experiment.figures) fields["figures"][figure.name] = figureJson(figure);
    const auto relative = [&](const std::filesystem::path& path) { return path.lexically_proximate(folder); };
    if (experiment.unreadablePins)
        fields["pinned_views"] = parseJson(withPathsChanged(*experiment.unreadablePins, relative).json);
    if (experiment.unreadableFigures) fields["figures"] = parseJson(experiment.unreadableFigures->json);
    return besideAnnotations(fields, experiment.annotations);
}

Unreadable withPathsChanged(Unreadable pins, const PathChange& change) {
    Json list = parseJson(pins.json);
    if (!list.is_array()) return pins;
    const Json::json_pointer with("/view/with"), inputs("/experiment/inputs");
    for (Json& pin : list) {
        if (pin.contains(with) && pin[with].is_string()) {
            const ComparedWith compared = parseComparedWith(pin[with].get<std::string>());
            if (const auto* file = std::get_if<WithFile>(&compared))
                pin[with] = comparedWithText(WithFile{change(file->path)});
        }
        if (!pin.contains(inputs)) continue;
        for (Json& input : pin[inputs]) {
            if (input.contains("file") && input["file"].is_string())
                input["file"] = change(input["file"].get<std::string>()).generic_string();
        }
    }
    pins.json = jsonText(list);
    return pins;
}

} // namespace loupe
