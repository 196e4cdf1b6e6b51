#include <algorithm>
#include <cmath>

#include "engine/analysis/explain/inquiry.h"
#include "engine/ops/nms/rules.h"
#include "kernels/host/candidates.h"

namespace loupe {
namespace {

/// A box as the step's own rules see it, apart from its class.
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

SuppressionFacts factsOf(const BoxSet& set, Index box) {
    const NmsParams params = nms::paramsFrom(*set.rules);
    const BoxRecord& record = set.boxes[box];
    const host::Candidate own = candidateOf(params, record);
    SuppressionFacts facts{record.fate, record.suppressor, record.overlap};
    facts.removed = removedBy(set, box);
    for (const Index kept : record.fate == BoxFate::Kept ? set.kept : std::vector<Index>{}) {
        const double iou = host::intersectionOverUnion(params, candidateOf(params, set.boxes[kept]), own);
        if (kept == box || !(iou > facts.iou)) continue;
        facts.other = kept;
        facts.iou = iou;
    }
    if (facts.other < 0) return facts;
    facts.containment = containmentIn(own, candidateOf(params, set.boxes[facts.other]));
    facts.margin = facts.iou - set.rules->number("iou_threshold");
    return facts;
}

/// Runs the step again with one attribute changed.
class Trials {
public:
    explicit Trials(Inquiry& inquiry) : inquiry_(inquiry), trial_(inquiry.isolate({&inquiry.step()})) {}

    bool keeps(const std::string& attribute, const Setting& value) {
        Experiment changed = trial_;
        changed.steps[0].attrs[attribute] = value;
        const Tensor fates = inquiry_.tryOut(changed, {changed.steps[0].name, "fate"});
        return fates.values<BoxFate>()[flatIndex(fates.shape(), inquiry_.at())] == BoxFate::Kept;
    }

private:
    Inquiry& inquiry_;
    Experiment trial_;
};

/// A fate can turn more than once as the threshold moves, so this walks outward in hundredths, and then
/// back in thousandths.
std::optional<SuppressionFacts::Turn> nearestIouTurn(Trials& trials, double threshold, bool isKept) {
    const auto turnsAt = [&](Index thousandths) {
        return thousandths >= 0 && thousandths <= 1000 &&
               trials.keeps("iou_threshold", static_cast<double>(thousandths) / 1000) != isKept;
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

std::optional<SuppressionFacts::Turn> nearestLimitTurn(Trials& trials, const Attributes& attrs, Index boxes) {
    for (const std::string attribute : {"max_output_size", "max_candidates"}) {
        if (!attrs.has(attribute) || !trials.keeps(attribute, boxes)) continue;
        Index tooFew = attrs.integer(attribute);
        Index enough = boxes;
        while (enough - tooFew > 1) {
            const Index middle = (tooFew + enough) / 2;
            (trials.keeps(attribute, middle) ? enough : tooFew) = middle;
        }
        return SuppressionFacts::Turn{attribute, enough};
    }
    return std::nullopt;
}

std::optional<SuppressionFacts::Turn> nearestTurn(Inquiry& inquiry, const BoxSet& set, const BoxRecord& box) {
    Trials trials(inquiry);
    if (box.fate == BoxFate::NotReached) return nearestLimitTurn(trials, *set.rules, std::ssize(set.boxes));
    if (box.fate != BoxFate::LowScore)
        return nearestIouTurn(trials, set.rules->number("iou_threshold"), box.fate == BoxFate::Kept);
    // The slack keeps a float32 0.1, which is a little over 0.1, from giving back 0.1.
    const double below = (std::ceil(box.score * 1000 - 1e-3) - 1) / 1000;
    if (!std::isfinite(below) || !trials.keeps("score_threshold", below)) return std::nullopt;
    return SuppressionFacts::Turn{"score_threshold", below};
}

void sayOverlap(Inquiry& inquiry, const BoxSet& set, Index box, const SuppressionFacts& facts) {
    const double threshold = set.rules->number("iou_threshold");
    const bool sameClass = set.boxes[box].classId == set.boxes[facts.other].classId;
    if (facts.fate != BoxFate::Kept) {
        inquiry.say("{:.0f}% of it lies within box {}, and their IoU is {:.3f} {} the threshold.",
                    100 * facts.containment, facts.other, std::fabs(facts.margin),
                    facts.margin < 0 ? "under" : "over");
        if (set.hasClasses && sameClass) inquiry.say("Both are of class {}.", set.className(box));
    } else if (!sameClass && facts.margin > 0) {
        inquiry.say(
            "Its neighbour, box {}, survived an IoU of {:.3f} because their classes differ: {} and {}.",
            facts.other, facts.iou, set.className(box), set.className(facts.other));
    } else {
        inquiry.say("Its neighbour, box {}, survived: their IoU is {:.3f}, and the threshold is {}.",
                    facts.other, facts.iou, threshold);
    }
}

/// Rules can hide an overlap that is plain to see: float16 areas overflow, and flipped corners overlap
/// nothing.
void sayHiddenOverlap(Inquiry& inquiry, const BoxSet& set, Index box) {
    const NmsParams plain{.precision = IouPrecision::Float64};
    const NmsParams own = nms::paramsFrom(*set.rules);
    const auto iouUnder = [&](const NmsParams& params, Index other) {
        return host::intersectionOverUnion(params, candidateOf(params, set.boxes[other]),
                                           candidateOf(params, set.boxes[box]));
    };
    for (const Index kept : set.kept) {
        const double real = iouUnder(plain, kept);
        if (kept == box || real <= own.iouThreshold + 1e-6 || iouUnder(own, kept) > own.iouThreshold)
            continue;
        return inquiry.say(
            "Box {} really overlaps it by {:.3f}, but under this step's rules that comes out as {:.3f}{}.",
            kept, real, std::fabs(iouUnder(own, kept)),
            own.precision == IouPrecision::Float16 ? ", in float16" : "");
    }
}

} // namespace

void explainSuppression(Inquiry& inquiry) {
    const Step& step = inquiry.step();
    std::vector<Reference> references = boxFactReferences(step);
    references.push_back({step.name});
    for (const auto& [port, reference] : step.inputs) references.push_back(reference);
    const RunResult result = inquiry.fetch(references);

    const Shape scoresShape = inquiry.input("scores").shape();
    inquiry.checkIndex(scoresShape);
    const Index box = inquiry.at().back();
    const BoxSet set =
        boxesOfStep(step, result, flatIndex(scoresShape, inquiry.at()) / scoresShape.back()).value();
    SuppressionFacts facts = factsOf(set, box);
    facts.turn = nearestTurn(inquiry, set, set.boxes[box]);

    const BoxStory story = explainBox(set, box);
    inquiry.answer.value = fateName(facts.fate);
    inquiry.say("{} {}", story.verdict, story.circumstance);
    inquiry.say("{}", story.reason);
    inquiry.answer.links = {inquiry.linkInput("score", "scores", inquiry.at())};
    if (facts.other >= 0) {
        sayOverlap(inquiry, set, box, facts);
        Element other{{step.name}, inquiry.at()};
        other.at.back() = facts.other;
        inquiry.answer.links.push_back({facts.fate == BoxFate::Kept ? "neighbour" : "removed by", other,
                                        std::string(fateName(set.boxes[facts.other].fate))});
    }
    if (facts.fate == BoxFate::Kept) sayHiddenOverlap(inquiry, set, box);
    if (facts.turn) {
        inquiry.say("With {} at {}, it is {}.", facts.turn->attribute, settingText(facts.turn->value),
                    facts.fate == BoxFate::Kept ? "removed" : "kept");
    } else {
        inquiry.say("No one threshold changes that.");
    }
    inquiry.answer.facts = std::move(facts);
}

} // namespace loupe
