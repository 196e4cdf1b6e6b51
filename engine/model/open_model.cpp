#include "engine/model/open_model.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/runs.h"
#include "engine/dataset/class_lists.h"
#include "engine/graph/groups.h"
#include "engine/model/class_names.h"
#include "engine/model/graph/graph_import.h"
#include "engine/model/model_inputs.h"
#include "engine/model/recipe_search.h"
#include "engine/model/whole_model.h"
#include "engine/runtime/session.h"

namespace loupe {
namespace {

/// Each of these options is an attribute of that op.
const std::map<std::string, std::string> optionOps{{"channels", "normalise"},
                                                   {"scale", "normalise"},
                                                   {"mean", "normalise"},
                                                   {"std", "normalise"},
                                                   {"fit", "fit"},
                                                   {"fill", "fit"},
                                                   {"size", "fit"},
                                                   {"score_threshold", "nms"},
                                                   {"iou_threshold", "nms"},
                                                   {"runtime", "network"},
                                                   {"provider", "network"},
                                                   {"time_limit", "network"}};

Settings checkedOptions(Settings options) {
    Words heads = namesOf(heads::allHeads());
    heads.emplace_back("none");
    for (auto& [key, value] : options) {
        if (std::ranges::count(modelOptionNames(), key) == 0)
            throw Error(unknownWord("option", key, modelOptionNames()));
        if (optionOps.contains(key)) value = findOp(optionOps.at(key))->findAttribute(key)->validated(value);
        if (key == "head" && std::ranges::count(heads, settingText(value)) == 0)
            throw Error(unknownWord("head", settingText(value), heads));
    }
    return options;
}

/// Folds the steps into Prepare, Network and Decode, with the NMS and the result on cards of their own.
void arrangeInGroups(Experiment& experiment, std::size_t preparing) {
    constexpr std::size_t mostLeftLoose = 8;
    std::vector<Step>& steps = experiment.steps;
    if (preparing == 0 && steps.size() <= mostLeftLoose) return;
    const auto network =
        std::ranges::find_if(steps, [](const Step& step) { return hasRole(&step, OpRole::RunsNetwork); });
    std::string later = "Decode";
    for (auto step = steps.begin(); step != steps.end(); ++step) {
        step->group = static_cast<std::size_t>(step - steps.begin()) < preparing ? "Prepare"
                      : network != steps.end() && step <= network                ? "Network"
                                                                                 : later;
        if (step->name == "kept") later = "Select";
        if (step->name == "kept" || step + 1 == steps.end()) step->group.clear();
    }
    for (const StepGroup& group : groupsOf(experiment)) {
        if (group.end == group.begin + 1) steps[group.begin].group.clear();
    }
}

/// This holds one model while its experiment is built.
class Opener {
public:
    Opener(const Executor& executor, const ModelRequest& request, const RunSettings& settings,
           const JobControl& control)
        : executor_(executor),
          request_(request),
          settings_(settings),
          control_(control),
          options_(checkedOptions(request.options)),
          model_(executor.session()
                     .files()
                     .load(request.model.file, request.model.options, control)
                     .file->model),
          tracer_(executor, settings, control.stop) {
        if (!model_)
            fail("{}: it is not a model; give a .onnx file or a TF.js model.json",
                 request.model.file.string());
    }

    Experiment open() {
        const std::map<std::string, Traced> given = feedInputs();
        const std::size_t preparing = image_ ? tracer_.experiment.steps.size() : 0;
        addGraph(given);
        notes_.digest = digestOfGraphSteps(tracer_.experiment, notes_);
        Experiment experiment = image_ ? decoded() : tracer_.experiment;
        arrangeInGroups(experiment, preparing);
        experiment.title = request_.model.file.filename().string();
        if (!experiment.steps.empty())
            experiment.view.subject = {notes_.result = experiment.steps.back().name};
        if (experiment.findStep("detections")) experiment.view.kind = ViewKind::Output;
        if (!experiment.findStep("detections") && image_) experiment.view.before = "photo";
        experiment.model = std::make_shared<const OpenedModel>(notes_);
        validate(experiment);
        return experiment;
    }

private:
    std::map<std::string, Traced> feedInputs() {
        const Words fed = namesOf(request_.feeds);
        std::set<std::string> read(model_->outputs.begin(), model_->outputs.end());
        const std::vector<bool> needed = model_->nodesBehind(model_->outputs, fed);
        for (std::size_t place = 0; place < needed.size(); ++place) {
            if (needed[place])
                std::ranges::copy(model_->nodes[place].reads(), std::inserter(read, read.end()));
        }
        const auto isLacking = [&](const std::string& name) {
            return read.contains(name) && std::ranges::count(fed, name) == 0;
        };
        image_ = imageInputOf(*model_);
        if (!image_ && request_.photo)
            fail("the model takes no image: its inputs are {}", inputsText(model_->inputs));
        if (image_ && !request_.photo && !isLacking(image_->name)) image_ = nullptr;
        reserveNames(fed);

        // Without a photo, one grey pixel holds its place.
        if (image_)
            tracer_.experiment.inputs.push_back(
                {"photo", request_.photo.value_or(Source{
                              .literal = Tensor::ofNumbers(DType::UInt8, {1, 1, 3}, {128, 128, 128})})});
        tracer_.experiment.inputs.push_back({Tracer::modelName, request_.model});
        std::map<std::string, Traced> given;
        for (const Input& feed : request_.feeds) {
            if (!given.emplace(feed.name, feedFile(tracer_, *model_, feed)).second)
                fail("\"{}\" is fed twice", feed.name);
        }
        if (image_)
            given.try_emplace(image_->name,
                              addPreparation(tracer_, *model_, *image_, options_, notes_.assumptions));
        photoMatters_ = request_.photo && image_ && isLacking(image_->name);
        std::vector<DeclaredTensor> missing;
        for (const DeclaredTensor& input : model_->inputs) {
            if (!isLacking(input.name) || given.contains(input.name)) continue;
            if (isSideInput(input)) {
                given[input.name] = feedSideInput(tracer_, input, options_, notes_.assumptions);
            } else {
                missing.push_back(input);
            }
        }
        if (!missing.empty())
            fail("the model also needs {}; give each with --input NAME=FILE", inputsText(missing));
        return given;
    }

    static std::string inputsText(const std::vector<DeclaredTensor>& inputs) {
        Words each;
        for (const DeclaredTensor& input : inputs)
            each.push_back(fmt::format("\"{}\" ({})", input.name, input.text()));
        return each.empty() ? "none" : listed(each, "and");
    }

    /// The fixed names come first, then the outputs', and every other name gives way to those.
    void reserveNames(const Words& fed) {
        for (const char* name : {Tracer::modelName, "network"}) tracer_.reserve(name);
        if (image_) {
            for (const char* name : {"photo", "rgb", "fitted", "fed", "kept", "detections"})
                tracer_.reserve(name);
        }
        for (const std::string& output : model_->outputs) {
            const bool isFed = std::ranges::count(fed, output) > 0;
            outputNames_.push_back(tracer_.unusedName(plainName(output) + (isFed ? "_output" : "")));
        }
        tracer_.reserve("kept");
    }

    void addGraph(const std::map<std::string, Traced>& given) {
        Settings networkAttrs = options_;
        std::erase_if(networkAttrs,
                      [](const auto& option) { return !findOp("network")->findAttribute(option.first); });
        for (const auto& [tensor, value] : given) {
            if (value.at) notes_.inputs.emplace_back(tensor, *value.at);
            if (!value.at) notes_.constants.emplace_back(tensor, value.tensor);
        }
        ImportedGraph imported = importGraph(tracer_, *model_, given, networkAttrs);
        for (const std::string& note : imported.notes)
            notes_.assumptions.push_back(fmt::format("The runtime runs more of the graph, since {}.", note));

        std::vector<Reference> kept;
        for (Traced& output : imported.outputs)
            kept.push_back(*(output.at = tracer_.place(output, "constant")));
        for (const auto& [tensor, source] : notes_.inputs) kept.push_back(source);
        if (image_) kept.push_back({"fed"});
        tracer_.prune(kept);
        const auto suppression = std::ranges::find_if(tracer_.experiment.steps, keepsBoxes);
        if (suppression != tracer_.experiment.steps.end() && std::ranges::count(outputNames_, "kept") == 0)
            tracer_.name({.at = Reference{suppression->name}}, "kept");
        for (std::size_t i = 0; i < outputNames_.size(); ++i)
            notes_.outputs.emplace_back(model_->outputs[i],
                                        *tracer_.name(imported.outputs[i], outputNames_[i]).at);
        // Naming may have renamed what an input was wired to.
        for (auto& [tensor, source] : notes_.inputs) source = tracer_.place({.at = source}, "");
    }

    Experiment decoded() {
        const bool hasNamesFile = options_.contains("names");
        ClassNames names =
            hasNamesFile ? classNamesInFile(settingText(options_.at("names"))) : classNamesIn(*model_);
        const auto outputs = notes_.outputs | std::views::values;
        const OpenGraph graph{tracer_,
                              *model_,
                              {outputs.begin(), outputs.end()},
                              options_,
                              hasNamesFile ? 0 : std::ssize(names)};
        FoundRecipe found = findRecipe(graph, {executor_, settings_, control_, *image_->dtype,
                                               imageFormOf(*image_)->channels, photoMatters_});
        const heads::Decoding& decoding = found.pipeline.decoding;
        Experiment experiment = std::move(found.pipeline.experiment);

        notes_.recipes = found.tried;
        notes_.reason = found.reason;
        notes_.expectedValues = found.expectedValues;
        notes_.head = found.pipeline.head ? found.pipeline.head->name : "none";
        notes_.headTitle = found.pipeline.head ? decoding.title : "Raw outputs";
        if (!found.pipeline.head && !options_.contains("head"))
            notes_.assumptions.emplace_back(
                "No known head fits the outputs, so they are left as they are, to look at and wire by hand.");
        if (!decoding.caveat.empty()) notes_.assumptions.push_back(decoding.caveat);
        if (!found.pipeline.head) return experiment;
        if (names.empty()) names = guessedNames(experiment, decoding);
        for (Step& step : experiment.steps) {
            if (keepsBoxes(step) || &step == &experiment.steps.back()) step.classNames = names;
        }
        return experiment;
    }

    ClassNames guessedNames(const Experiment& experiment, const heads::Decoding& decoding) {
        const bool hasOneClass = decoding.classCount == 1 || (decoding.classCount == 2 && decoding.boxes &&
                                                              experiment.findStep("class_numbers"));
        if (hasOneClass && decoding.boxes)
            return {{decoding.classCount - 1, decoding.onlyClass.empty() ? "object" : decoding.onlyClass}};
        const Index count =
            decoding.classCount > 0 ? decoding.classCount : classCountInside(experiment, decoding);
        std::optional<UsualClasses> usual = usualClasses(count);
        if (!usual) return {};
        notes_.assumptions.push_back(
            fmt::format("The file names no classes, so they are given {}'s names.", usual->source));
        return std::move(usual->names);
    }

    /// Finished detections do not show how many classes there are, but the tables that they were picked from
    /// do.
    Index classCountInside(const Experiment& experiment, const heads::Decoding& decoding) const {
        const RunResult result =
            executor_.run({experiment, settings_, {}, AlsoReport::Everything}, control_.stop);
        // TensorFlow's detection API numbers its classes from 1, and TFLite from 0.
        const bool countsFromOne = std::ranges::count(model_->outputs, "detection_classes") +
                                       std::ranges::count(model_->outputs, "detection_classes:0") >
                                   0;
        for (const Step& step : experiment.steps | std::views::reverse) {
            const Shape& shape = result.reports.at(step.name).spec.shape;
            if (shape.size() != 3 || std::ranges::max(shape) < 100) continue;
            const Index width = std::min(shape[1], shape[2]);
            if (width == 80 || width == 84 || width == 85) return 80;
            if (width == 90 || width == 91) return decoding.count && !countsFromOne ? 90 : 91;
        }
        // Most files with TensorFlow's four outputs were trained on COCO.
        return decoding.count && decoding.normalised ? (countsFromOne ? 91 : 90) : 0;
    }

    const Executor& executor_;
    const ModelRequest& request_;
    const RunSettings& settings_;
    const JobControl& control_;
    const Settings options_;
    const std::shared_ptr<const ModelGraph> model_;
    Tracer tracer_;
    /// It is set if the experiment prepares a photo.
    const DeclaredTensor* image_ = nullptr;
    /// There is a photo, and the outputs depend on it.
    bool photoMatters_ = false;
    Words outputNames_;
    OpenedModel notes_;
};

} // namespace

const Words& modelOptionNames() {
    static const Words names{
        "channels", "scale",           "mean",          "std",   "fit",     "fill",     "size",
        "head",     "score_threshold", "iou_threshold", "names", "runtime", "provider", "time_limit"};
    return names;
}

const DeclaredTensor* imageInputOf(const ModelGraph& model) {
    const auto found = std::ranges::find_if(
        model.inputs, [](const DeclaredTensor& input) { return imageFormOf(input).has_value(); });
    return found == model.inputs.end() ? nullptr : &*found;
}

std::vector<DeclaredTensor> tensorInputsOf(const ModelGraph& model) {
    std::vector<DeclaredTensor> inputs;
    std::ranges::copy_if(model.inputs, std::back_inserter(inputs), [&](const DeclaredTensor& input) {
        return &input != imageInputOf(model) && !isSideInput(input);
    });
    return inputs;
}

Experiment openModel(const Executor& executor, const ModelRequest& request, const RunSettings& settings,
                     const JobControl& control) {
    return Opener(executor, request, settings, control).open();
}

} // namespace loupe
