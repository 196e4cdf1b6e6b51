#include "engine/analysis/diagnose/preparations.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/analysis/relations/resizes.h"

namespace loupe {
namespace {

using Numbers = std::vector<double>;

/// A fit and its padding count as two, so three mistakes may take four.
constexpr Index mostPreparationChanges = 4;

Suspects otherValues(const Step& step, const char* attribute,
                     const std::vector<std::pair<std::string, std::string>>& ways) {
    Suspects suspects;
    for (const auto& [value, clause] : ways) {
        Hypotheses changes;
        addValues(changes, step, attribute, {value});
        if (!changes.empty()) suspects.push_back({{changes.front()}, clause});
    }
    return suspects;
}

Suspects otherResizes(const Step& fit) {
    Suspects suspects;
    for (const relations::Resizer& resizer : relations::knownResizers()) {
        const SettingChanges changes = relations::changesToResizer(fit, resizer);
        if (!changes.empty()) suspects.push_back({{changes}, "resizes by " + resizer.title});
    }
    return suspects;
}

Suspects unturnedPhotos(const Experiment& experiment, const RunResult& ours) {
    Suspects suspects;
    for (const Input& input : experiment.inputs) {
        const LoadedFile* file = ours.fileOf(input.name);
        const auto tellsOfTurn = [](const std::string& note) { return note.find("EXIF") != note.npos; };
        if (file && !input.source.options.contains("exif") && std::ranges::any_of(file->notes, tellsOfTurn))
            suspects.push_back(
                {{{{input.name + ".exif", "false"}}}, "does not turn the photo upright by its EXIF tag"});
    }
    return suspects;
}

Numbers reversedNumbers(Numbers numbers) {
    std::ranges::reverse(numbers);
    return numbers;
}

Suspects otherRanges(const Step& feed) {
    const Attributes attrs = attributesOf(feed);
    const Numbers mean = attrs.numbers("mean"), deviation = attrs.numbers("std");
    const Numbers imageNetMean{0.485, 0.456, 0.406}, imageNetDeviation{0.229, 0.224, 0.225};
    const double scale = attrs.number("scale"), unit = 1 / 255.0;
    const std::vector<std::tuple<double, Numbers, Numbers>> ranges{
        {unit, {0}, {1}},
        {1, {0}, {1}},
        {1, {127.5}, {127.5}},
        {unit, imageNetMean, imageNetDeviation},
        {scale * unit, mean, deviation},
        {scale / unit, mean, deviation},
        {scale, reversedNumbers(mean), reversedNumbers(deviation)},
        {scale, mean, {1}},
        {1, {127.5}, {128}},
        {1, {128}, {128}},
        {1 / 256.0, {0}, {1}},
        {1, {104, 117, 123}, {1}}};
    Suspects suspects;
    for (const auto& [ownScale, ownMean, ownDeviation] : ranges) {
        const std::optional<Suspect> suspect = normalisingSuspect(feed, ownScale, ownMean, ownDeviation);
        if (suspect && std::ranges::count(suspects, suspect->clause, &Suspect::clause) == 0)
            suspects.push_back(*suspect);
    }
    return suspects;
}

Suspects reshapedLayout(const Step& feed, const RunResult& ours) {
    const Shape shape = ours.reports.at(feed.name).spec.shape;
    const bool isPlanar = attributesOf(feed).is("data_format", "NCHW");
    Numbers order = isPlanar ? Numbers{1, 2, 0} : Numbers{2, 0, 1};
    if (shape.size() == 4) order = {0, order[0] + 1, order[1] + 1, order[2] + 1};
    const std::string what = isPlanar ? "HWC reshaped to CHW" : "CHW reshaped to HWC";
    const StepRecipe write = [=](StepWriter& writer, const Reference& x) {
        return writer.apply("reshape", writer.apply("transpose", x, {{"perm", order}}),
                            {{"shape", Numbers(shape.begin(), shape.end())}});
    };
    return {{{{}, {{feed.name, {}, what, write}}}, "feeds " + what + ", where a transpose is needed"}};
}

std::string normalisingClause(double scale, const Numbers& mean, const Numbers& deviation) {
    const bool centres = mean != Numbers{0}, divides = deviation != Numbers{1};
    const std::string pixels = scale == 1                           ? "pixels from 0 to 255"
                               : std::abs(scale * 65025 - 1) < 1e-9 ? "pixels divided by 255 twice"
                               : scale < 1 ? "pixels divided by " + numbersText({1 / scale})
                                           : "pixels times " + numbersText({scale});
    return fmt::format("feeds {}{}{}", pixels, centres ? ", minus " + numbersText(mean) : "",
                       divides ? ", divided by " + numbersText(deviation) : "");
}

} // namespace

const Step* lastStepOfRole(const Experiment& experiment, OpRole role) {
    for (const Step& step : experiment.steps | std::views::reverse) {
        if (hasRole(&step, role)) return &step;
    }
    return nullptr;
}

std::optional<Suspect> normalisingSuspect(const Step& feed, double scale, const Numbers& mean,
                                          const Numbers& deviation) {
    const Attributes attrs = attributesOf(feed);
    SettingChanges changes;
    if (std::abs(attrs.number("scale") / scale - 1) > 1e-12)
        changes.push_back(changeOf(feed, "scale", settingText(scale)));
    for (const auto& [name, numbers] : {std::pair{"mean", mean}, {"std", deviation}}) {
        if (attrs.numbers(name) != numbers)
            changes.push_back(changeOf(
                feed, name, numbers.size() == 1 ? settingText(numbers.front()) : settingText(numbers)));
    }
    if (changes.empty()) return std::nullopt;
    return Suspect{{changes}, normalisingClause(scale, mean, deviation)};
}

PreparationChoices placingChoices(const Experiment& experiment, const RunResult& ours) {
    const Step* fit = lastStepOfRole(experiment, OpRole::FitsPhoto);
    if (!fit) return {};
    std::vector<std::pair<std::string, std::string>> fills;
    for (const char* fill : {"0", "114", "128", "127", "255"})
        fills.emplace_back(fill, fmt::format("pads with {}", fill));
    return {otherValues(*fit, "fit",
                        {{"letterbox", "centres the photo in its letterbox"},
                         {"letterbox-top-left", "puts the photo at the top left of its letterbox"},
                         {"stretch", "stretches the photo to the network's size"},
                         {"crop", "crops the middle of the photo"}}),
            otherValues(*fit, "fill", fills),
            otherResizes(*fit),
            otherValues(*fit, "rounding",
                        {{"down", "rounds the resized sides down"},
                         {"nearest", "rounds the resized sides to the nearest"},
                         {"up", "rounds the resized sides up"}}),
            otherValues(*fit, "enlarge",
                        {{"false", "does not enlarge a small photo"}, {"true", "enlarges a small photo"}}),
            unturnedPhotos(experiment, ours)};
}

PreparationChoices valueChoices(const Experiment& experiment, const RunResult& ours) {
    const Step* feed = lastStepOfRole(experiment, OpRole::Normalises);
    if (!feed) return {};
    if (attributesOf(*feed).is("channels", "grey")) return {otherRanges(*feed)};
    return {otherValues(*feed, "channels",
                        {{"rgb", "feeds RGB, where the experiment feeds BGR"},
                         {"bgr", "feeds BGR, where the experiment feeds RGB"}}),
            otherRanges(*feed), reshapedLayout(*feed, ours)};
}

PreparationQueue::PreparationQueue(PreparationChoices choices)
    : choices_(std::move(choices)),
      waiting_{Picks(choices_.size(), -1)},
      seen_{waiting_.front()},
      bestPicks_(waiting_.front()) {}

Suspects PreparationQueue::suspectsAt(const Picks& picks) const {
    Suspects suspects;
    for (std::size_t list = 0; list < picks.size(); ++list) {
        if (picks[list] >= 0) suspects.push_back(choices_[list][picks[list]]);
    }
    return suspects;
}

void PreparationQueue::expand(const Picks& picks) {
    ++expansions_;
    expandedBest_ = best_;
    for (std::size_t list = 0; list < picks.size(); ++list) {
        Picks other = picks;
        for (other[list] = -1; other[list] < std::ssize(choices_[list]); ++other[list]) {
            if (std::ssize(other) - std::ranges::count(other, -1) <= mostPreparationChanges &&
                seen_.insert(other).second)
                waiting_.push_back(other);
        }
    }
    std::ranges::reverse(waiting_);
}

std::optional<Suspects> PreparationQueue::next() {
    while (waiting_.empty() && !unexpanded_.empty())
        expand(unexpanded_.extract(unexpanded_.begin()).mapped());
    if (waiting_.empty()) return std::nullopt;
    current_ = waiting_.back();
    waiting_.pop_back();
    return suspectsAt(current_);
}

void PreparationQueue::report(double distance) {
    // A change that makes no difference, as padding does to a stretched photo, leads nowhere new.
    if (reported_.insert(distance).second) unexpanded_.emplace(distance, current_);
    if (distance < best_) std::tie(best_, bestPicks_) = std::pair(distance, current_);
}

} // namespace loupe
