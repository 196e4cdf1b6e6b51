#include "engine/ops/detections/gate_search.h"

#include <algorithm>
#include <cmath>

namespace loupe::ops::detections {

SettingChanges GateSearch::Gates::at(double value) const {
    SettingChanges changes;
    for (const std::string& target : targets) changes.push_back({target, settingText(value)});
    return changes;
}

SettingChanges changesOf(const std::vector<GateSearch::Gates>& moved) {
    SettingChanges changes;
    for (const GateSearch::Gates& gates : moved)
        std::ranges::copy(gates.at(gates.moved), std::back_inserter(changes));
    return changes;
}

GateSearch::GateSearch(WhyContext& context) : context_(context) {
    for (const Step& step : context.experiment().steps) {
        // A gate in front of the network would run it again at every move.
        if (hasRole(&step, OpRole::RunsNetwork)) gates_.clear();
        const auto list = opOf(step).gates.list;
        for (const Gate& gate : list ? list(context.experiment(), step) : std::vector<Gate>{}) {
            if (gate.kind == Gate::Kind::Score ? gate.value <= gate.open : gate.value >= gate.open) continue;
            const auto twin = std::ranges::find_if(gates_, [&](const Gates& other) {
                return other.gate.label == gate.label && other.gate.value == gate.value &&
                       &opOf(*context.experiment().findStep(other.step)) == &opOf(step);
            });
            (twin == gates_.end() ? gates_.emplace_back(Gates{gate, step.name, {}, gate.open}) : *twin)
                .targets.push_back(gate.target);
        }
    }
    // An export may have fixed a shape that a limit decides, and then that limit cannot move.
    std::optional<std::vector<BoxRecord>> all = detectionsUnder(changesOf(gates_));
    if (!all) {
        std::erase_if(gates_, [&](const Gates& gates) { return !detectionsUnder(gates.at(gates.moved)); });
        all = detectionsUnder(changesOf(gates_));
    }
    candidates_ = all.value_or(std::vector<BoxRecord>{});
}

std::optional<std::vector<BoxRecord>> GateSearch::detectionsUnder(const SettingChanges& changes) {
    const std::string& name = context_.step().name;
    const RunResult result = context_.tryAside(withSettings(context_.experiment(), changes),
                                               {{name, "boxes"}, {name, "scores"}, {name, "classes"}});
    if (!result.missing.empty()) return std::nullopt;
    return listedBoxes(*result.find({name, "boxes"}), *result.find({name, "scores"}),
                       *result.find({name, "classes"}));
}

bool GateSearch::gives(const BoxRecord& candidate, const std::vector<Gates>& moved) {
    return std::ranges::any_of(detectionsUnder(changesOf(moved)).value_or(std::vector<BoxRecord>{}),
                               [&](const BoxRecord& box) {
                                   return box.classId == candidate.classId && box.score == candidate.score &&
                                          overlapOf(box.corners, candidate.corners) > 0.5;
                               });
}

/// Bisects between where the gate is and where it lets the candidate through.
void GateSearch::narrow(const BoxRecord& candidate, std::vector<Gates>& moved, Gates& one) {
    const double perUnit = one.gate.kind == Gate::Kind::Limit ? 1 : 1000;
    Index shut = std::llround(one.gate.value * perUnit), open = std::llround(one.moved * perUnit);
    while (std::abs(open - shut) > 1) {
        const Index middle = (open + shut) / 2;
        one.moved = static_cast<double>(middle) / perUnit;
        (gives(candidate, moved) ? open : shut) = middle;
    }
    one.moved = static_cast<double>(open) / perUnit;
}

std::vector<GateSearch::Gates> GateSearch::gatesHolding(const BoxRecord& candidate) {
    // Limits come last, since open thresholds let in a flood that any limit would cut.
    std::vector<Gates> moved = gates_;
    for (const Gate::Kind kind : {Gate::Kind::Score, Gate::Kind::Overlap, Gate::Kind::Limit}) {
        for (std::size_t i = moved.size(); i-- > 0;) {
            if (moved[i].gate.kind != kind) continue;
            std::vector<Gates> without = moved;
            without.erase(without.begin() + static_cast<Index>(i));
            if (gives(candidate, without)) {
                moved = std::move(without);
            } else {
                narrow(candidate, moved, moved[i]);
            }
        }
    }
    return gives(candidate, moved) ? moved : std::vector<Gates>{};
}

} // namespace loupe::ops::detections
