#include <nlohmann/json.hpp>

#include "engine/analysis/explain/facts_json.h"
#include "engine/analysis/explain/why_context.h"
#include "engine/io/json.h"
#include "engine/ops/select/facts.h"
#include "engine/ops/select/hooks.h"

namespace loupe::ops::select {
namespace {

void explainSelect(WhyContext& context) {
    const Shape& at = context.at();
    const auto linkTo = [&](const std::string& port) {
        return context.linkInput(port, port, broadcastIndex(context.input(port).shape(), at));
    };
    const bool picksRows = context.attrs().is("broadcast", "rows") &&
                           context.input("condition").rank() == 1 &&
                           context.input("x").rank() + context.input("y").rank() > 0;
    const Tensor branch = context.output("branch");
    BranchFacts facts;
    facts.tookX = branch.number(flatIndex(branch.shape(), at)) != 0;
    facts.condition = picksRows ? context.linkInput("condition", "condition", {at[0]}) : linkTo("condition");
    facts.x = linkTo("x");
    facts.y = linkTo("y");
    const Link& taken = facts.tookX ? facts.x : facts.y;
    const Link& other = facts.tookX ? facts.y : facts.x;
    context.say("The condition is {}, so it took {} from {}.", facts.condition.value, taken.value,
                taken.role);
    context.say("The branch not taken, {}, holds {}.", other.role, other.value);
    if (other.value == "nan" || other.value.ends_with("inf"))
        context.say("That does no harm here, but it can make a gradient NaN.");
    context.answer.links = {taken, facts.condition, other};
    context.setFacts(facts);
}

} // namespace

Json BranchFacts::json() const {
    return {{"branch", tookX ? "x" : "y"}};
}

WhyHooks whyHooks() {
    return {.explain = explainSelect};
}

} // namespace loupe::ops::select
