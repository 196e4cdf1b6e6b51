#include "engine/analysis/diagnose/fed_search.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/analysis/diagnose/preparations.h"
#include "engine/analysis/relations/layouts.h"
#include "engine/analysis/relations/line_fit.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

constexpr Index mostFedTrials = 200;
/// Pictures that are less unlike than this hold the same pixels.
constexpr double samePixels = 1e-9;

std::vector<double> numbersIn(const Setting& setting) {
    return numberIn(setting) ? std::vector{*numberIn(setting)} : std::get<std::vector<double>>(setting);
}

/// Pixels are placed first, by a measure that is blind to their order and scale. The relation then says the
/// rest.
class FedSearch {
public:
    FedSearch(const Executor& executor, const DiagnoseRequest& request, const RelationChain& relations,
              const JobControl& control)
        : executor_(executor),
          request_(request),
          relations_(relations),
          control_(control),
          ours_(executor.run({experiment_, request.settings, {request.reference}}, control.stop)),
          theirs_(request.theirs, experiment_, request.reference, ours_, request.tolerance, control.stop) {
        const Statistics range = statisticsOf(theirs_.tensor(), control.stop);
        largest_ = std::max(range.highest, -range.lowest);
    }

    Diagnosis run() {
        result_.notes = theirs_.notes();
        if (!matches({})) runsNetwork_ ? searchThroughNetwork() : searchPixels();
        if (found_) {
            const Suspects needed =
                withoutNeedless(*found_, [&](const Suspects& fewer) { return errorOf(fewer).has_value(); });
            addMatch(result_.matches, needed);
            if (const double error = errorOf(needed).value(); error > 0)
                result_.notes.push_back(
                    fmt::format("Values differ by at most {:.2g}, which was put down to rounding.", error));
        }
        return result_;
    }

private:
    /// Returns an empty tensor if the changes do not run.
    Tensor resultOf(const Suspects& suspects) {
        reportFraction(control_, std::min(1.0, static_cast<double>(result_.trials++) / mostFedTrials));
        const RunResult result = executor_.run(
            {amended(experiment_, amendmentOf(suspects)), request_.settings, {request_.reference}},
            control_.stop);
        resizesFloats_ =
            result.reports.contains(fit_.name) && isFloat(result.reports.at(fit_.name).spec.dtype);
        return result.find(request_.reference) ? *result.find(request_.reference) : Tensor();
    }

    /// Returns the largest difference, if all are within what rounding or the user's tolerance allows.
    std::optional<double> errorOf(const Suspects& suspects) {
        const Tensor ours = resultOf(suspects);
        Tolerance allowed = theirs_.tolerance;
        const DType type = theirs_.tensor().dtype();
        if (request_.tolerance.atol == 0 && request_.tolerance.rtol == 0 && isFloat(ours.dtype())) {
            allowed.atol += runsNetwork_ ? 1e-4 : (resizesFloats_ ? 1e-4 : 1e-6) * largest_;
            allowed.rtol += (runsNetwork_ ? 1e-4 : 0) +
                            (isNarrowFloat(type) ? std::ldexp(1, -infoOf(type).fractionBits) : 0);
        }
        const TensorDifference difference = differenceOf(ours, theirs_.tensor(), allowed, control_.stop);
        return difference.differs() ? std::nullopt : std::optional(difference.largestAbsolute);
    }

    /// Keeps the match with the least error.
    bool matches(const Suspects& suspects) {
        const std::optional<double> error = errorOf(suspects);
        if (error && *error < leastError_) std::tie(found_, leastError_) = std::pair(suspects, *error);
        return error.has_value();
    }

    void searchThroughNetwork() {
        PreparationChoices choices = valueChoices(experiment_, ours_);
        std::ranges::copy(placingChoices(experiment_, ours_), std::back_inserter(choices));
        PreparationQueue queue(choices);
        for (auto next = queue.next(); next && result_.trials < mostFedTrials; next = queue.next()) {
            const double unlikeness = unlikenessOf(resultOf(*next), theirs_.tensor());
            if (unlikeness < 1e-6 && (matches(*next) || matchesByRelation(*next))) return;
            queue.report(unlikeness);
        }
    }

    void searchPixels() {
        const auto movesPixels = [](const Relation& link) {
            return link.kind == "shifted" || link.kind == "padded" || link.kind == "resized";
        };
        if (!relations_.empty() && std::ranges::none_of(relations_.links, movesPixels) && matchesValues({}))
            return;
        for (const Suspects& size : sizesToTry()) {
            PreparationChoices choices = placingChoices(experiment_, ours_);
            auto [placed, unlikeness] = closestPlacing(size, choices);
            if (unlikeness > samePixels && unlikeness < 0.9) {
                choices.push_back(fittedFill(placed));
                std::tie(placed, unlikeness) = closestPlacing(size, choices);
            }
            if (matchesValues(placed)) return;
            if (unlikeness > 0.01 || placed.empty()) continue;
            result_.nearest = matchOf(placed);
            result_.nearest->because = fmt::format(
                "That leaves {:.2g}% of your picture's variance unexplained, whatever its scale and layout.",
                100 * unlikeness);
        }
    }

    std::pair<Suspects, double> closestPlacing(const Suspects& size, const PreparationChoices& choices) {
        PreparationQueue queue(choices);
        double least = INFINITY;
        for (auto next = queue.next(); next && least > samePixels;
             next = queue.isStuck() ? std::nullopt : queue.next()) {
            const double unlikeness = unlikenessOf(resultOf(size + *next), theirs_.tensor());
            // Of two that do about as well, the one with fewer changes is the likelier.
            queue.report(unlikeness * (1 + 0.01 * static_cast<double>(next->size())));
            least = std::min(least, unlikeness);
        }
        return {size + queue.best(), least};
    }

    bool setsFill(const Suspect& suspect) const {
        return suspect.change.settings.front().target == fit_.name + ".fill";
    }

    /// Their picture may have another size, or only as much padding as a stride needs.
    std::vector<Suspects> sizesToTry() const {
        const Shape shape = squeezed(theirs_.tensor().shape()), own = ours_.reports.at(fit_.name).spec.shape;
        const std::optional<std::size_t> rows = relations::rowAxisOf(shape);
        if (!rows || shape[*rows] * shape[*rows + 1] == own[0] * own[1]) return {{}};
        const Index height = shape[*rows], width = shape[*rows + 1], side = std::max(width, height);
        const auto sized = [&](Index x, Index y) {
            return changeOf(fit_, "size", fmt::format("[{}, {}]", x, y));
        };
        return {
            {{{{sized(width, height)}}, fmt::format("feeds a picture {} wide and {} high", width, height)}},
            {{{{sized(side, side), changeOf(fit_, "stride", "32")}}, "pads only to a multiple of 32"}}};
    }

    /// Unlikeness has one valley over the padding's value.
    Suspects fittedFill(Suspects placed) {
        std::erase_if(placed, std::bind_front(&FedSearch::setsFill, this));
        const auto filled = [&](int fill) {
            return Suspects{
                {{{changeOf(fit_, "fill", std::to_string(fill))}}, fmt::format("pads with {}", fill)}};
        };
        const auto unlikenessAt = [&](int fill) {
            return unlikenessOf(resultOf(placed + filled(fill)), theirs_.tensor());
        };
        int low = 0;
        for (int high = 255; low < high;) {
            const int middle = (low + high) / 2;
            unlikenessAt(middle) <= unlikenessAt(middle + 1) ? high = middle : low = middle + 1;
        }
        return filled(low);
    }

    bool matchesValues(const Suspects& placed) {
        if (matches(placed)) return true;
        const Step* feed = lastStepOfRole(experiment_, OpRole::Normalises);
        if (feed) {
            const bool isPlanar = attributesOf(*feed).is("data_format", "NCHW");
            const Suspect layout{{{changeOf(*feed, "data_format", isPlanar ? "NHWC" : "NCHW")}},
                                 isPlanar ? "keeps the channels last" : "puts the channels first"};
            const PreparationChoices choices = valueChoices(experiment_, ours_);
            const Suspects channels = choices.size() > 1 ? choices.front() : Suspects{};
            const Suspects reshaped = choices.size() > 1 ? choices.back() : Suspects{};
            for (const Suspects& order : {Suspects{}, channels, Suspects{layout}, channels + Suspects{layout},
                                          reshaped, channels + reshaped}) {
                if (matches(placed + order) || matchesRange(*feed, placed + order)) return true;
            }
        }
        return matchesByRelation(placed);
    }

    /// A line from pixels to their values can be spelled in several ways, which round differently.
    bool matchesRange(const Step& feed, const Suspects& start) {
        const std::optional<Suspect> asPixels = normalisingSuspect(feed, 1, {0}, {1});
        const Suspects plain = asPixels ? start + Suspects{*asPixels} : start;
        const Tensor pixels = resultOf(plain);
        if (squeezed(pixels.shape()) != squeezed(theirs_.tensor().shape())) return false;
        if (matches(plain)) return true;
        const RelationChain chain = relateTensors(executor_, {pixels}, relatedTheirs(), control_.stop);
        if (chain.links.size() != 1 || chain.links[0].kind != "affine") return false;
        const std::vector<double> scales = numbersIn(chain.links[0].numbers.at("scale")),
                                  offsets = numbersIn(chain.links[0].numbers.at("offset"));
        if (scales.size() > 3) return false;
        for (const int digits : {4, 6, 9}) {
            for (const double scale : {scales.front(), 1 / 255.0, 1.0, 1 / 65025.0}) {
                std::vector<double> mean, deviation;
                for (std::size_t i = 0; i < scales.size(); ++i) {
                    deviation.push_back(relations::toDigits(scale / scales[i], digits));
                    mean.push_back(relations::toDigits(-offsets[i] * scale / scales[i], digits) + 0.0);
                }
                for (std::vector<double>* numbers : {&mean, &deviation}) {
                    if (std::ranges::min(*numbers) == std::ranges::max(*numbers)) numbers->resize(1);
                }
                if (const auto range = normalisingSuspect(feed, scale, mean, deviation))
                    matches(start + Suspects{*range});
            }
            if (found_) return true;
        }
        return false;
    }

    bool matchesByRelation(const Suspects& start) {
        const Tensor ours = resultOf(start);
        const RelationChain chain = relateTensors(executor_, {ours}, relatedTheirs(), control_.stop);
        const Amendment mend = chain.mendAt(request_.reference);
        return !mend.empty() &&
               matches(start + Suspects{{mend, fmt::format("gives our {} {}", request_.reference.text(),
                                                           mend.insertions.front().what)}});
    }

    RelatedTensor relatedTheirs() const {
        RelatedTensor theirs = theirs_.related();
        if (resizesFloats_) theirs.precision.absolute += 5e-5 * largest_;
        return theirs;
    }

    const Executor& executor_;
    const DiagnoseRequest& request_;
    const RelationChain& relations_;
    const JobControl& control_;
    const Experiment experiment_ = leadingTo(request_.experiment, request_.reference.name);
    const Step& fit_ = *lastStepOfRole(experiment_, OpRole::FitsPhoto);
    const bool runsNetwork_ = lastStepOfRole(experiment_, OpRole::RunsNetwork) != nullptr;
    const RunResult ours_;
    const UserResult theirs_;
    double largest_ = 0;
    /// The last trial resized in floats, where libraries differ in their last digits.
    bool resizesFloats_ = false;

    std::optional<Suspects> found_;
    double leastError_ = INFINITY;
    Diagnosis result_;
};

} // namespace

std::optional<Diagnosis> diagnosePreparation(const Executor& executor, const DiagnoseRequest& request,
                                             const RelationChain& relations, const JobControl& control) {
    const Experiment part = leadingTo(request.experiment, request.reference.name);
    if (!lastStepOfRole(part, OpRole::FitsPhoto) || lastStepOfRole(part, OpRole::KeepsBoxes) ||
        lastStepOfRole(part, OpRole::ListsBoxes) || !request.reference.output.empty())
        return std::nullopt;
    return FedSearch(executor, request, relations, control).run();
}

} // namespace loupe
