#include <algorithm>
#include <cmath>

#include "engine/analysis/explain/facts_json.h"
#include "engine/analysis/explain/why_context.h"
#include "engine/ops/top_k/hooks.h"
#include "engine/ops/top_k/ranking.h"
#include "kernels/scalar.h"

namespace loupe::ops::top_k {
namespace {

struct RankFacts : OpFacts {
    /// Ranks count from 1.
    Index rank = 0;
    /// The value lies here along the axis.
    Index index = 0;
    /// This many other values in its line equal it.
    Index ties = 0;
    /// The best value that was cut lies here, unless all were taken.
    std::optional<Index> runnerUp;

    Json json() const override {
        return {{"rank", rank},
                {"index", index},
                {"ties", ties},
                {"runner_up", runnerUp ? Json(*runnerUp) : Json()}};
    }
};

/// Returns the line of x that `at` lies in. Its first k entries are in order, and the next is the best of the
/// rest.
std::vector<Entry<Exact>> rankedLine(const Tensor& x, const Ranking& ranking, Shape at) {
    at[ranking.axis] = 0;
    const Index first = flatIndex(x.shape(), at);
    std::vector<Entry<Exact>> line;
    for (Index i = 0; i < ranking.extent; ++i)
        line.push_back({loadExact(x.dtype(), x.data(), first + i * ranking.inner), i});
    std::partial_sort(line.begin(), line.begin() + std::min(ranking.k + 1, ranking.extent), line.end(),
                      [&](const auto& a, const auto& b) { return a.goesBefore(b, ranking.largest); });
    return line;
}

void explainRank(WhyContext& context) {
    const Tensor x = context.input("x");
    const Ranking ranking = rankingOf(context.attrs(), x.dtype(), x.shape());
    const std::vector<Entry<Exact>> line = rankedLine(x, ranking, context.at());
    const auto linkTo = [&](const char* role, Index entry) {
        Shape at = context.at();
        at[ranking.axis] = entry;
        return context.answer.links.emplace_back(context.linkInput(role, "x", at));
    };

    RankFacts facts;
    facts.rank = context.at()[ranking.axis] + 1;
    const Entry<Exact>& own = line[facts.rank - 1];
    facts.index = own.index;
    facts.ties = std::ranges::count_if(line, [&](const auto& other) { return own.tiesWith(other); }) - 1;
    const Link source = linkTo("source", own.index);
    context.say("It stands for {}, which is {} and ranks {} of {} along axis {}, {} first.",
                source.element.text(), source.value, grouped(facts.rank), grouped(ranking.extent),
                ranking.axis, ranking.largest ? "largest" : "smallest");
    if (std::isnan(own.value)) context.say("NaN counts as larger than every number.");
    if (facts.ties > 0) {
        context.say("{} with it, and the lower index goes first.",
                    counted(facts.ties, "other value ties", "other values tie"));
    }
    if (ranking.k == ranking.extent) {
        context.say("Nothing was cut, since k is the whole axis.");
    } else {
        facts.runnerUp = line[ranking.k].index;
        const Link cut = linkTo("runner-up", *facts.runnerUp);
        context.say(
            "The first to be cut is {}, which is {}{}.", cut.element.text(), cut.value,
            line[ranking.k].tiesWith(line[ranking.k - 1]) ? " and lost only by its higher index" : "");
    }
    context.setFacts(facts);
}

} // namespace

WhyHooks whyHooks() {
    return {.explain = explainRank};
}

} // namespace loupe::ops::top_k
