#include "engine/analysis/relations/value_fits.h"

#include <algorithm>

namespace loupe::relations {
namespace {

bool areEqual(const Pairs& pairs) {
    return std::ranges::all_of(pairs.list, [](const Pair& pair) { return pair.admits(pair.source); });
}

std::vector<Relations> directChains(const Pairs& pairs) {
    std::vector<Relations> chains;
    if (const auto wrapping = wrappingThrough(pairs)) chains.push_back({*wrapping});
    if (const auto function = functionThrough(pairs)) chains.push_back({*function});
    if (const auto affine = affineThrough(pairs)) chains.push_back({affineRelation(*affine, pairs)});
    if (const auto narrowing = narrowingThrough(pairs)) chains.push_back({*narrowing});
    if (const auto quantising = quantisingThrough(pairs)) chains.push_back(*quantising);
    return chains;
}

} // namespace

std::vector<Relations> valueChains(const Pairs& pairs, std::size_t longest) {
    if (pairs.list.size() < 2) return {};
    if (areEqual(pairs)) return {Relations{}};
    if (longest == 0) return {};
    std::vector<Relations> chains = directChains(pairs);
    if (longest > 1 && std::ranges::count(chains, 1, &Relations::size) == 0) {
        for (const auto& guesses : {wrappingsAsFirstLink(pairs), functionsAsFirstLink(pairs)}) {
            for (const Guess& first : guesses) {
                for (Relations& chain : directChains(first.after)) {
                    chain.insert(chain.begin(), first.relation);
                    chains.push_back(std::move(chain));
                }
            }
        }
        for (const auto& guesses : {wrappingsAsLastLink(pairs), functionsAsLastLink(pairs)}) {
            for (const Guess& last : guesses) {
                if (const auto affine = affineThrough(last.after))
                    chains.push_back({affineRelation(*affine, pairs), last.relation});
            }
        }
    }
    std::erase_if(chains, [&](const Relations& chain) { return chain.size() > longest; });
    std::ranges::stable_sort(chains, {}, &Relations::size);
    return chains;
}

std::string placesText(const Pairs& pairs, std::size_t axis, const std::vector<bool>& places) {
    Words runs;
    for (auto first = std::ranges::find(places, true); first != places.end();) {
        const auto end = std::find(first, places.end(), false);
        runs.push_back(end - first == 1
                           ? std::to_string(first - places.begin())
                           : fmt::format("{} to {}", first - places.begin(), end - places.begin() - 1));
        first = std::find(end, places.end(), true);
    }
    const char* noun = pairs.shape.size() != 2 ? "channel" : axis == 0 ? "row" : "column";
    return fmt::format("{}{} {}", noun, std::ranges::count(places, true) == 1 ? "" : "s",
                       listed(runs, "and"));
}

} // namespace loupe::relations
