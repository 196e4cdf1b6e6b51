#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "engine/analysis/explain/facts_json.h"
#include "engine/analysis/explain/why_context.h"
#include "engine/edit/edits.h"
#include "engine/graph/history.h"
#include "engine/io/json.h"
#include "engine/io/literal.h"
#include "engine/op_api/tensor_math.h"
#include "engine/ops/gradient/facts.h"
#include "engine/ops/gradient/hooks.h"
#include "engine/ops/gradient/seed_region.h"

namespace loupe::ops::gradient {
namespace {

/// Each costs a backward pass.
constexpr Index mostFeeders = 32;

/// This holds the steps between `wrt` and `of` by themselves, to be nudged and differentiated at will.
class Path {
public:
    explicit Path(WhyContext& context)
        : wrt(canonical(context.experiment(), context.step().inputs.at("wrt"))),
          of(context.step().inputs.at("of")),
          steps(stepsBetween(context.experiment(), wrt, of)),
          context_(context),
          trial_(context.isolate(steps)) {
        if (context.step().inputs.contains("seed")) seed_ = context.input("seed");
        if (const auto region = seedMask(context.attrs(), context.tensor(of).shape())) {
            const Tensor zero = Tensor::scalar(seed_.dtype(), 0);
            seed_ =
                context.runAside({.inputs = {{"inside", {.literal = *region}},
                                             {"seed", {.literal = seed_}},
                                             {"zero", {.literal = zero}}},
                                  .steps = {{"masked",
                                             "select",
                                             {{"condition", {"inside"}}, {"x", {"seed"}}, {"y", {"zero"}}}}}},
                                 {"masked"});
        }
    }

    double seedAt(const Shape& at) const {
        return seed_.number(flatIndex(seed_.shape(), broadcastIndex(seed_.shape(), at)));
    }

    /// Returns the gradient that arrives at a tensor on the path.
    Tensor gradientAt(const Reference& place) { return gradient(of, place, seed_); }

    Tensor gradient(const Reference& result, const Reference& place, const Tensor& seed) {
        Experiment trial = trial_;
        const std::string seedName = addInput(trial, "seed", {.literal = seed});
        const Reference source = place == wrt ? Reference{WhyContext::isolatedName(wrt)} : place;
        return context_.runAside(
            trial,
            {addStep(trial,
                     {"gradient", "gradient", {{"of", result}, {"wrt", source}, {"seed", {seedName}}}})});
    }

    /// Returns `of`, with one element of `wrt` moved. An integer `wrt` is taken as float32, so that it can
    /// move a little.
    Tensor resultWith(Index element, double value) {
        const Tensor original = context_.tensor(wrt);
        const DType dtype = floatDTypeOf(original.dtype());
        const Tensor floats = context_.runAside(
            {.inputs = {{"x", {.literal = original}}},
             .steps = {{"y", "cast", {{"x", {"x"}}}, {{"to", std::string(nameOf(dtype))}}}}},
            {"y"});
        const Buffer moved = Buffer::allocate(floats.buffer().bytes());
        std::memcpy(moved.data(), floats.data(), moved.bytes());
        storeExact(dtype, moved.data(), element, value);
        Experiment trial = trial_;
        trial.findInput(WhyContext::isolatedName(wrt))->source.literal =
            Tensor(dtype, original.shape(), moved);
        return context_.runAside(trial, of);
    }

    /// Returns the bits of the coarsest float on the way.
    int fractionBits() {
        int bits = infoOf(floatDTypeOf(context_.tensor(wrt).dtype())).fractionBits;
        const RunResult whole = context_.fetch({});
        for (const Step* step : steps) {
            const DType dtype = whole.reports.at(step->name).spec.dtype;
            if (isFloat(dtype)) bits = std::min(bits, infoOf(dtype).fractionBits);
        }
        return bits;
    }

    const Reference wrt;
    const Reference of;
    const std::vector<const Step*> steps;

private:
    WhyContext& context_;
    Experiment trial_;
    Tensor seed_ = constant(1);
};

/// Follows a NaN up the path, for as long as it was already NaN when it reached the step that passed it on.
std::string nanMaker(WhyContext& context, Path& path) {
    Element here{path.wrt, context.at()};
    for (const Step* step : path.steps) {
        const auto reads = [&](const auto& input) {
            return canonical(context.experiment(), input.second) == here.tensor;
        };
        if (std::ranges::none_of(step->inputs, reads)) continue;
        const Reference result = step->name == path.of.name ? path.of : Reference{step->name};
        const Tensor incoming = path.gradientAt(result);
        const auto passedOn = [&](const Tensor& seed) {
            const Tensor sent = path.gradient(result, here.tensor, seed);
            return std::isnan(sent.number(flatIndex(sent.shape(), here.at)));
        };
        if (!passedOn(incoming)) continue;

        std::vector<double> cleaned(incoming.size());
        std::optional<Index> firstNan;
        for (Index i = incoming.size(); i-- > 0;) {
            if (std::isnan(incoming.number(i))) firstNan = i;
            cleaned[i] = firstNan == i ? 0 : incoming.number(i);
        }
        const bool samePlace =
            opOf(*step).elementwise && incoming.shape() == context.tensor(here.tensor).shape();
        const bool madeHere =
            samePlace ? !std::isnan(incoming.number(flatIndex(incoming.shape(), here.at)))
                      : !firstNan || passedOn(Tensor::ofNumbers(DType::Float64, incoming.shape(), cleaned));
        if (!madeHere) {
            here = {result, samePlace ? here.at : indexOf(incoming.shape(), *firstNan)};
            continue;
        }
        const Link cause = context.link("its input", here.tensor, here.at);
        context.say("The NaN was born in step {} ({}), where {} is {}.", step->name, step->op,
                    cause.element.text(), cause.value);
        context.answer.links.push_back(cause);
        if (!samePlace) return step->name;
        context.answer.links.push_back(context.link("its result", result, here.at));
        if (incoming.number(flatIndex(incoming.shape(), here.at)) == 0) {
            context.say(
                "The gradient that reaches it is 0, as in a branch not taken, but its slope there is not "
                "finite, and 0 times that is NaN.");
        }
        return step->name;
    }
    context.say(
        "No one step made the NaN: it is in the seed, or infinities of both signs met where paths join.");
    return {};
}

void checkSlopes(WhyContext& context, Path& path, GradientFacts& facts) {
    const Tensor wrt = context.tensor(path.wrt);
    const Index element = flatIndex(wrt.shape(), context.at());
    const double value = wrt.number(element);
    if (!std::isfinite(value) || !isReal(wrt.dtype()) || wrt.dtype() == DType::Bool)
        fail("{} cannot be moved by a small step", elementText(wrt, element));

    // The step is a power of two, so that the moved value is exact. Half of the digits balances rounding
    // against curvature.
    const int bits = path.fractionBits();
    const double step = std::ldexp(1.0, std::ilogb(std::max(1.0, std::fabs(value))) - (bits + 1) / 2);
    const Tensor middle = path.resultWith(element, value);
    const Tensor lower = path.resultWith(element, value - step);
    const Tensor higher = path.resultWith(element, value + step);
    if (lower.spec() != middle.spec() || higher.spec() != middle.spec() || !isReal(middle.dtype()))
        fail("a small step changes the shape of the result");

    const double own = context.output().number(element);
    GradientFacts::Slopes slopes{step, own};
    std::vector<Index> moved;
    double noise = 0;
    const int bytes = sizeOf(middle.dtype());
    for (Index i = 0; i < middle.size(); ++i) {
        const std::uint64_t unmoved = loadBits(middle.data(), i, bytes);
        if (loadBits(lower.data(), i, bytes) == unmoved && loadBits(higher.data(), i, bytes) == unmoved)
            continue;
        moved.push_back(i);
        const double seed = path.seedAt(indexOf(middle.shape(), i));
        if (seed == 0) continue;
        slopes.left += seed * (middle.number(i) - lower.number(i)) / step;
        slopes.right += seed * (higher.number(i) - middle.number(i)) / step;
        noise += std::fabs(seed * std::ldexp(middle.number(i), 1 - bits)) / step;
    }

    const double tolerance = noise + 0.02 * std::max(std::fabs(slopes.left), std::fabs(slopes.right));
    slopes.atTie = std::fabs(slopes.left - slopes.right) > 2 * tolerance;
    slopes.agrees = own >= std::min(slopes.left, slopes.right) - tolerance &&
                    own <= std::max(slopes.left, slopes.right) + tolerance;
    facts.slopes = slopes;

    for (const Index i : std::ssize(moved) <= mostFeeders ? moved : std::vector<Index>{}) {
        const Shape at = indexOf(middle.shape(), i);
        const Tensor sent = path.gradient(path.of, path.wrt, oneHot(middle.shape(), i, path.seedAt(at)));
        if (sent.number(element) != 0)
            facts.fedBy.push_back({"fed by", {path.of, at}, elementText(sent, element), "sends"});
    }
    if (std::ssize(moved) > mostFeeders) {
        context.say("{} of {} move with it.", counted(std::ssize(moved), "element"), path.of.text());
    } else if (facts.fedBy.empty()) {
        context.say("No element of {} sends it any gradient.", path.of.text());
    } else {
        context.say("It is fed by {} of {}.", counted(std::ssize(facts.fedBy), "element"), path.of.text());
    }
    if (slopes.atTie) {
        context.say(
            "There is a tie or a jump here: the slope is {:.4g} to the left and {:.4g} to the right, and the "
            "gradient {} between them.",
            slopes.left, slopes.right, slopes.agrees ? "lies" : "does not lie");
    } else {
        context.say("Finite differences {}: moving it by {:.3g} gives a slope of {:.4g}.",
                    slopes.agrees ? "agree" : "disagree", step, (slopes.left + slopes.right) / 2);
    }
}

void explainGradient(WhyContext& context) {
    Path path(context);
    GradientFacts facts;
    for (const Finding& finding : context.fetch({}).findings) {
        if (finding.step == context.step().name) context.say("{}", finding.message);
    }
    if (path.steps.empty()) {
        if (context.answer.sentences.empty())
            context.say("The two are the same tensor, so this is the seed.");
    } else if (context.answer.value == "nan") {
        facts.nanStep = nanMaker(context, path);
    } else {
        try {
            checkSlopes(context, path, facts);
        } catch (const Error& error) {
            context.say("There is no finite-difference check: {}.", error.what());
        }
    }
    std::vector<Link>& links = context.answer.links;
    const Link own = context.link("value", path.wrt, context.at());
    if (links.empty() || links.front().element != own.element) links.push_back(own);
    links.insert(links.end(), facts.fedBy.begin(), facts.fedBy.end());
    context.setFacts(std::move(facts));
}

} // namespace

Json GradientFacts::json() const {
    Json object{{"fed_by", jsonLinks(fedBy)}, {"slopes", nullptr}, {"nan_step", jsonTextOrNull(nanStep)}};
    if (slopes) {
        object["slopes"] = {{"step", slopes->step},
                            {"left", jsonNumber(slopes->left)},
                            {"right", jsonNumber(slopes->right)},
                            {"agrees", slopes->agrees},
                            {"at_tie", slopes->atTie}};
    }
    return object;
}

WhyHooks whyHooks() {
    return {.explain = explainGradient};
}

} // namespace loupe::ops::gradient
