#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/analysis/explain/facts_json.h"
#include "engine/boxes/objects.h"
#include "engine/boxes/placement.h"
#include "engine/boxes/resolve.h"
#include "engine/edit/arrangement.h"
#include "engine/graph/steps.h"
#include "engine/ops/detections/facts.h"
#include "engine/ops/detections/gate_search.h"
#include "engine/ops/detections/hooks.h"

namespace loupe::ops::detections {
namespace {

using Boxes = std::vector<BoxRecord>;

/// Below this a candidate is the network's background noise, unless nothing else is there.
constexpr double faintScore = 0.05;

/// This is a place in the photo, in pixels.
struct Place {
    double x, y;

    double pullOf(const BoxRecord& box) const { return pullOn(x, y, box.corners, box.score); }
    const BoxRecord* meantAmong(const Boxes& boxes) const {
        const auto best =
            std::ranges::max_element(boxes, {}, [&](const BoxRecord& box) { return pullOf(box); });
        return best != boxes.end() && pullOf(*best) > 0 ? &*best : nullptr;
    }
};

Boxes bestOfEachObject(const Boxes& candidates) {
    const std::optional<BoxObjects> grouped = groupIntoObjects({candidates});
    if (!grouped) return candidates;
    Boxes best;
    for (const BoxObject& object : grouped->objects) best.push_back(candidates[object.best]);
    return best;
}

class ObjectExplainer {
public:
    explicit ObjectExplainer(WhyContext& context)
        : shown(listedBoxes(context.output("boxes"), context.output("scores"), context.output("classes"))),
          context_(context) {}

    void explainRow(Index row) {
        const BoxRecord& box = shown[row];
        setBox(box);
        facts.row = row;
        context_.answer.value = "found";
        context_.say("Found: {}, with a score of {:.3f}.", facts.className, box.score);
        context_.say("It is box {}, from x {:.1f}, y {:.1f} to x {:.1f}, y {:.1f}.", row, box.corners[0],
                     box.corners[1], box.corners[2], box.corners[3]);
        linkToSuppression(box);
    }

    void explainPlace(const Place& place) {
        GateSearch search(context_);
        const BoxRecord* found = place.meantAmong(shown);
        if (!found && blameMapping(search, place)) return;
        const Boxes candidates = search.candidates();
        Boxes lost = found ? bestOfEachObject(candidates) : candidates;
        // A near copy of a box that is shown is that same object, and no loss.
        std::erase_if(lost, [&](const BoxRecord& box) {
            return place.pullOf(box) == 0 || (found && box.score < faintScore) ||
                   std::ranges::any_of(shown, [&](const BoxRecord& other) {
                       return overlapOf(box.corners, other.corners) > 0.8 && place.pullOf(other) > 0;
                   });
        });
        const BoxRecord* candidate = place.meantAmong(lost);
        if (found && (!candidate || place.pullOf(*candidate) <= place.pullOf(*found))) {
            explainRow(found - shown.data());
            return mentionOtherObject(place, *found, candidates);
        }

        context_.answer.value = "lost";
        if (candidate) candidate = bestCopyOf(*candidate, lost);
        const bool isFaint = !candidate || candidate->score < faintScore;
        if (isFaint && (blameCrop(place) || blameRecipe(search, place))) return;
        const std::vector<GateSearch::Gates> gates =
            candidate ? search.gatesHolding(*candidate) : std::vector<GateSearch::Gates>{};
        if (gates.empty() || isFaint) blameNetwork(candidate);
        if (!gates.empty()) blameGates(search, *candidate, gates, isFaint);
        if (found)
            context_.say("Box {} ({}, {:.2f}) also covers this place.", found - shown.data(), nameOf(*found),
                         found->score);
    }

    /// Explains the candidate that has these corners, or else the best-scoring one that lies on them, as on a
    /// label.
    void explainArea(const Corners& area, std::optional<Index> classId) {
        GateSearch search(context_);
        const auto rankOf = [&](const BoxRecord& box) {
            const bool isIt = std::ranges::equal(box.corners, area,
                                                 [](double a, double b) { return std::abs(a - b) < 0.51; });
            const bool fits =
                classId.value_or(box.classId) == box.classId && (isIt || overlapOf(box.corners, area) >= 0.5);
            return std::tuple(fits, isIt, box.score);
        };
        const auto bestOf = [&](const Boxes& boxes) -> const BoxRecord* {
            const auto best = std::ranges::max_element(boxes, {}, rankOf);
            return best != boxes.end() && std::get<0>(rankOf(*best)) ? &*best : nullptr;
        };
        const BoxRecord *found = bestOf(shown), *candidate = bestOf(search.candidates());
        if (found && (!candidate || rankOf(*found) >= rankOf(*candidate)))
            return explainRow(found - shown.data());

        context_.answer.value = "lost";
        if (!candidate) {
            if (!blameCrop({(area[0] + area[2]) / 2, (area[1] + area[3]) / 2}))
                blameNetworkFor(area, search.candidates());
            return;
        }
        const std::vector<GateSearch::Gates> gates = search.gatesHolding(*candidate);
        gates.empty() ? blameNetwork(candidate) : blameGates(search, *candidate, gates, false);
    }

    const Boxes shown;
    ObjectFacts facts;

private:
    std::string nameOf(const BoxRecord& box) const {
        const ClassNames& names = context_.step().classNames;
        return names.contains(box.classId) ? names.at(box.classId) : fmt::format("class {}", box.classId);
    }

    void setBox(const BoxRecord& box) {
        facts.box = box;
        facts.className = nameOf(box);
    }

    /// A small object that was missed often lies inside the box of a large one.
    void mentionOtherObject(const Place& place, const BoxRecord& found, Boxes candidates) {
        const auto areaOf = [](const Corners& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
        std::erase_if(candidates, [&](const BoxRecord& box) {
            return place.pullOf(box) == 0 || 3 * areaOf(box.corners) > areaOf(found.corners);
        });
        if (candidates.empty())
            return context_.say("If you meant a smaller object in it, the network proposes none here.");
        context_.say("If you meant a smaller object in it, the network's best guess here is {}, at {:.3f}.",
                     nameOf(candidates.front()), candidates.front().score);
    }

    /// Several cells propose each object, and the best of them is the one that a lower threshold would bring.
    static const BoxRecord* bestCopyOf(const BoxRecord& meant, const Boxes& bestFirst) {
        return &*std::ranges::find_if(bestFirst, [&](const BoxRecord& box) {
            return &box == &meant || overlapOf(box.corners, meant.corners) > 0.7;
        });
    }

    const Step* lastWithRole(OpRole role) const {
        const std::vector<Step>& steps = context_.experiment().steps;
        const auto found = std::find_if(steps.rbegin(), steps.rend(),
                                        [&](const Step& step) { return hasRole(&step, role); });
        return found == steps.rend() ? nullptr : &*found;
    }

    /// The NMS has the rest of the story, for the candidate that alone has this score.
    void linkToSuppression(const BoxRecord& box) {
        const Step* step = lastWithRole(OpRole::KeepsBoxes);
        if (!step) return;
        const Tensor scores = context_.tensor(step->inputs.at("scores"));
        std::vector<Index> places;
        for (Index i = 0; i < scores.size() && places.size() < 2; ++i) {
            if (scores.number(i) == box.score) places.push_back(i);
        }
        if (places.size() != 1) return;
        const Fate fate = context_.tensor({step->name, "fate"}).values<Fate>()[places[0]];
        context_.answer.links.push_back(
            {"in the NMS", {{step->name}, indexOf(scores.shape(), places[0])}, std::string(fateName(fate))});
    }

    /// A box that is mapped back wrongly is still in the result, but lies elsewhere.
    bool blameMapping(GateSearch& search, const Place& place) {
        const Step& step = context_.step();
        SettingChanges changes;
        for (const char* flag : {"subtract_padding", "undo_scale"}) {
            if (!attributesOf(step).flag(flag)) changes.push_back({step.name + '.' + flag, "true"});
        }
        const Boxes boxes = changes.empty() ? Boxes{} : search.detectionsUnder(changes).value_or(Boxes{});
        const BoxRecord* box = place.meantAmong(boxes);
        if (!box) return false;
        setBox(*box);
        context_.answer.value = "lost";
        facts.lostAt = step.name;
        facts.remedy = changes;
        facts.remedyLabel = "undo the padding and scale";
        context_.say(
            "Lost at {}: {} is found with a score of {:.3f}, but its box is mapped to another place.",
            step.name, facts.className, box->score);
        context_.say("With the padding subtracted and the scale undone, it lies here.");
        return true;
    }

    bool blameCrop(const Place& place) {
        const Step* fit = lastWithRole(OpRole::FitsPhoto);
        if (!fit) return false;
        const PhotoPlacement placement = PhotoPlacement::read(context_.tensor({fit->name, "placement"}));
        const Corners seen = placement.toPhoto({0, 0, 1, 1}, true);
        if (place.x >= seen[0] && place.x <= seen[2] && place.y >= seen[1] && place.y <= seen[3])
            return false;
        facts.lostAt = fit->name;
        context_.say("Lost at {}: the crop leaves this place out, so the network never sees it.", fit->name);
        return true;
    }

    /// A recipe that finds less in the whole photo has its box by luck, and one that floods it has one
    /// everywhere.
    bool improvesOnShown(const Boxes& boxes) const {
        const auto totalOf = [](const Boxes& all) {
            return std::transform_reduce(all.begin(), all.end(), 0.0, std::plus(),
                                         std::mem_fn(&BoxRecord::score));
        };
        return totalOf(boxes) > totalOf(shown) && boxes.size() <= 2 * shown.size() + 3;
    }

    /// Tries the runners-up among the recipes, since a wrongly prepared photo loses objects inside the
    /// network.
    bool blameRecipe(GateSearch& search, const Place& place) {
        constexpr std::size_t mostTried = 4;
        const auto& model = context_.experiment().model;
        for (std::size_t i = 0; model && i < std::min(mostTried, model->recipes.size()); ++i) {
            SettingChanges changes;
            for (const auto& [target, value] : model->recipes[i].settings) changes.push_back({target, value});
            if (!std::ranges::all_of(changes, [&](const SettingChange& change) {
                    return context_.experiment().findStep(Reference::parse(change.target).name);
                }))
                continue;
            const Boxes boxes = search.detectionsUnder(changes).value_or(Boxes{});
            const BoxRecord* box = place.meantAmong(boxes);
            if (!box || (i > 0 && (box->score < 0.5 || !improvesOnShown(boxes)))) continue;
            setBox(*box);
            facts.lostAt = Reference::parse(changes.front().target).name;
            facts.remedy = changes;
            facts.remedyLabel = "feed it that way";
            context_.say(
                "Lost before the network: it finds nothing here in the photo as it is prepared now.");
            context_.say("Fed as {}, it finds {} with a score of {:.3f}.", model->recipes[i].label,
                         facts.className, box->score);
            return true;
        }
        return false;
    }

    void blameNetwork(const BoxRecord* candidate) {
        // With a step left out, what arrives here is not what the network said.
        const bool isWhole = std::ranges::none_of(context_.experiment().steps, isBypassed);
        const Step* network = isWhole ? lastWithRole(OpRole::RunsNetwork) : nullptr;
        facts.lostAt = network ? network->name : "";
        const std::string lost = network ? "Lost at " + network->name : "Lost before any threshold";
        if (candidate && candidate->score >= faintScore) {
            facts.lostAt.clear();
            setBox(*candidate);
            return context_.say(
                "The network proposes {} here, with a score of {:.3f}, but no threshold that was tried "
                "brings it back.",
                facts.className, candidate->score);
        }
        if (candidate)
            return context_.say(
                "{}: it sees next to nothing here. Its best guess is {}, with a score of {:.3f}.", lost,
                nameOf(*candidate), candidate->score);
        context_.say(
            "{}: no box that covers this place comes out, even with the thresholds opened to a score of {}.",
            lost, Gate::lowestScore);
        if (network)
            context_.say(
                "No threshold brings it back. If the object is small, feed a larger picture or a crop around "
                "it.");
    }

    void blameNetworkFor(const Corners& area, const Boxes& bestFirst) {
        const Step* network = std::ranges::none_of(context_.experiment().steps, isBypassed)
                                  ? lastWithRole(OpRole::RunsNetwork)
                                  : nullptr;
        facts.lostAt = network ? network->name : "";
        context_.say("{}: no such box comes out, even with the thresholds opened to a score of {}.",
                     network ? "Lost at " + network->name : "Lost before any threshold", Gate::lowestScore);
        const auto other = std::ranges::find_if(
            bestFirst, [&](const BoxRecord& box) { return overlapOf(box.corners, area) >= 0.5; });
        if (other != bestFirst.end())
            context_.say("Its best guess there is {}, with a score of {:.3f}.", nameOf(*other), other->score);
    }

    void blameGates(GateSearch& search, const BoxRecord& box, const std::vector<GateSearch::Gates>& moved,
                    bool isFaint) {
        setBox(box);
        const auto& [gate, step, targets, value] = moved.front();
        const BoxRecord* rival = &box;
        for (const BoxRecord& other : shown) {
            if (other.score >= box.score && (rival == &box || overlapOf(other.corners, box.corners) >
                                                                  overlapOf(rival->corners, box.corners)))
                rival = &other;
        }
        if (!isFaint) {
            facts.lostAt = step;
            const std::string found =
                fmt::format("Lost at {}: the network finds {} here with a score of {:.3f}", step,
                            facts.className, box.score);
            if (gate.kind == Gate::Kind::Score)
                context_.say("{}, and the {} is {}.", found, gate.label, gate.value);
            if (gate.kind == Gate::Kind::Limit)
                context_.say("{}, but the {} of {} cuts it off.", found, gate.label, gate.value);
            if (gate.kind == Gate::Kind::Overlap)
                context_.say("{}, but a better box overlaps it by more than the {} of {}.", found, gate.label,
                             gate.value);
            if (gate.kind == Gate::Kind::Overlap && rival != &box &&
                overlapOf(rival->corners, box.corners) > gate.value)
                context_.say("Box {} ({}, {:.3f}) overlaps it most, by {:.3f}.", rival - shown.data(),
                             nameOf(*rival), rival->score, overlapOf(rival->corners, box.corners));
        }
        Words moves, labels;
        for (const GateSearch::Gates& each : moved) {
            moves.push_back(
                fmt::format("{} at {}{}", each.gate.target, each.moved,
                            each.targets.size() > 1 ? fmt::format(" in {} steps", each.targets.size()) : ""));
            labels.push_back(fmt::format("{} {}", each.gate.label, each.moved));
        }
        facts.remedy = changesOf(moved);
        facts.remedyLabel = listed(labels, "and");
        const Index others = std::ssize(search.detectionsUnder(facts.remedy).value()) - std::ssize(shown) - 1;
        context_.say("With {}, it comes back{}.", listed(moves, "and"),
                     others > 0 ? ", and so " + std::string(others == 1 ? "does " : "do ") +
                                      counted(others, "other box", "other boxes")
                                : "");
        linkToSuppression(box);
    }

    WhyContext& context_;
};

void explainObject(WhyContext& context) {
    const std::string& output = context.answer.element.tensor.output;
    if (!output.empty()) return context.say("{}", signatureOf(context.step()).findOutput(output)->help);
    ObjectExplainer explainer(context);
    const Shape& at = context.at();
    if (at.size() == 1) {
        context.checkIndex({std::ssize(explainer.shown)});
        explainer.explainRow(at[0]);
    } else if (at.size() == 2) {
        if (context.step().inputs.contains("placement")) {
            const auto [width, height] = PhotoPlacement::read(context.input("placement")).photoSize;
            if (at[0] < 0 || at[1] < 0 || static_cast<double>(at[0]) >= height ||
                static_cast<double>(at[1]) >= width)
                fail("row {} and column {} are outside the photo, which is {} wide and {} high", at[0], at[1],
                     width, height);
        }
        explainer.explainPlace({static_cast<double>(at[1]) + 0.5, static_cast<double>(at[0]) + 0.5});
    } else if (at.size() == 4 || at.size() == 5) {
        Corners area{};
        std::copy_n(at.begin(), area.size(), area.begin());
        explainer.explainArea(area, at.size() == 5 ? std::optional(at[4]) : std::nullopt);
    } else {
        fail("give the number of a box, a row and a column of the photo, or x1,y1,x2,y2 and perhaps a class");
    }
    context.setFacts(std::move(explainer.facts));
}

} // namespace

Json ObjectFacts::json() const {
    Json object{
        {"box", nullptr}, {"row", nullptr}, {"lost_at", nullptr}, {"set", parseJson(changesJson(remedy))}};
    if (box) {
        object["box"] = {{"corners", Json::array()},
                         {"score", jsonNumber(box->score)},
                         {"class", box->classId},
                         {"name", className}};
        for (const double corner : box->corners) object["box"]["corners"].push_back(jsonNumber(corner));
    }
    if (row) object["row"] = *row;
    if (!lostAt.empty()) object["lost_at"] = lostAt;
    return object;
}

WhyHooks whyHooks() {
    return {.explain = explainObject, .hasOwnIndex = [](std::string_view output) { return output.empty(); }};
}

} // namespace loupe::ops::detections
