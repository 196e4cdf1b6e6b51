#include <algorithm>
#include <cmath>

#include "engine/analysis/explain/inquiry.h"
#include "engine/edit/edits.h"
#include "engine/graph/history.h"
#include "engine/io/literal.h"
#include "engine/op_api/tensor_math.h"
#include "engine/ops/seed_region.h"

namespace loupe {
namespace {

/// Each costs a backward pass.
constexpr Index mostFeeders = 32;

/// The steps between `wrt` and `of` by themselves, to be nudged and differentiated at will.
class Path {
public:
    explicit Path(Inquiry& inquiry)
        : wrt(canonical(inquiry.experiment(), inquiry.step().inputs.at("wrt"))),
          of(inquiry.step().inputs.at("of")),
          steps(stepsBetween(inquiry.experiment(), wrt, of)),
          inquiry_(inquiry),
          trial_(inquiry.isolate(steps)) {
        if (inquiry.step().inputs.contains("seed")) seed_ = inquiry.input("seed");
        if (const auto region = seedMask(inquiry.attrs(), inquiry.tensor(of).shape())) {
            const Tensor zero = Tensor::scalar(seed_.dtype(), 0);
            seed_ =
                inquiry.tryOut({.inputs = {{"inside", {.literal = *region}},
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

    /// The gradient that arrives at a tensor on the path.
    Tensor gradientAt(const Reference& place) { return gradient(of, place, seed_); }

    Tensor gradient(const Reference& result, const Reference& place, const Tensor& seed) {
        Experiment trial = trial_;
        const std::string seedName = addInput(trial, "seed", {.literal = seed});
        const Reference source = place == wrt ? Reference{Inquiry::isolatedName(wrt)} : place;
        return inquiry_.tryOut(
            trial,
            {addStep(trial,
                     {"gradient", "gradient", {{"of", result}, {"wrt", source}, {"seed", {seedName}}}})});
    }

    /// `of`, with one element of `wrt` moved. An integer `wrt` is taken as float32, so that it can move a
    /// little.
    Tensor resultWith(Index element, double value) {
        const Tensor original = inquiry_.tensor(wrt);
        const DType dtype = floatDTypeOf(original.dtype());
        const Tensor floats =
            inquiry_.tryOut({.inputs = {{"x", {.literal = original}}},
                             .steps = {{"y", "cast", {{"x", {"x"}}}, {{"to", std::string(nameOf(dtype))}}}}},
                            {"y"});
        const Buffer moved = Buffer::allocate(floats.buffer().bytes());
        std::memcpy(moved.data(), floats.data(), moved.bytes());
        storeExact(dtype, moved.data(), element, value);
        Experiment trial = trial_;
        trial.findInput(Inquiry::isolatedName(wrt))->source.literal = Tensor(dtype, original.shape(), moved);
        return inquiry_.tryOut(trial, of);
    }

    /// Of the coarsest float on the way.
    int fractionBits() {
        int bits = infoOf(floatDTypeOf(inquiry_.tensor(wrt).dtype())).fractionBits;
        for (const Step* step : steps) {
            const DType dtype = inquiry_.tensor({step->name}).dtype();
            if (isFloat(dtype)) bits = std::min(bits, infoOf(dtype).fractionBits);
        }
        return bits;
    }

    const Reference wrt;
    const Reference of;
    const std::vector<const Step*> steps;

private:
    Inquiry& inquiry_;
    Experiment trial_;
    Tensor seed_ = constant(1);
};

/// Follows a NaN up the path, for as long as it was already NaN when it reached the step that passed it on.
std::string nanMaker(Inquiry& inquiry, Path& path) {
    Element here{path.wrt, inquiry.at()};
    for (const Step* step : path.steps) {
        const auto reads = [&](const auto& input) {
            return canonical(inquiry.experiment(), input.second) == here.tensor;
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
            opOf(*step).elementwise && incoming.shape() == inquiry.tensor(here.tensor).shape();
        const bool madeHere =
            samePlace ? !std::isnan(incoming.number(flatIndex(incoming.shape(), here.at)))
                      : !firstNan || passedOn(Tensor::ofNumbers(DType::Float64, incoming.shape(), cleaned));
        if (!madeHere) {
            here = {result, samePlace ? here.at : indexOf(incoming.shape(), *firstNan)};
            continue;
        }
        const Link cause = inquiry.link("its input", here.tensor, here.at);
        inquiry.say("The NaN was born in step {} ({}), where {} is {}.", step->name, step->op,
                    cause.element.text(), cause.value);
        inquiry.answer.links.push_back(cause);
        if (!samePlace) return step->name;
        inquiry.answer.links.push_back(inquiry.link("its result", result, here.at));
        if (incoming.number(flatIndex(incoming.shape(), here.at)) == 0) {
            inquiry.say(
                "The gradient that reaches it is 0, as in a branch not taken, but its slope there is not "
                "finite, and 0 times that is NaN.");
        }
        return step->name;
    }
    inquiry.say(
        "No one step made the NaN: it is in the seed, or infinities of both signs met where paths join.");
    return {};
}

void checkSlopes(Inquiry& inquiry, Path& path, GradientFacts& facts) {
    const Tensor wrt = inquiry.tensor(path.wrt);
    const Index element = flatIndex(wrt.shape(), inquiry.at());
    const double value = wrt.number(element);
    if (!std::isfinite(value) || !isReal(wrt.dtype()) || wrt.dtype() == DType::Bool)
        fail("{} cannot be moved by a small step", elementText(wrt, element));

    // A power of two, so that the moved value is exact. Half of the digits balances rounding against
    // curvature.
    const int bits = path.fractionBits();
    const double step = std::ldexp(1.0, std::ilogb(std::max(1.0, std::fabs(value))) - (bits + 1) / 2);
    const Tensor middle = path.resultWith(element, value);
    const Tensor lower = path.resultWith(element, value - step);
    const Tensor higher = path.resultWith(element, value + step);
    if (lower.spec() != middle.spec() || higher.spec() != middle.spec() || !isReal(middle.dtype()))
        fail("a small step changes the shape of the result");

    const double gradient = inquiry.output().number(element);
    GradientFacts::Slopes slopes{step, gradient};
    std::vector<Index> moved;
    double noise = 0;
    const int bytes = sizeOf(middle.dtype());
    for (Index i = 0; i < middle.size(); ++i) {
        const std::uint64_t own = loadBits(middle.data(), i, bytes);
        if (loadBits(lower.data(), i, bytes) == own && loadBits(higher.data(), i, bytes) == own) continue;
        moved.push_back(i);
        const double seed = path.seedAt(indexOf(middle.shape(), i));
        if (seed == 0) continue;
        slopes.left += seed * (middle.number(i) - lower.number(i)) / step;
        slopes.right += seed * (higher.number(i) - middle.number(i)) / step;
        noise += std::fabs(seed * std::ldexp(middle.number(i), 1 - bits)) / step;
    }

    const double tolerance = noise + 0.02 * std::max(std::fabs(slopes.left), std::fabs(slopes.right));
    slopes.atTie = std::fabs(slopes.left - slopes.right) > 2 * tolerance;
    slopes.agrees = gradient >= std::min(slopes.left, slopes.right) - tolerance &&
                    gradient <= std::max(slopes.left, slopes.right) + tolerance;
    facts.slopes = slopes;

    for (const Index i : std::ssize(moved) <= mostFeeders ? moved : std::vector<Index>{}) {
        const Shape at = indexOf(middle.shape(), i);
        const Tensor sent = path.gradient(path.of, path.wrt, oneHot(middle.shape(), i, path.seedAt(at)));
        if (sent.number(element) != 0)
            facts.fedBy.push_back({"fed by", {path.of, at}, elementText(sent, element)});
    }
    if (std::ssize(moved) > mostFeeders) {
        inquiry.say("{} of {} move with it.", counted(std::ssize(moved), "element"), path.of.text());
    } else if (facts.fedBy.empty()) {
        inquiry.say("No element of {} sends it any gradient.", path.of.text());
    } else {
        inquiry.say("It is fed by {} of {}.", counted(std::ssize(facts.fedBy), "element"), path.of.text());
    }
    if (slopes.atTie) {
        inquiry.say(
            "There is a tie or a jump here: the slope is {:.4g} to the left and {:.4g} to the right, and the "
            "gradient {} between them.",
            slopes.left, slopes.right, slopes.agrees ? "lies" : "does not lie");
    } else {
        inquiry.say("Finite differences {}: moving it by {:.3g} gives a slope of {:.4g}.",
                    slopes.agrees ? "agree" : "disagree", step, (slopes.left + slopes.right) / 2);
    }
}

} // namespace

void explainGradient(Inquiry& inquiry) {
    Path path(inquiry);
    GradientFacts facts;
    for (const Finding& finding : inquiry.fetch({}).findings) {
        if (finding.step == inquiry.step().name) inquiry.say("{}", finding.message);
    }
    if (path.steps.empty()) {
        if (inquiry.answer.sentences.empty())
            inquiry.say("The two are the same tensor, so this is the seed.");
    } else if (inquiry.answer.value == "nan") {
        facts.nanStep = nanMaker(inquiry, path);
    } else {
        try {
            checkSlopes(inquiry, path, facts);
        } catch (const Error& error) {
            inquiry.say("There is no finite-difference check: {}.", error.what());
        }
    }
    std::vector<Link>& links = inquiry.answer.links;
    const Link own = inquiry.link("value", path.wrt, inquiry.at());
    if (links.empty() || links.front().element != own.element) links.push_back(own);
    links.insert(links.end(), facts.fedBy.begin(), facts.fedBy.end());
    inquiry.answer.facts = std::move(facts);
}

} // namespace loupe
