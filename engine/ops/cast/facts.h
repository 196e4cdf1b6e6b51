#pragma once

#include "engine/analysis/explain/explanation.h"
#include "kernels/cast.h"

namespace loupe::ops::cast {

/// This is a value with its bits as text. An integer has all of its bits in `fraction`.
struct BitPattern {
    DType dtype = DType::Float32;
    std::string value, sign, exponent, fraction;
};

struct CastFacts : OpFacts {
    BitPattern before, after;
    Change change = Change::None;
    /// These are the target's nearest values under and over the source. Each is empty where there is none.
    std::string below, above;
    /// This has what each framework gives, by its `like`.
    std::vector<std::pair<std::string, std::string>> frameworks;

    nlohmann::ordered_json json() const override;
    std::string picture() const override;
};

/// Returns words such as "exact", "rounded" or "flushed to zero".
std::string_view changeName(Change change);

} // namespace loupe::ops::cast
