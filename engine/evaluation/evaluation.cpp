#include "engine/evaluation/evaluation.h"

#include "engine/edit/overrides.h"
#include "engine/io/text/cells.h"

namespace loupe::evaluation {
namespace {

constexpr Index mostSweptValues = 200;

/// Returns the places of the misses of `side` whose objects `other` finds.
std::vector<std::size_t> missedOnlyBy(const Score& side, const Score& other) {
    const auto orderOf = [](const Miss& miss) { return std::pair(miss.image, miss.number); };
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < side.missed.size(); ++place) {
        const Miss& miss = side.missed[place];
        const auto ranIt = [&](const Score& score) {
            return score.outputs.images[miss.image] && score.outputs.images[miss.image]->error.empty();
        };
        if (ranIt(side) && ranIt(other) &&
            !std::ranges::binary_search(other.missed, orderOf(miss), {}, orderOf))
            places.push_back(place);
    }
    return places;
}

template <class Measure>
const SweepPoint* bestPoint(const std::vector<SweepPoint>& sweep, Measure measure) {
    const auto best = std::ranges::max_element(sweep, {}, measure);
    return best == sweep.end() || !(measure(*best) > 0) ? nullptr : &*best;
}

} // namespace

Sweep Sweep::parse(std::string_view text) {
    constexpr std::string_view form = "STEP.ATTR=FROM:TO:COUNT";
    const auto [target, range] = splitAssignment(text, form);
    const std::vector<std::string_view> parts = split(range, ":");
    if (parts.size() != 3) fail("expected {}, got \"{}\"", form, text);
    const double from = numberInText(parts[0]).value_or(NAN), to = numberInText(parts[1]).value_or(NAN);
    const Index count = integerIn(parts[2]).value_or(0);
    if (!std::isfinite(from + to)) fail("FROM and TO must be numbers, got \"{}\"", range);
    if (count < 1 || count > mostSweptValues)
        fail("COUNT must be from 1 to {}, got \"{}\"", mostSweptValues, parts[2]);
    Sweep sweep{target};
    for (Index i = 0; i < count; ++i) {
        const double value =
            std::lerp(from, to, count == 1 ? 0 : static_cast<double>(i) / static_cast<double>(count - 1));
        // The user means 0.3, and not 0.30000000000000004.
        sweep.values.push_back(numberInText(fmt::format("{:.12g}", value)).value());
    }
    return sweep;
}

bool Evaluation::hasFailures() const {
    return !here.failed.empty() || (there && !there->failed.empty()) ||
           std::ranges::any_of(sweep, [](const SweepPoint& point) { return point.failed > 0; });
}

void Evaluation::findDifferences() {
    if (!there) return;
    lost = missedOnlyBy(*there, here);
    gained = missedOnlyBy(here, *there);
}

const SweepPoint* Evaluation::bestByAp() const {
    return bestPoint(sweep, [](const SweepPoint& point) { return point.coco.ap(); });
}

const SweepPoint* Evaluation::bestByF1() const {
    return bestPoint(sweep, [](const SweepPoint& point) { return point.counts.f1(); });
}

} // namespace loupe::evaluation
