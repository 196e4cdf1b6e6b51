#include "engine/model/decoded_pipeline.h"

#include <algorithm>

#include "engine/edit/overrides.h"
#include "engine/graph/steps.h"
#include "kernels/error.h"

namespace loupe {
namespace {

/// An export's own threshold from here up was meant for the eye, and a lower one for scoring.
constexpr double lowestShownScore = 0.2;

/// Gives the user's thresholds to the NMS steps inside the graph, and returns whether they settle the score.
bool setGraphThresholds(Experiment& experiment, const Settings& options) {
    bool settlesScore = false;
    for (Step& step : experiment.steps) {
        if (!keepsBoxes(step)) continue;
        for (const char* name : {"iou_threshold", "score_threshold"}) {
            if (options.contains(name) && step.attrs.contains(name)) step.attrs[name] = options.at(name);
        }
        const auto own = step.attrs.find("score_threshold");
        settlesScore |= own != step.attrs.end() &&
                        (options.contains("score_threshold") || numberIn(own->second) >= lowestShownScore);
    }
    return settlesScore;
}

void addDetections(Tracer& tracer, const heads::Decoding& decoding, const Settings& options) {
    const auto optionOr = [&](const char* name, double otherwise) {
        return options.contains(name) ? options.at(name) : Setting(otherwise);
    };
    Step last{.name = "detections", .op = "detections", .attrs = {{"box_format", decoding.boxFormat}}};
    last.inputs = {{"boxes", tracer.place(*decoding.boxes, "boxes")},
                   {"scores", tracer.place(decoding.scores, "scores")}};
    if (decoding.classes) last.inputs["classes"] = tracer.place(*decoding.classes, "classes");
    if (decoding.count && !decoding.iouThreshold)
        last.inputs["count"] = tracer.place(*decoding.count, "count");
    const bool isTurned = decoding.boxFormat == "cxcywha";
    if (isTurned) last.attrs["angle_unit"] = "radians";
    if (decoding.normalised) last.attrs["units"] = "fractions";

    Experiment& experiment = tracer.experiment;
    const bool graphSuppresses = std::ranges::any_of(experiment.steps, keepsBoxes);
    const Setting scoreThreshold = optionOr("score_threshold", decoding.scoreThreshold);
    if (decoding.iouThreshold && !graphSuppresses) {
        experiment.steps.push_back({"kept",
                                    "nms",
                                    last.inputs,
                                    {{"box_format", decoding.boxFormat},
                                     {"iou_threshold", optionOr("iou_threshold", *decoding.iouThreshold)},
                                     {"score_threshold", scoreThreshold}}});
        if (isTurned) experiment.steps.back().like = "ultralytics";
        for (auto& [port, source] : last.inputs) source = {"kept", port};
    } else if (!setGraphThresholds(experiment, options)) {
        last.attrs["score_threshold"] = scoreThreshold;
    }
    last.inputs["placement"] = {"fitted", "placement"};
    experiment.steps.push_back(std::move(last));
}

} // namespace

std::map<std::string, std::string> DecodedPipeline::formatSettings(const std::string& format) const {
    std::map<std::string, std::string> settings{{"detections.box_format", format}};
    // Overlaps are the same whichever axis comes first, but the NMS's own boxes are then drawn the right way.
    const Step* kept = experiment.findStep("kept");
    const auto areCorners = [](const std::string& word) { return word == "xyxy" || word == "yxyx"; };
    if (kept && areCorners(format) && areCorners(attributesOf(*kept).word("box_format")))
        settings["kept.box_format"] = format;
    return settings;
}

Experiment withAssignments(Experiment experiment, const std::map<std::string, std::string>& settings) {
    for (const auto& [target, value] : settings) applySetting(experiment, target, value);
    return experiment;
}

DecodedPipeline decodedUnder(const OpenGraph& graph, const PhotoRecipe& recipe) {
    Tracer base = graph.tracer;
    base.experiment = withAssignments(base.experiment, settingsOf(recipe));
    std::vector<Reference> wanted = graph.outputs;
    wanted.push_back({"fitted"});
    std::vector<Traced> outputs = base.fetch(wanted);
    const Traced picture = outputs.back();
    outputs.pop_back();

    const auto task = graph.model.metadata.find("task");
    const std::string named = graph.options.contains("head") ? settingText(graph.options.at("head")) : "";
    for (const heads::Head& head : heads::allHeads()) {
        if ((!named.empty() && head.name != named) || outputs.empty()) continue;
        Tracer tracer = base;
        heads::Site site{tracer,
                         outputs,
                         graph.model.outputs,
                         picture,
                         graph.namedClasses,
                         task == graph.model.metadata.end() ? "" : task->second,
                         !named.empty()};
        std::optional<heads::Decoding> decoding;
        try {
            decoding = head.decode(site);
        } catch (const Error& error) {
            if (site.insists) fail("the head {} does not fit the model's outputs: {}", named, error.what());
        }
        if (!decoding && site.insists) {
            Words shapes;
            for (const Traced& output : outputs) shapes.push_back(shapeText(output.shape()));
            fail("the head {} does not fit outputs of {}", named, listed(shapes, "and"));
        }
        if (!decoding) continue;
        if (decoding->boxes) addDetections(tracer, *decoding, graph.options);
        wanted.push_back(decoding->boxes ? Reference{"detections"}
                                         : tracer.place(*decoding->result, "result"));
        tracer.prune(wanted);
        DecodedPipeline decoded{recipe, std::move(tracer.experiment), &head, *decoding};
        if (decoded.detects())
            decoded.experiment =
                withAssignments(decoded.experiment, decoded.formatSettings(decoding->boxFormat));
        return decoded;
    }
    setGraphThresholds(base.experiment, graph.options);
    return {recipe, std::move(base.experiment)};
}

} // namespace loupe
