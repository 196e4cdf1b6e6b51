#include "engine/edit/starters.h"

#include <algorithm>
#include <cmath>

#include "engine/edit/dropped_files.h"
#include "engine/edit/edits.h"
#include "engine/edit/filter_presets.h"
#include "engine/edit/known_tensors.h"
#include "engine/tensor/layout.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

Step castOf(const Reference& source) {
    return {
        .name = "floats", .op = "cast", .inputs = {{"x", source}}, .attrs = {{"to", std::string("float32")}}};
}

std::string stemFor(const Op& op) {
    static const std::map<std::string, std::string> stems{
        {"dilation2d", "grown"}, {"erosion2d", "shrunk"}, {"where", "found"}, {"select", "chosen"}};
    const auto stem = stems.find(op.name);
    return stem == stems.end() ? op.name : stem->second;
}

/// A level that the brighter part of a tensor passes, in three digits.
double tellingThreshold(const Tensor* tensor) {
    if (!tensor) return 0;
    const Statistics statistics = sampledStatistics(*tensor);
    const double level =
        std::min(statistics.mean + statistics.deviation / 2, (statistics.mean + statistics.highest) / 2);
    if (!isFloat(tensor->dtype())) return std::floor(level);
    if (level == 0 || !std::isfinite(level)) return 0;
    const double unit = std::pow(10, 2 - std::floor(std::log10(std::abs(level))));
    return std::round(level * unit) / unit;
}

class Starter {
public:
    Starter(Experiment& experiment, const RunResult& known) : experiment_(experiment), known_(known) {}

    std::string add(const Op& op, const std::string& selected) {
        if (op.name == "nms") return addNms(selected);
        if (op.name == "gradient") return addGradient(selected);

        const Signature signature = op.signatureFor({});
        const bool wantsPicture = signature.findPort("filter") || signature.findPort("condition");
        const Reference source{wantsPicture ? pictureNear(selected) : selected, ""};
        Step step{.name = stemFor(op), .op = op.name};
        const bool logical = op.name.starts_with("logical_");
        for (const Port& port : signature.ports) {
            if (port.role == PortRole::Condition || (logical && port.name == "x")) {
                step.inputs[port.name] = op.name == "select" ? maskFor(source) : maskOf(source);
            } else if (port.name == "x" || &port == &signature.ports.front()) {
                step.inputs[port.name] = op.name == "select" ? unmasked(source) : source;
            }
        }
        setAttributes(op, step, tensorAt(source));
        const std::string name = addStep(experiment_, step);
        for (const Port& port : signature.ports) {
            if (port.optional || step.inputs.contains(port.name)) continue;
            wireLiteral(experiment_, name, port.name, literalFor(op, port, tensorAt(*mainSource(step))));
        }
        return name;
    }

private:
    const Tensor* tensorAt(const Reference& reference) const {
        return knownTensor(experiment_, reference, known_);
    }

    bool holdsBoxes(const std::string& name) const {
        return known_.fileOf(name) && known_.fileOf(name)->kind == FileKind::Boxes;
    }

    /// `selected`, unless that is a list of boxes or indices and there is an image to use instead.
    std::string pictureNear(const std::string& selected) const {
        const Step* step = experiment_.findStep(selected);
        if (!holdsBoxes(selected) && !(step && (step->op == "nms" || step->op == "where"))) return selected;
        for (const Input& input : experiment_.inputs) {
            if (known_.fileOf(input.name) && !holdsBoxes(input.name)) return input.name;
        }
        return selected;
    }

    Reference maskOf(const Reference& source) {
        const Tensor* tensor = tensorAt(source);
        if (tensor && (tensor->dtype() == DType::Bool || isComplex(tensor->dtype()))) return source;
        const std::string mask =
            addStep(experiment_, {.name = "mask", .op = "greater", .inputs = {{"x", source}}});
        wireLiteral(experiment_, mask, "y",
                    {.literal = Tensor::scalar(numberType(tensor), tellingThreshold(tensor))});
        return {mask, ""};
    }

    /// The latest mask that fits and that nothing reads yet, or else a new one.
    Reference maskFor(const Reference& source) {
        const Tensor* tensor = tensorAt(source);
        for (auto step = experiment_.steps.rbegin();
             tensor && tensor->dtype() != DType::Bool && step != experiment_.steps.rend(); ++step) {
            const Tensor* mask = tensorAt({step->name});
            if (mask && mask->spec() == TensorSpec{DType::Bool, tensor->shape()} &&
                readersOf(experiment_, step->name).empty())
                return {step->name};
        }
        return maskOf(source);
    }

    /// What a mask was made from.
    Reference unmasked(Reference source) const {
        while (tensorAt(source) && tensorAt(source)->dtype() == DType::Bool) {
            const Step* step = experiment_.findStep(source.name);
            if (!step || !mainSource(*step)) break;
            source = *mainSource(*step);
        }
        return source;
    }

    static DType numberType(const Tensor* like) {
        return like && isReal(like->dtype()) ? like->dtype() : DType::Float32;
    }

    static Source literalFor(const Op& op, const Port& port, const Tensor* x) {
        if (port.role == PortRole::Filter) return presetFilter("disk", 5);
        if (op.name.starts_with("logical_")) return {.literal = Tensor::scalar(DType::Bool, 1)};
        if (port.name == "size") return {.literal = Tensor::ofNumbers(DType::Int32, {2}, {64, 64})};
        if (op.name == "gather") return {.literal = Tensor::ofNumbers(DType::Int64, {1}, {0})};
        double number = tellingThreshold(x);
        if (op.name == "select") number = 0;
        if (op.name == "multiply" || op.name == "divide") number = 2;
        return {.literal = Tensor::scalar(numberType(x), number)};
    }

    static void setAttributes(const Op& op, Step& step, const Tensor* x) {
        if (x && op.findAttribute("data_format") && looksChannelsFirst(x->shape()))
            step.attrs["data_format"] = std::string("NCHW");
        if (op.name == "cast") {
            step.attrs["to"] = std::string(x && x->dtype() == DType::Float32 ? "float16" : "float32");
        }
    }

    /// Throws Error for an array that may hold boxes but cannot be wired as it is.
    std::optional<Step> nmsOfArrays(const Words& names) const {
        for (const std::string& name : names) {
            const Tensor* boxes = tensorAt({name});
            const LoadedFile* file = known_.fileOf(name);
            if (!boxes || (file && file->kind == FileKind::Image)) continue;
            const bool listsBoxes = (boxes->rank() == 2 || boxes->rank() == 3) && boxes->shape().back() == 4;
            for (const std::string& other : listsBoxes ? names : Words{}) {
                const Tensor* scores = tensorAt({other});
                if (other != name && scores && areScoresOf(*boxes, *scores)) {
                    return Step{"kept", "nms", {{"boxes", {name}}, {"scores", {other}}}};
                }
            }
            if (file && !file->alternatives.empty()) {
                fail(
                    "{} was read as a plain array, {}; to read it as boxes, choose what the file holds with "
                    "its option box_format or format",
                    name, specText(boxes->spec()));
            }
        }
        return std::nullopt;
    }

    std::string addNms(const std::string& selected) {
        Words candidates = namesOf(experiment_.inputs);
        candidates.insert(candidates.begin(), selected);
        for (const std::string& name : candidates) {
            if (holdsBoxes(name)) return addStep(experiment_, nmsOf(name, known_.fileOf(name)->hasClasses));
        }
        if (const auto step = nmsOfArrays(candidates)) return addStep(experiment_, *step);

        // With no boxes yet, three typed ones give the thresholds something to act on.
        const Tensor* picture = tensorAt({selected, ""});
        const bool sized = picture && picture->rank() >= 2;
        const double unit =
            sized ? std::max<Index>(std::min(picture->shape()[0], picture->shape()[1]) / 10, 1) : 10;
        std::vector<double> corners{1, 1, 6, 6, 2, 1, 7, 6, 4, 4, 9, 9};
        for (double& corner : corners) corner *= unit;
        const std::string name = addStep(experiment_, {.name = "kept", .op = "nms"});
        wireLiteral(experiment_, name, "boxes",
                    {.literal = Tensor::ofNumbers(DType::Float32, {3, 4}, corners)});
        wireLiteral(experiment_, name, "scores",
                    {.literal = Tensor::ofNumbers(DType::Float32, {3}, {0.9, 0.8, 0.7})});
        return name;
    }

    std::string addGradient(const std::string& selected) {
        const Step* step = experiment_.findStep(selected);
        const Reference of{selected, ""};
        const auto makesFloats = [&](const Step& earlier) {
            return tensorAt({earlier.name}) && isFloat(tensorAt({earlier.name})->dtype());
        };
        const Reference wrt = step ? originOf(experiment_, mainSource(*step).value_or(of), makesFloats) : of;
        return addStep(experiment_,
                       {.name = "d_" + wrt.name, .op = "gradient", .inputs = {{"of", of}, {"wrt", wrt}}});
    }

    Experiment& experiment_;
    const RunResult& known_;
};

} // namespace

std::string addStarter(Experiment& experiment, const Op& op, const std::string& selected,
                       const RunResult& known) {
    if (!experiment.findInput(selected) && !experiment.findStep(selected)) {
        fail("{} needs something to read: open a file first", op.title);
    }
    return Starter(experiment, known).add(op, selected);
}

void usePreset(Experiment& experiment, const std::string& step, const std::string& port,
               std::string_view preset, Index size, const RunResult& known) {
    const std::optional<Reference> source = mainSource(stepNamed(experiment, step));
    const Tensor* x = source ? knownTensor(experiment, *source, known) : nullptr;
    Source filter = presetFilter(preset, size, x && isFloat(x->dtype()) ? x->dtype() : DType::Float32);
    if (x && isInteger(x->dtype()) && isFloat(filter.literal->dtype())) {
        rewire(experiment, step, "x", Reference{addStep(experiment, castOf(*source), step), ""});
    }
    wireLiteral(experiment, step, port, std::move(filter));
}

} // namespace loupe
