#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "engine/analysis/explain/facts_json.h"
#include "engine/analysis/explain/why_context.h"
#include "engine/boxes/resolve.h"
#include "engine/io/json.h"
#include "engine/ops/nms/box_story.h"
#include "engine/ops/nms/facts.h"
#include "engine/ops/nms/hooks.h"
#include "engine/ops/nms/rules.h"
#include "kernels/host/candidates.h"

namespace loupe::ops::nms {
namespace {

/// Measures overlaps as some rules would, leaving classes aside.
class Measure {
public:
    Measure(const BoxSet& set, NmsParams params) : set_(set), params_(params) {
        params_.format = set.outlines.empty() ? BoxFormat::Xyxy : BoxFormat::Cxcywha;
        params_.quarterTurn = 90;
    }

    double operator()(Index a, Index b) const {
        return host::overlapBetween(params_, candidateOf(a), candidateOf(b));
    }
    double areaOf(Index box) const { return candidateOf(box).area; }

private:
    host::Candidate candidateOf(Index box) const {
        const auto [x1, y1, x2, y2] = set_.boxes[box].corners;
        return host::makeCandidate(params_,
                                   set_.isTurned(box) ? TurnedBox::along(set_.outlines[box]).numbers()
                                                      : host::StoredBox{x1, y1, x2, y2},
                                   0, box);
    }

    const BoxSet& set_;
    NmsParams params_;
};

Measure plainIou(const BoxSet& set) {
    return {set, {.precision = IouPrecision::Float64}};
}

double containmentIn(const BoxSet& set, Index box, Index other) {
    const Measure plain = plainIou(set);
    const double iou = plain(box, other);
    return iou > 0 ? iou / (1 + iou) * (plain.areaOf(box) + plain.areaOf(other)) / plain.areaOf(box) : 0;
}

SuppressionFacts factsOf(const BoxSet& set, const Decisions& decisions, const Measure& measure, Index box) {
    const BoxDecision& decision = decisions.boxes[box];
    SuppressionFacts facts;
    facts.fate = decision.fate;
    facts.other = decision.suppressor;
    facts.iou = decision.overlap;
    facts.removed = decisions.removedBy(set, box);
    for (const Index kept : decision.fate == Fate::Kept ? decisions.kept : std::vector<Index>{}) {
        const double iou = measure(kept, box);
        if (kept == box || !(iou > facts.iou)) continue;
        facts.other = kept;
        facts.iou = iou;
    }
    if (!facts.other) return facts;
    facts.containment = containmentIn(set, box, *facts.other);
    facts.margin = facts.iou - decisions.rules.number("iou_threshold");
    return facts;
}

/// Runs the step again with one attribute changed.
class Reruns {
public:
    explicit Reruns(WhyContext& context) : context_(context), trial_(context.isolate({&context.step()})) {}

    /// With no `box`, it is the one that is asked about.
    Fate fateUnder(const Settings& changes, std::optional<Index> box = {}) {
        Experiment changed = trial_;
        for (const auto& [attribute, value] : changes) {
            changed.steps[0].attrs[attribute] = value;
            changed.steps[0].inputs.erase(attribute);
        }
        const Tensor fates = context_.runAside(changed, {changed.steps[0].name, "fate"});
        Shape at = context_.at();
        at.back() = box.value_or(at.back());
        return fates.values<Fate>()[flatIndex(fates.shape(), at)];
    }
    bool keeps(const std::string& attribute, const Setting& value) {
        return fateUnder({{attribute, value}}) == Fate::Kept;
    }

private:
    WhyContext& context_;
    Experiment trial_;
};

/// A fate can turn more than once as the threshold moves, so this walks outward in hundredths, and then
/// back in thousandths.
std::optional<SuppressionFacts::Turn> nearestIouTurn(Reruns& reruns, double threshold, bool isKept) {
    const auto turnsAt = [&](Index thousandths) {
        return thousandths >= 0 && thousandths <= 1000 &&
               reruns.keeps("iou_threshold", static_cast<double>(thousandths) / 1000) != isKept;
    };
    const auto start = static_cast<Index>(std::lround(threshold * 1000));
    for (Index distance = 10; distance < 1010; distance += 10) {
        for (const Index direction : {1, -1}) {
            const Index far = start + direction * distance;
            Index found = std::clamp<Index>(far, 0, 1000);
            if (std::abs(far - found) >= 10 || !turnsAt(found)) continue;
            while (found != start && turnsAt(found - direction)) found -= direction;
            return SuppressionFacts::Turn{"iou_threshold", static_cast<double>(found) / 1000};
        }
    }
    return std::nullopt;
}

std::optional<SuppressionFacts::Turn> nearestLimitTurn(Reruns& reruns, const Attributes& attrs, Index boxes) {
    for (const std::string attribute : {"max_output_size", "max_candidates"}) {
        if (!attrs.has(attribute) || !reruns.keeps(attribute, boxes)) continue;
        Index tooFew = attrs.integer(attribute);
        Index enough = boxes;
        while (enough - tooFew > 1) {
            const Index middle = (tooFew + enough) / 2;
            (reruns.keeps(attribute, middle) ? enough : tooFew) = middle;
        }
        return SuppressionFacts::Turn{attribute, enough};
    }
    return std::nullopt;
}

/// A score that is lowered meets a threshold at the end, which is bisected in thousandths.
std::optional<SuppressionFacts::Turn> lowerThresholdTurn(Reruns& reruns, const std::string& attribute,
                                                         double score) {
    const auto keepsAt = [&](Index thousandths) {
        return reruns.keeps(attribute, static_cast<double>(thousandths) / 1000);
    };
    if (!(score > 0 && score < 1e6) || !keepsAt(0)) return std::nullopt;
    Index low = 0, high = std::lround(score * 1000) + 1;
    while (high - low > 1) {
        const Index middle = (low + high) / 2;
        (keepsAt(middle) ? low : high) = middle;
    }
    return SuppressionFacts::Turn{attribute, static_cast<double>(low) / 1000};
}

std::optional<SuppressionFacts::Turn> nearestTurn(Reruns& reruns, const BoxSet& set,
                                                  const Decisions& decisions, Index box) {
    const Fate fate = decisions.boxes[box].fate;
    const Method method = methodOf(decisions.rules);
    if (fate == Fate::NotReached) return nearestLimitTurn(reruns, decisions.rules, std::ssize(set.boxes));
    if (fate == Fate::Suppressed && (method == Method::Matrix || method == Method::Soft)) {
        if (auto turn = lowerThresholdTurn(
                reruns, method == Method::Matrix ? "final_score_threshold" : "score_threshold",
                set.boxes[box].score))
            return turn;
    }
    if (fate != Fate::BelowScoreThreshold)
        return method == Method::Matrix
                   ? std::nullopt
                   : nearestIouTurn(reruns, decisions.rules.number("iou_threshold"), fate == Fate::Kept);
    // The slack keeps a float32 0.1, which is a little over 0.1, from giving back 0.1.
    const double below = (std::ceil(set.boxes[box].score * 1000 - 1e-3) - 1) / 1000;
    if (!std::isfinite(below) || !reruns.keeps("score_threshold", below)) return std::nullopt;
    return SuppressionFacts::Turn{"score_threshold", below};
}

void sayOverlap(WhyContext& context, const BoxSet& set, const Decisions& decisions, Index box,
                const SuppressionFacts& facts) {
    const Attributes& rules = decisions.rules;
    const bool sameClass = !classesDiffer(set, decisions, box, *facts.other);
    const Method method = methodOf(rules);
    const bool usesThreshold = method == Method::Hard || method == Method::Merge;
    if (facts.fate != Fate::Kept) {
        context.say("{:.0f}% of it lies within box {}.", 100 * facts.containment, *facts.other);
        if (decisions.sawClasses && sameClass) context.say("Both are of class {}.", set.className(box));
    } else if (!sameClass && facts.margin > 0 && !rules.flag("ignore_classes")) {
        context.say("Its neighbour, box {}, survived {} of {:.3f} because their classes differ: {} and {}.",
                    *facts.other, rules.is("overlap_measure", "iou") ? "an IoU" : "an overlap", facts.iou,
                    set.className(box), set.className(*facts.other));
    } else {
        context.say(
            "Its neighbour, box {}, survived: their {} is {:.3f}{}.", *facts.other, overlapName(rules),
            facts.iou,
            usesThreshold ? fmt::format(", and the threshold is {}", rules.number("iou_threshold")) : "");
    }
    if (!rules.is("overlap_measure", "iou") || (rules.flag("inside_is_whole") && facts.iou == 1))
        context.say("Their plain IoU is {:.3f}.", plainIou(set)(box, *facts.other));
}

/// The box's own fate may turn at no threshold, and its neighbour's still at one.
void sayNeighboursTurn(WhyContext& context, Reruns& reruns, const Attributes& rules,
                       const SuppressionFacts& facts) {
    const double below = (std::ceil(facts.iou * 1000 - 1e-3) - 1) / 1000;
    if (below >= 0 && below < rules.number("iou_threshold") &&
        reruns.fateUnder({{"iou_threshold", below}}, facts.other) == Fate::Suppressed)
        context.say("With iou_threshold at {}, box {} is removed.", below, *facts.other);
}

/// Rules can hide an overlap that is plain to see: float16 areas overflow, and flipped corners overlap
/// nothing.
void sayHiddenOverlap(WhyContext& context, const BoxSet& set, const Decisions& decisions,
                      const Measure& measure, Index box) {
    const double threshold = decisions.rules.number("iou_threshold");
    const Measure plain = plainIou(set);
    for (const Index kept : decisions.kept) {
        const double real = plain(kept, box);
        if (kept == box || real <= threshold + 1e-6 || measure(kept, box) > threshold) continue;
        return context.say(
            "Box {} really overlaps it by {:.3f}, but under this step's rules that comes out as {:.3f}{}.",
            kept, real, measure(kept, box) + 0.0,
            decisions.rules.is("iou_precision", "float16") ? ", in float16" : "");
    }
}

/// Says what the method made of a kept box's score and place.
void sayChanges(WhyContext& context, const BoxSet& set, const Decisions& decisions, Index box, Index group) {
    const Step& step = context.step();
    if (!changesScores(step) && !mergesBoxes(step)) return;
    const RunResult result = context.fetch(boxReferences(context.experiment(), {step.name, "boxes"}));
    const BoxRecord after = resolveBoxes(context.experiment(), result, {step.name, "boxes"}, group)
                                .value()
                                .set.boxes[decisions.boxes[box].round - 1];
    if (static_cast<float>(after.score) != static_cast<float>(set.boxes[box].score))
        context.say("Its score became {:.3f}, {}.", after.score,
                    methodOf(decisions.rules) == Method::Fusion ? "the mean of its cluster"
                                                                : "through its overlaps with better boxes");
    if (mergesBoxes(step) && after.corners != set.boxes[box].corners)
        context.say("Merging moved its corners from {:.1f} to {:.1f}.",
                    fmt::join(set.boxes[box].corners, ", "), fmt::join(after.corners, ", "));
}

void sayGreedyFate(WhyContext& context, Reruns& reruns, const Attributes& rules, Fate fate) {
    const Settings greedy{{"method", "greedy"},
                          {"overlap_measure", "iou"},
                          {"soft_nms_sigma", 0.0},
                          {"removed_boxes_suppress", false},
                          {"inside_is_whole", false}};
    if (std::ranges::all_of(greedy, [&](const auto& rule) { return rules.at(rule.first) == rule.second; }))
        return;
    const Fate plain = reruns.fateUnder(greedy);
    if (plain != fate && plain <= Fate::Suppressed)
        context.say("Greedy NMS by the plain IoU would {} it.", plain == Fate::Kept ? "keep" : "remove");
}

void explainSuppression(WhyContext& context) {
    const Step& step = context.step();
    const RunResult result = context.fetch(boxReferences(context.experiment(), {step.name}));

    const Shape scoresShape = context.input("scores").shape();
    context.checkIndex(scoresShape);
    const Index box = context.at().back();
    const Index group = flatIndex(scoresShape, context.at()) / scoresShape.back();
    const ResolvedBoxes resolved = resolveBoxes(context.experiment(), result, {step.name}, group).value();
    const BoxSet& set = resolved.set;
    const Decisions& decisions = resolved.decisions.value();
    const Measure measure(set, paramsFrom(decisions.rules, context.input("boxes").dtype()));
    Reruns reruns(context);
    SuppressionFacts facts = factsOf(set, decisions, measure, box);
    facts.turn = nearestTurn(reruns, set, decisions, box);

    const BoxStory story = explainBox(set, decisions, box);
    context.answer.value = fateName(facts.fate);
    context.say("{} {}", story.verdict, story.circumstance);
    context.say("{}", story.reason);
    context.answer.links = {context.linkInput("score", "scores", context.at())};
    if (facts.other) {
        sayOverlap(context, set, decisions, box, facts);
        Element other{{step.name}, context.at()};
        other.at.back() = *facts.other;
        context.answer.links.push_back({facts.fate == Fate::Kept ? "neighbour" : "removed by", other,
                                        std::string(fateName(decisions.boxes[*facts.other].fate))});
    }
    if (facts.fate == Fate::Kept) {
        if (facts.other) sayNeighboursTurn(context, reruns, decisions.rules, facts);
        sayHiddenOverlap(context, set, decisions, measure, box);
        sayChanges(context, set, decisions, box, group);
    }
    sayGreedyFate(context, reruns, decisions.rules, facts.fate);
    if (facts.turn) {
        context.say("With {} at {}, it is {}.", facts.turn->attribute, settingText(facts.turn->value),
                    facts.fate == Fate::Kept ? "removed" : "kept");
    } else {
        context.say("{}", facts.fate != Fate::Kept
                              ? "No value that was tried for one threshold or limit keeps it."
                          : methodOf(decisions.rules) == Method::Matrix
                              ? "Matrix NMS has no IoU threshold that could remove it."
                              : "It is itself kept at every IoU threshold, tried in steps of 0.01.");
    }
    context.setFacts(std::move(facts));
}

/// An index into any other output names a box, as an index into the scores does.
bool isIndexedByBox(std::string_view output) {
    return output.empty() || output == "fate" || output == "suppressor" || output == "overlap";
}

void explainOutput(WhyContext& context) {
    const std::string& output = context.answer.element.tensor.output;
    if (isIndexedByBox(output)) return explainSuppression(context);
    context.say("{}", signatureOf(context.step()).findOutput(output)->help);
}

} // namespace

Json SuppressionFacts::json() const {
    Json object{{"fate", fateName(fate)}, {"other", nullptr}, {"removed", removed}, {"turn", nullptr}};
    if (other) {
        object["other"] = {{"box", *other},
                           {"iou", jsonNumber(iou)},
                           {"containment", jsonNumber(containment)},
                           {"margin", jsonNumber(margin)}};
    }
    if (turn)
        object["turn"] = {{"attribute", turn->attribute}, {"value", parseJson(settingJson(turn->value))}};
    return object;
}

WhyHooks whyHooks() {
    return {.explain = explainOutput, .hasOwnIndex = isIndexedByBox};
}

} // namespace loupe::ops::nms
