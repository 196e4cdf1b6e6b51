#pragma once

#include "engine/analysis/relations/samples.h"

// These find what was done to each value, once it is known which element each is made from.
namespace loupe::relations {

/// Returns chains of at most `longest` links that fit the pairs, the shortest first. If the values are equal
/// as they are, the one chain is empty.
std::vector<Relations> valueChains(const Pairs& pairs, std::size_t longest);

/// target = source × scale + offset, with an entry for each place along the axis, or one for the whole.
struct Affine {
    std::optional<std::size_t> axis;
    std::vector<double> scales, offsets;
};

/// Its numbers have as few digits as the pairs allow. Pairs that are equal as they are have none.
std::optional<Affine> affineThrough(const Pairs& pairs);
Relation affineRelation(const Affine& affine, const Pairs& pairs);

/// A guess is a relation that needs no fitting, with the pairs as they are after it.
struct Guess {
    Relation relation;
    Pairs after;
};

/// Sigmoid, exp and their inverses are functions. They apply to the whole, or to some columns.
std::optional<Relation> functionThrough(const Pairs& pairs);
std::vector<Guess> functionsAsFirstLink(const Pairs& pairs);
/// Here `after` holds the target as it was before the function.
std::vector<Guess> functionsAsLastLink(const Pairs& pairs);

std::optional<Relation> wrappingThrough(const Pairs& pairs);
std::vector<Guess> wrappingsAsFirstLink(const Pairs& pairs);
/// Takes a target of signed bytes for unsigned ones that were read wrongly.
std::vector<Guess> wrappingsAsLastLink(const Pairs& pairs);

/// Returns one link, or two if the values were scaled before they were rounded.
std::optional<Relations> quantisingThrough(const Pairs& pairs);
/// Finds a plain rounding to float16, bfloat16 or float8.
std::optional<Relation> narrowingThrough(const Pairs& pairs);

/// Returns text such as "columns 4 to 84", for the places that are set.
std::string placesText(const Pairs& pairs, std::size_t axis, const std::vector<bool>& places);

} // namespace loupe::relations
