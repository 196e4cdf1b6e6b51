#include "engine/analysis/compare/narrowing.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

/// A coarser step leaves a score from 0 to 1 with fewer than ten levels.
constexpr double coarsestForScores = 0.1;

class Narrowing {
public:
    Narrowing(Side& side, std::string precision, const std::stop_token& stop)
        : side_(side), original_(side.experiment), precision_(std::move(precision)), stop_(stop) {}

    void apply(const Executor& executor) {
        std::set<Reference> used;
        for (const Step& step : original_.steps) {
            used.insert({step.name});
            for (const auto& [port, source] : step.inputs) used.insert(source);
        }
        run_ = executor.run({original_, side_.settings, {used.begin(), used.end()}}, stop_);
        side_.experiment.steps.clear();
        for (const Input& input : original_.inputs) holdOutputsOf(input.name);
        for (Step step : original_.steps) {
            for (auto& [port, source] : step.inputs) {
                // A gradient is still taken between the same two tensors.
                if (port != "wrt" && port != "of") source = side_.at(source);
            }
            if (const auto follow = opOf(step).compare.followPrecision) follow(step, precision_);
            holdOutputsOf(std::string(side_.experiment.steps.emplace_back(std::move(step)).name));
        }
        addNotes();
    }

private:
    void addNotes() {
        side_.notes.push_back(
            precision_ == "int8"
                ? "Each float tensor is quantised to int8 over its own range, with one scale and zero point."
            : precision_ == "float16"
                ? "Each wider float tensor is rounded to float16, and IoU is computed in it."
                : "Each wider float tensor is rounded to bfloat16.");
        for (const Step& step : original_.steps) {
            if (hasRole(&step, OpRole::RunsNetwork))
                side_.notes.push_back(fmt::format(
                    "The layers inside {} are left alone. To test those, compare with the exported model.",
                    step.name));
        }
    }

    Reference add(const std::string& op, const Reference& x, Settings attrs, const std::string& stem) {
        std::string name = stem;
        for (int number = 2;
             original_.findStep(name) || original_.findInput(name) || side_.experiment.findStep(name);
             ++number)
            name = stem + std::to_string(number);
        side_.experiment.steps.push_back({name, op, {{"x", x}}, std::move(attrs)});
        return {name};
    }

    /// A program decodes in float what its int8 model gives. Rounding that again would also hide the damage.
    bool followsTheModel(const std::string& name) const {
        if (!original_.model) return false;
        const auto leadsTo = [&](const auto& output) {
            const Experiment before = leadingTo(original_, output.second.name);
            return before.findStep(name) || before.findInput(name);
        };
        const auto isHere = [&](const auto& output) {
            return original_.findStep(output.second.name) != nullptr;
        };
        return std::ranges::any_of(original_.model->outputs, isHere) &&
               std::ranges::none_of(original_.model->outputs, leadsTo);
    }

    void holdOutputsOf(const std::string& name) {
        const LoadedFile* file = run_.fileOf(name);
        const Step* step = original_.findStep(name);
        // A model's file, and where a photo lies in its padding, are no tensors of an export.
        if ((file && file->model) || (precision_ == "int8" && followsTheModel(name))) return;
        for (auto output = run_.tensors.lower_bound({name});
             output != run_.tensors.end() && output->first.name == name; ++output) {
            if (!hasRole(step, OpRole::FitsPhoto) || output->first.output.empty())
                hold(output->first, output->second, file);
        }
    }

    /// Returns the scale and zero point, or nothing if int8 cannot hold the values.
    std::optional<Settings> gridFor(const Reference& reference, const Tensor& tensor,
                                    const LoadedFile* file) {
        Statistics range = statisticsOf(tensor, stop_);
        if (range.finite < tensor.size()) return std::nullopt;
        if (file && file->rangeOfArray) {
            std::tie(range.lowest, range.highest) = *file->rangeOfArray;
            if (reference.output == "scores")
                side_.notes.push_back(
                    fmt::format("The boxes and scores of {} come from one tensor, so they share its scale.",
                                reference.name));
        }
        const double lowest = std::min(0.0, range.lowest);
        const double scale = std::clamp((std::max(0.0, range.highest) - lowest) / 255, 1e-37, 1e37);
        const auto isThisOutput = [&](const auto& output) { return output.second == reference; };
        if (original_.model && std::ranges::any_of(original_.model->outputs, isThisOutput) &&
            scale > coarsestForScores)
            side_.notes.push_back(fmt::format(
                "All of {} shares one scale, in steps of {:.3g}, which destroys any scores that it holds.",
                reference.text(), scale));
        return Settings{{"scale", scale},
                        {"zero_point", std::clamp(std::round(-128 - lowest / scale), -128.0, 127.0)}};
    }

    void hold(const Reference& reference, const Tensor& tensor, const LoadedFile* file) {
        if (!isFloat(tensor.dtype()) || sizeOf(tensor.dtype()) < (precision_ == "int8" ? 2 : 4)) return;
        const std::string stem = reference.name + (reference.output.empty() ? "" : '_' + reference.output);
        const std::string narrowName = stem + "_as_" + precision_;
        Reference narrow;
        if (precision_ == "int8") {
            const std::optional<Settings> grid = gridFor(reference, tensor, file);
            if (!grid) {
                side_.leftAlone.push_back(reference);
                return side_.notes.push_back(fmt::format(
                    "{} holds NaN or infinity, which int8 cannot, so it is left alone.", reference.text()));
            }
            Settings quantize = *grid;
            quantize.insert({{"to", "int8"}, {"straight_through", true}});
            narrow = add("dequantize", add("quantize", reference, quantize, narrowName), *grid,
                         stem + "_dequantised");
        } else {
            narrow = add("cast", reference, {{"to", precision_}}, narrowName);
        }
        side_.held[reference] =
            add("cast", narrow, {{"to", std::string(nameOf(tensor.dtype()))}}, stem + "_held");
    }

    Side& side_;
    const Experiment original_;
    std::string precision_;
    const std::stop_token& stop_;
    RunResult run_;
};

} // namespace

void holdInPrecision(Side& side, const std::string& precision, const Executor& executor,
                     const std::stop_token& stop) {
    Narrowing(side, precision, stop).apply(executor);
}

} // namespace loupe
