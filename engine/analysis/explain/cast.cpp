#include <algorithm>
#include <cmath>

#include "engine/analysis/explain/inquiry.h"
#include "engine/io/literal.h"

namespace loupe {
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

/// The nearest finite value of the dtype strictly on one side of `value`.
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

void sayFrameworks(Inquiry& inquiry, const CastFacts& facts) {
    std::map<std::string, Words> byValue;
    for (const auto& [framework, value] : facts.frameworks) {
        if (value != facts.after.value) byValue[value].push_back(frameworkTitle(framework));
    }
    if (byValue.empty() && !facts.frameworks.empty())
        inquiry.say("Every framework with these dtypes gives the same.");
    for (const auto& [value, titles] : byValue)
        inquiry.say("{} would give {}.", listed(titles, "and"), value);
}

} // namespace

std::string_view changeName(Change change) {
    constexpr std::array<std::string_view, 8> names{
        "exact",      "rounded",         "saturated", "wrapped",
        "overflowed", "flushed to zero", "NaN lost",  "imaginary part dropped"};
    return names.at(static_cast<std::size_t>(change));
}

void explainCast(Inquiry& inquiry) {
    const Index index = flatIndex(inquiry.output().shape(), inquiry.at());
    const Tensor before = elementOf(inquiry.input("x"), index);
    const Tensor after = elementOf(inquiry.output(), index);
    const DType to = after.dtype();

    // One element is enough to run, however large the tensor is.
    const Step& step = inquiry.step();
    Experiment trial{.inputs = {{"x", {.literal = before}}},
                     .steps = {{"y", "cast", {{"x", {"x"}}}, step.attrs, step.like}}};
    CastFacts facts{patternOf(before), patternOf(after),
                    inquiry.tryOut(trial, {"y", "change"}).values<Change>()[0]};
    if (isReal(before.dtype()) && (isFloat(to) || isInteger(to))) {
        const Exact value = loadExact(before.dtype(), before.data(), 0);
        facts.below = neighbourOf(to, value, false);
        facts.above = neighbourOf(to, value, true);
    }
    trial.steps[0].attrs = {{"to", std::string(nameOf(to))}};
    for (const Likeness& likeness : findOp("cast")->likenesses) {
        if (likeness.lacksInput(before.dtype()) || likeness.lacksResult(to)) continue;
        trial.steps[0].like = likeness.framework;
        facts.frameworks.emplace_back(likeness.framework, elementText(inquiry.tryOut(trial, {"y"}), 0));
    }

    inquiry.say("{}", changeSentence(facts));
    if (facts.change != Change::None && !facts.below.empty() && !facts.above.empty()) {
        inquiry.say("{} has nothing between {} and {}.", nameOf(to), facts.below, facts.above);
    }
    sayFrameworks(inquiry, facts);
    inquiry.answer.links = {inquiry.linkInput("source", "x", inquiry.at())};
    inquiry.answer.facts = std::move(facts);
}

} // namespace loupe
