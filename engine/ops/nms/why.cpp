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

/// Returns a box as the step's own rules see it, apart from its class.
host::Candidate candidateOf(NmsParams params, const BoxRecord& box) {
    params.format = BoxFormat::Xyxy;
    return host::makeCandidate(
        params, Buffer::copyOf(std::vector<float>(box.corners.begin(), box.corners.end())), {}, 0);
}

double containmentIn(const host::Candidate& box, const host::Candidate& other) {
    const double width = std::min(box.x2, other.x2) - std::max(box.x1, other.x1);
    const double height = std::min(box.y2, other.y2) - std::max(box.y1, other.y1);
    return width > 0 && height > 0 ? width * height / ((box.x2 - box.x1) * (box.y2 - box.y1)) : 0;
}

SuppressionFacts factsOf(const BoxSet& set, const Decisions& decisions, Index box) {
    const NmsParams params = paramsFrom(decisions.rules);
    const BoxDecision& decision = decisions.boxes[box];
    const host::Candidate own = candidateOf(params, set.boxes[box]);
    SuppressionFacts facts;
    facts.fate = decision.fate;
    facts.other = decision.suppressor;
    facts.iou = decision.overlap;
    facts.removed = decisions.removedBy(set, box);
    for (const Index kept : decision.fate == Fate::Kept ? decisions.kept : std::vector<Index>{}) {
        const double iou = host::intersectionOverUnion(params, candidateOf(params, set.boxes[kept]), own);
        if (kept == box || !(iou > facts.iou)) continue;
        facts.other = kept;
        facts.iou = iou;
    }
    if (!facts.other) return facts;
    facts.containment = containmentIn(own, candidateOf(params, set.boxes[*facts.other]));
    facts.margin = facts.iou - decisions.rules.number("iou_threshold");
    return facts;
}

/// Runs the step again with one attribute changed.
class Reruns {
public:
    explicit Reruns(WhyContext& context) : context_(context), trial_(context.isolate({&context.step()})) {}

    bool keeps(const std::string& attribute, const Setting& value) {
        Experiment changed = trial_;
        changed.steps[0].attrs[attribute] = value;
        const Tensor fates = context_.runAside(changed, {changed.steps[0].name, "fate"});
        return fates.values<Fate>()[flatIndex(fates.shape(), context_.at())] == Fate::Kept;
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

std::optional<SuppressionFacts::Turn> nearestTurn(WhyContext& context, const BoxSet& set,
                                                  const Decisions& decisions, Index box) {
    const Fate fate = decisions.boxes[box].fate;
    Reruns reruns(context);
    if (fate == Fate::NotReached) return nearestLimitTurn(reruns, decisions.rules, std::ssize(set.boxes));
    if (fate != Fate::BelowScoreThreshold)
        return nearestIouTurn(reruns, decisions.rules.number("iou_threshold"), fate == Fate::Kept);
    // The slack keeps a float32 0.1, which is a little over 0.1, from giving back 0.1.
    const double below = (std::ceil(set.boxes[box].score * 1000 - 1e-3) - 1) / 1000;
    if (!std::isfinite(below) || !reruns.keeps("score_threshold", below)) return std::nullopt;
    return SuppressionFacts::Turn{"score_threshold", below};
}

void sayOverlap(WhyContext& context, const BoxSet& set, const Decisions& decisions, Index box,
                const SuppressionFacts& facts) {
    const double threshold = decisions.rules.number("iou_threshold");
    const bool sameClass = !classesDiffer(set, decisions, box, *facts.other);
    if (facts.fate != Fate::Kept) {
        context.say("{:.0f}% of it lies within box {}, and their IoU is {:.3f} {} the threshold.",
                    100 * facts.containment, *facts.other, std::fabs(facts.margin),
                    facts.margin < 0 ? "under" : "over");
        if (decisions.sawClasses && sameClass) context.say("Both are of class {}.", set.className(box));
    } else if (!sameClass && facts.margin > 0) {
        context.say(
            "Its neighbour, box {}, survived an IoU of {:.3f} because their classes differ: {} and {}.",
            *facts.other, facts.iou, set.className(box), set.className(*facts.other));
    } else {
        context.say("Its neighbour, box {}, survived: their IoU is {:.3f}, and the threshold is {}.",
                    *facts.other, facts.iou, threshold);
    }
}

/// Rules can hide an overlap that is plain to see: float16 areas overflow, and flipped corners overlap
/// nothing.
void sayHiddenOverlap(WhyContext& context, const BoxSet& set, const Decisions& decisions, Index box) {
    const NmsParams plain{.precision = IouPrecision::Float64};
    const NmsParams own = paramsFrom(decisions.rules);
    const auto iouUnder = [&](const NmsParams& params, Index other) {
        return host::intersectionOverUnion(params, candidateOf(params, set.boxes[other]),
                                           candidateOf(params, set.boxes[box]));
    };
    for (const Index kept : decisions.kept) {
        const double real = iouUnder(plain, kept);
        if (kept == box || real <= own.iouThreshold + 1e-6 || iouUnder(own, kept) > own.iouThreshold)
            continue;
        return context.say(
            "Box {} really overlaps it by {:.3f}, but under this step's rules that comes out as {:.3f}{}.",
            kept, real, std::fabs(iouUnder(own, kept)),
            own.precision == IouPrecision::Float16 ? ", in float16" : "");
    }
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
    SuppressionFacts facts = factsOf(set, decisions, box);
    facts.turn = nearestTurn(context, set, decisions, box);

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
    if (facts.fate == Fate::Kept) sayHiddenOverlap(context, set, decisions, box);
    if (facts.turn) {
        context.say("With {} at {}, it is {}.", facts.turn->attribute, settingText(facts.turn->value),
                    facts.fate == Fate::Kept ? "removed" : "kept");
    } else {
        context.say("No one threshold changes that.");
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
