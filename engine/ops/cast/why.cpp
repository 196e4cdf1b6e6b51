#include <algorithm>
#include <cmath>

#include "engine/analysis/explain/why_context.h"
#include "engine/io/literal.h"
#include "engine/ops/cast/facts.h"
#include "engine/ops/cast/hooks.h"

namespace loupe::ops::cast {
namespace {

Tensor elementOf(const Tensor& tensor, Index index) {
    if (tensor.dtype() == DType::String) return Tensor::ofStrings({}, {elementText(tensor, index)});
    const int bytes = sizeOf(tensor.dtype());
    const Buffer buffer = Buffer::allocate(bytes);
    std::memcpy(buffer.data(), tensor.values<char>().data() + index * bytes, bytes);
    return {tensor.dtype(), {}, buffer};
}

BitPattern patternOf(const Tensor& scalar) {
    const DTypeInfo& info = infoOf(scalar.dtype());
    BitPattern pattern{info.dtype, elementText(scalar, 0)};
    if (!isReal(info.dtype)) return pattern;
    const std::string bits = fmt::format("{:0{}b}", loadBits(scalar.data(), 0, info.bytes), 8 * info.bytes);
    if (!isFloat(info.dtype)) return {info.dtype, pattern.value, "", "", bits};
    return {info.dtype, pattern.value, bits.substr(0, 1), bits.substr(1, info.exponentBits),
            bits.substr(1 + info.exponentBits)};
}

/// Returns the nearest finite value of the dtype strictly on one side of `value`.
std::string neighbourOf(DType dtype, Exact value, bool above) {
    if (std::isnan(value) || (above ? value >= highestOf(dtype) : value <= lowestOf(dtype))) return {};
    Exact nearest =
        std::clamp(above ? std::floor(value) + 1 : std::ceil(value) - 1, lowestOf(dtype), highestOf(dtype));
    if (isFloat(dtype)) {
        // Patterns are in order of magnitude, so the neighbour is the truncated one or the next either way.
        const std::uint64_t inner =
            encodeFloat(dtype, std::fabs(value), {.towardZero = true, .saturate = true});
        const bool outward = value == 0 || above == (value > 0);
        const bool exact = decodeFloat(dtype, inner) == std::fabs(value);
        const Exact magnitude = decodeFloat(dtype, outward ? inner + 1 : exact ? inner - 1 : inner);
        nearest = (outward ? above : value > 0) ? magnitude : -magnitude;
    }
    const Buffer buffer = Buffer::allocate(sizeOf(dtype));
    storeExact(dtype, buffer.data(), 0, nearest);
    return elementText({dtype, {}, buffer}, 0);
}

std::string changeSentence(const CastFacts& facts) {
    const std::string& from = facts.before.value;
    const std::string& to = facts.after.value;
    const std::string_view dtype = nameOf(facts.after.dtype);
    switch (facts.change) {
        case Change::None: return fmt::format("{} is exact in {}.", from, dtype);
        case Change::Rounded: return fmt::format("{} was rounded to {}.", from, to);
        case Change::Saturated: return fmt::format("{} is outside {}, and saturated to {}.", from, dtype, to);
        case Change::Wrapped:
            return fmt::format("{} is outside {}, and wrapped around to {}.", from, dtype, to);
        case Change::Overflowed:
            return fmt::format("{} is too large for {}, and overflowed to {}.", from, dtype, to);
        case Change::FlushedToZero:
            return fmt::format("{} is too small for {}, and was flushed to zero.", from, dtype);
        case Change::NanLost: return fmt::format("{} has no NaN, so it became {}.", dtype, to);
        case Change::ImaginaryDropped: break;
    }
    return fmt::format("{} lost its imaginary part, and became {}.", from, to);
}

void sayFrameworks(WhyContext& context, const CastFacts& facts) {
    std::map<std::string, Words> byValue;
    for (const auto& [framework, value] : facts.frameworks) {
        if (value != facts.after.value) byValue[value].push_back(frameworkTitle(framework));
    }
    if (byValue.empty() && !facts.frameworks.empty())
        context.say("Every framework with these dtypes gives the same.");
    for (const auto& [value, titles] : byValue)
        context.say("{} would give {}.", listed(titles, "and"), value);
}

void explainCast(WhyContext& context) {
    const Index index = flatIndex(context.output().shape(), context.at());
    const Tensor before = elementOf(context.input("x"), index);
    const Tensor after = elementOf(context.output(), index);
    const DType to = after.dtype();

    // One element is enough to run, however large the tensor is.
    const Step& step = context.step();
    Experiment trial{.inputs = {{"x", {.literal = before}}},
                     .steps = {{"y", "cast", {{"x", {"x"}}}, step.attrs, step.like}}};
    CastFacts facts;
    facts.before = patternOf(before);
    facts.after = patternOf(after);
    facts.change = context.runAside(trial, {"y", "change"}).values<Change>()[0];
    if (isReal(before.dtype()) && (isFloat(to) || isInteger(to))) {
        const Exact value = loadExact(before.dtype(), before.data(), 0);
        facts.below = neighbourOf(to, value, false);
        facts.above = neighbourOf(to, value, true);
    }
    trial.steps[0].attrs = {{"to", std::string(nameOf(to))}};
    for (const FrameworkRules& rules : opOf(step).frameworks) {
        if (rules.lacksInput(before.dtype()) || rules.lacksResult(to)) continue;
        trial.steps[0].like = rules.framework;
        facts.frameworks.emplace_back(rules.framework, elementText(context.runAside(trial, {"y"}), 0));
    }

    context.say("{}", changeSentence(facts));
    if (facts.change != Change::None && !facts.below.empty() && !facts.above.empty()) {
        context.say("{} has nothing between {} and {}.", nameOf(to), facts.below, facts.above);
    }
    sayFrameworks(context, facts);
    context.answer.links = {context.linkInput("source", "x", context.at())};
    context.setFacts(std::move(facts));
}

} // namespace

WhyHooks whyHooks() {
    return {.explain = explainCast};
}

} // namespace loupe::ops::cast
