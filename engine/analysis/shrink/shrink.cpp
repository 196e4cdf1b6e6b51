#include "engine/analysis/shrink/shrink.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/analysis/compare/compare.h"
#include "engine/analysis/shrink/axes.h"
#include "engine/graph/pins.h"
#include "engine/graph/written_boxes.h"
#include "engine/io/json.h"

namespace loupe {
namespace {

/// This holds, for each axis of each input, the original indices that remain.
using Origins = std::vector<std::vector<std::vector<Index>>>;

std::vector<Index> placesUpTo(Index count) {
    std::vector<Index> places(count);
    std::iota(places.begin(), places.end(), 0);
    return places;
}

Index elementsIn(const Experiment& experiment) {
    Index count = 0;
    for (const Input& input : experiment.inputs) count += input.source.literal->size();
    return count;
}

class Shrinker {
public:
    Shrinker(const Executor& executor, const ShrinkRequest& request, const JobControl& control)
        : control_(control),
          executor_(executor.forTrials()),
          request_{leadingTo(request.experiment, request.reference.name),
                   request.settings,
                   request.against,
                   request.reference,
                   request.tolerance,
                   false} {
        // This also refuses a file, and settings that name nothing.
        sideOf(executor_,
               request.against.kind == CompareTarget::Kind::Precision ? Experiment{} : request.experiment,
               request.settings, request.against);
        std::erase_if(request_.against.settings, [&](const SettingChange& change) {
            const std::string name = Reference::parse(change.target).name;
            if (request_.experiment.findInput(name))
                fail("{} changes how a file is read, and a shrunk experiment has no files", change.text());
            return !request_.experiment.findStep(name);
        });
    }

    Shrunk run() {
        const Comparison whole = compare(executor_, request_, {control_.stop});
        for (const StepComparison& step : whole.steps) {
            if (!step.error.empty()) fail("step \"{}\" failed {}", step.reference.name, step.error);
        }
        if (!whole.differs)
            fail("{} does not differ from {}, so there is nothing to shrink", request_.reference->text(),
                 whole.with);

        const Experiment start = withoutDroppablePorts(writtenOut(request_.experiment, {}));
        Shrunk best = reduce(start);
        // A reshape or a fixed size keeps what comes before it from being cut.
        constexpr Index fewEnough = 64;
        if (const Words agreed = agreedSteps(whole);
            elementsIn(best.experiment) > fewEnough && !agreed.empty()) {
            const Experiment later = writtenOut(start, agreed);
            if (Shrunk other = differs(later) ? reduce(later) : best;
                elementsIn(other.experiment) < elementsIn(best.experiment))
                best = std::move(other);
        }
        request_.experiment = best.experiment;
        best.summary = compare(executor_, request_, {control_.stop}).steps.back().summary;
        best.trials = trials_;
        best.experiment.title =
            fmt::format("Where {} differs from {}", request_.reference->text(), whole.with);
        best.experiment.annotations.clear();
        best.experiment.figures.clear();
        best.experiment.unreadableFigures.reset();
        setPins(best.experiment, {});
        best.experiment.note =
            fmt::format("{} Compare it with {}.", best.headline(), request_.against.text());
        best.experiment.view = {.subject = {request_.reference->name}};
        return best;
    }

private:
    RunResult everyTensorOf(const Experiment& experiment) {
        RunRequest request{experiment, request_.settings};
        for (const std::string& name : experiment.names()) request.wanted.push_back({name});
        for (const Step& step : experiment.steps) {
            for (const auto& [port, source] : step.inputs) request.wanted.push_back(source);
        }
        return executor_.run(request, control_.stop);
    }

    /// Returns the experiment with literals in place of its files and of these steps.
    Experiment writtenOut(Experiment experiment, const Words& steps) {
        const RunResult result = everyTensorOf(experiment);
        for (Input& input : experiment.inputs) {
            if (input.source.literal) continue;
            const LoadedFile& file = *result.fileOf(input.name);
            input.source = file.kind == FileKind::Boxes ? writtenBoxes(file) : Source{.literal = file.tensor};
        }
        for (const std::string& name : steps) {
            if (std::erase_if(experiment.steps, [&](const Step& step) { return step.name == name; }) > 0)
                experiment.inputs.push_back({name, {.literal = result.tensors.at({name})}});
        }
        return leadingTo(experiment, request_.reference->name);
    }

    Experiment withoutDroppablePorts(Experiment experiment) {
        Experiment unwired = experiment;
        std::size_t removed = 0;
        for (Step& step : unwired.steps) {
            for (const std::string& port : opOf(step).shrink.droppablePorts)
                removed += step.inputs.erase(port);
        }
        if (removed > 0 && differs(unwired)) return leadingTo(unwired, request_.reference->name);
        return experiment;
    }

    /// Returns the steps before the first difference that a literal can stand in for.
    Words agreedSteps(const Comparison& whole) const {
        const std::vector<Step>& steps = request_.experiment.steps;
        // A step that reads history needs the steps themselves, and not only their results.
        if (std::ranges::any_of(steps, [](const Step& step) { return opOf(step).readsHistory; })) return {};
        Words names;
        for (std::size_t i = 0; i < whole.firstStep.value_or(0); ++i)
            names.push_back(whole.steps[i].reference.name);
        std::erase(names, request_.reference->name);
        for (const SettingChange& change : request_.against.settings)
            std::erase(names, Reference::parse(change.target).name);
        for (const Step& step : steps) {
            for (const auto& [port, source] : step.inputs) {
                if (!source.output.empty()) std::erase(names, source.name);
            }
        }
        return names;
    }

    bool differs(const Experiment& experiment) {
        ++trials_;
        request_.experiment = experiment;
        try {
            return compare(executor_, request_, {control_.stop}).differs;
        } catch (const Error&) {
            return false;
        }
    }

    Index extentOf(const SharedAxis& shared) const {
        Index least = maxElements;
        for (const auto& [input, axis] : shared.members)
            least = std::min(least, std::ssize(origins_[input][axis]));
        return least;
    }

    /// Keeps the cut if the two sides still differ. Members may differ in length, as before and after a
    /// window without padding, so a negative `first` counts from each one's end.
    bool tryWithout(const SharedAxis& shared, Index first, Index count) {
        const auto now = static_cast<double>(elementsIn(current_));
        reportFraction(control_, 1 - std::log1p(now) / std::log1p(std::max(now, startingElements_) + 1));
        Experiment smaller = current_;
        const auto cut = [&](std::vector<Index>& places) {
            const auto begin = first < 0 ? places.end() + first : places.begin() + first;
            places.erase(begin, begin + count);
        };
        for (const auto& [input, axis] : shared.members) {
            Source& source = smaller.inputs[input].source;
            std::vector<Index> places = placesUpTo(source.literal->shape()[axis]);
            cut(places);
            source.literal = entriesOf(*source.literal, axis, places);
            source = {source.file, source.options, source.literal};
        }
        if (!differs(smaller)) return false;
        current_ = std::move(smaller);
        for (const auto& [input, axis] : shared.members) cut(origins_[input][axis]);
        return true;
    }

    /// Takes out ever shorter runs, down to single entries, as delta debugging does.
    bool thin(const SharedAxis& shared) {
        const Index before = extentOf(shared);
        for (Index run = divideUp(before, 2);; run = divideUp(std::min(run, extentOf(shared)), 2)) {
            for (Index first = 0; first < extentOf(shared);) {
                const Index count = std::min(run, extentOf(shared) - first);
                if (count == extentOf(shared) || !tryWithout(shared, first, count)) first += count;
            }
            if (run <= 1) return extentOf(shared) < before;
        }
    }

    /// Short runs all get a turn, because a stride survives only multiples of itself.
    bool crop(const SharedAxis& shared) {
        const Index before = extentOf(shared);
        for (Index run = before / 2; run > 0; run = run > 8 ? run / 2 : run - 1) {
            while (run < extentOf(shared) && (tryWithout(shared, -run, run) || tryWithout(shared, 0, run))) {
            }
        }
        return extentOf(shared) < before;
    }

    Shrunk reduce(const Experiment& start) {
        current_ = start;
        startingElements_ = static_cast<double>(elementsIn(start));
        origins_.assign(start.inputs.size(), {});
        for (std::size_t i = 0; i < start.inputs.size(); ++i) {
            for (const Index extent : start.inputs[i].source.literal->shape())
                origins_[i].push_back(placesUpTo(extent));
        }
        const std::vector<SharedAxis> axes =
            sharedAxesOf(start, withSettings(start, request_.against.settings), everyTensorOf(start));
        // Only a pass that removes nothing shows that no one entry can go.
        for (bool shrank = true; shrank;) {
            shrank = false;
            for (const SharedAxis& shared : axes) shrank |= shared.contiguous ? crop(shared) : thin(shared);
        }

        Shrunk result{current_};
        for (std::size_t i = 0; i < start.inputs.size(); ++i) {
            Shrunk::Cut cut{start.inputs[i].name, start.inputs[i].source.literal->shape(),
                            current_.inputs[i].source.literal->shape(), origins_[i]};
            for (std::size_t axis = 0; axis < cut.kept.size(); ++axis) {
                if (cut.before[axis] == cut.after[axis]) cut.kept[axis].clear();
            }
            if (cut.before != cut.after) result.cuts.push_back(std::move(cut));
        }
        return result;
    }

    const JobControl& control_;
    const Executor executor_;
    CompareRequest request_;
    Experiment current_;
    Origins origins_;
    double startingElements_ = 0;
    Index trials_ = 0;
};

std::string placesText(const std::vector<Index>& places) {
    if (places.size() > 2 && places.back() - places.front() + 1 == std::ssize(places))
        return fmt::format("{} to {}", places.front(), places.back());
    if (places.size() > 12) return counted(std::ssize(places), "entry", "entries");
    Words numbers;
    for (const Index place : places) numbers.push_back(std::to_string(place));
    return listed(numbers, "and");
}

} // namespace

std::string Shrunk::headline() const {
    Words sentences;
    for (const Cut& cut : cuts) {
        Words axes;
        for (std::size_t axis = 0; axis < cut.kept.size(); ++axis) {
            if (!cut.kept[axis].empty())
                axes.push_back(fmt::format("{} on axis {}", placesText(cut.kept[axis]), axis));
        }
        sentences.push_back(fmt::format("{} went from {} to {}, keeping {}.", cut.input,
                                        shapeText(cut.before), shapeText(cut.after), fmt::join(axes, "; ")));
    }
    return cuts.empty() ? "Nothing could be removed." : fmt::format("{}", fmt::join(sentences, " "));
}

Shrunk shrink(const Executor& executor, const ShrinkRequest& request, const JobControl& control) {
    validate(request.experiment, request.reference);
    return Shrinker(executor, request, control).run();
}

std::string shrunkJson(const Shrunk& shrunk, const std::filesystem::path& savedAs) {
    Words inputs;
    for (const Shrunk::Cut& cut : shrunk.cuts) {
        Words axes;
        for (const std::vector<Index>& kept : cut.kept)
            axes.push_back(kept.empty() ? "null" : fmt::format("[{}]", fmt::join(kept, ", ")));
        inputs.push_back(fmt::format(R"({}: {{"before": [{}], "after": [{}], "kept": [{}]}})",
                                     jsonString(cut.input), fmt::join(cut.before, ", "),
                                     fmt::join(cut.after, ", "), fmt::join(axes, ", ")));
    }
    return fmt::format("{{\"file\": {}, \"trials\": {}, \"summary\": {},\n \"inputs\": {{{}}}}}\n",
                       jsonString(savedAs.string()), shrunk.trials, jsonString(shrunk.summary),
                       fmt::join(inputs, ",\n  "));
}

} // namespace loupe
