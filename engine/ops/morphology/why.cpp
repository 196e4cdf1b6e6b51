#include <algorithm>
#include <cmath>

#include "engine/analysis/explain/why_context.h"
#include "engine/io/literal.h"
#include "engine/ops/morphology/facts.h"
#include "engine/ops/morphology/hooks.h"
#include "engine/ops/morphology/windows.h"

namespace loupe::ops::morphology {
namespace {

/// Returns the value as that dtype holds it.
Tensor heldAs(DType dtype, Exact value) {
    const Buffer buffer = Buffer::allocate(sizeOf(dtype));
    storeExact(dtype, buffer.data(), 0, value);
    return {dtype, {}, buffer};
}

/// This is one output's window, laid on the input.
class Window {
public:
    explicit Window(WhyContext& context)
        : params(dilationParams(
              context.attrs(), {{"x", context.input("x").spec()}, {"filter", context.input("filter").spec()}},
              erodes(context.step()))),
          attrs_(context.attrs()),
          x_(context.input("x")),
          filter_(context.input("filter")),
          layout_(context.attrs(), x_.rank()),
          at_(layout_.nhwc(context.at(), 0)) {}

    /// Returns an empty index for a tap outside the image.
    Shape pixelUnder(Index tap) const {
        const WindowGeometry& g = params.geometry;
        const Index row = g.rows.source(rowOf(tap));
        const Index column = g.columns.source(columnOf(tap));
        return row < 0 || column < 0 ? Shape{} : layout_.own({at_[0], row, column, at_[3]});
    }

    Shape entryFor(Index tap) const {
        const WindowGeometry& g = params.geometry;
        Shape entry{g.reorder(tap) / g.columns.taps, g.reorder(tap) % g.columns.taps};
        if (attrs_.flag("transpose_filter")) std::swap(entry[0], entry[1]);
        if (filter_.rank() == 3)
            entry.push_back(attrs_.flag("reverse_filter_channels") ? g.channels - 1 - at_[3] : at_[3]);
        return entry;
    }

    /// Returns the fact, and what the tap offers, or NaN if it does not compete.
    std::pair<TapFact, Exact> describe(Index tap) const {
        TapFact fact{TapState::Lost, rowOf(tap), columnOf(tap)};
        const Exact stored =
            loadExact(filter_.dtype(), filter_.data(), flatIndex(filter_.shape(), entryFor(tap)));
        std::optional<Exact> weight;
        if (!params.flat) {
            const Tensor held = heldAs(params.dtype, stored);
            weight = loadExact(params.dtype, held.data(), 0);
            fact.weight = elementText(held, 0);
        }
        const Shape pixel = pixelUnder(tap);
        if (!pixel.empty()) fact.pixel = elementText(x_, flatIndex(x_.shape(), pixel));
        if (pixel.empty()) fact.state = TapState::Outside;
        if (params.flat && !maskIncludes(attrs_, static_cast<double>(stored))) fact.state = TapState::Masked;
        if (fact.state != TapState::Lost) return {fact, NAN};

        const Exact offer = reference::tapValue(
            params, loadExact(x_.dtype(), x_.data(), flatIndex(x_.shape(), pixel)), weight);
        // Adding 0 shows the -0 that negating can leave as plain 0.
        fact.sum = elementText(heldAs(params.dtype, (params.erode ? -offer : offer) + 0), 0);
        return {fact, offer};
    }

    const DilationParams params;

private:
    Index rowOf(Index tap) const {
        return params.geometry.rows.position(at_[1], tap / params.geometry.columns.taps);
    }
    Index columnOf(Index tap) const {
        return params.geometry.columns.position(at_[2], tap % params.geometry.columns.taps);
    }

    Attributes attrs_;
    Tensor x_, filter_;
    ImageLayout layout_;
    Shape at_;
};

void sayWinner(WhyContext& context, const Window& window, const WindowFacts& facts, Index tap) {
    const TapFact& won = facts.taps[tap];
    if (window.pixelUnder(tap).empty())
        return context.say("It is false, because the mask reaches outside the image, which counts as false.");
    const Link pixel = context.linkInput("winning pixel", "x", window.pixelUnder(tap));
    const Link entry = context.linkInput("winning tap", "filter", window.entryFor(tap));
    context.answer.links = {pixel, entry};
    const char* extreme = facts.erodes ? "smallest" : "largest";
    if (window.params.flat)
        return context.say("{} won: {} is the {} value under the mask.", pixel.element.text(), won.pixel,
                           extreme);

    context.say("{} won: {} {} {} = {} is the {} in the window.", pixel.element.text(), won.pixel,
                facts.erodes ? "−" : "+", won.weight, won.sum, extreme);
    if (!isInteger(window.params.dtype)) return;
    if (window.params.firstTapUnwrapped)
        context.say("As in SciPy, the first tap's sum competes before it wraps.");
    const Exact weight = std::stold(won.weight);
    if (std::stold(won.pixel) + (facts.erodes ? -weight : weight) != std::stold(won.sum)) {
        context.say("That wrapped around, because the filter is added in {}.", nameOf(window.params.dtype));
    }
}

void explainWindow(WhyContext& context) {
    const Window window(context);
    const WindowGeometry& g = window.params.geometry;
    const Tensor winners = context.output("winner");
    const auto winner = static_cast<Index>(winners.number(flatIndex(winners.shape(), context.at())));

    WindowFacts facts;
    facts.erodes = window.params.erode;
    facts.rows = g.rows.taps;
    facts.columns = g.columns.taps;
    const Exact best = winner < 0 ? NAN : window.describe(g.reorder(winner)).second;
    for (Index tap = 0; tap < g.taps(); ++tap) {
        auto [fact, offer] = window.describe(tap);
        if (offer == best) fact.state = tap == g.reorder(winner) ? TapState::Won : TapState::Tied;
        facts.taps.push_back(std::move(fact));
    }

    const auto countOf = [&](TapState state) {
        return std::ranges::count(facts.taps, state, &TapFact::state);
    };
    if (winner >= 0) {
        sayWinner(context, window, facts, g.reorder(winner));
    } else {
        context.say("No tap won, so it keeps its starting value: {}.",
                    countOf(TapState::Lost) == 0 ? "the window holds no pixel"
                                                 : "every sum is NaN or no better than that");
    }
    if (const Index ties = countOf(TapState::Tied); ties > 0) {
        context.say("{} with it. The first in row-major order wins, and takes the whole gradient.",
                    counted(ties, "later tap ties", "later taps tie"));
    }
    if (const Index outside = countOf(TapState::Outside);
        outside > 0 && !hasFalseBorder(context.attrs(), window.params.dtype)) {
        context.say("{} outside the image.",
                    counted(outside, "tap is skipped for lying", "taps are skipped for lying"));
    }
    context.setFacts(std::move(facts));
}

} // namespace

WhyHooks whyHooks() {
    return {.explain = explainWindow};
}

} // namespace loupe::ops::morphology
