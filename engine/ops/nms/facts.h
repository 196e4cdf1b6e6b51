#pragma once

#include "engine/analysis/explain/explanation.h"
#include "engine/boxes/decisions.h"

namespace loupe::ops::nms {

struct SuppressionFacts : OpFacts {
    Fate fate = Fate::Kept;
    /// This is the box that removed it or, for a kept box, the kept neighbour that it overlaps most.
    std::optional<Index> other;
    double iou = 0;
    /// This share of the box lies within the other.
    double containment = 0;
    /// This is the IoU less the threshold.
    double margin = 0;
    std::vector<Index> removed;

    /// This is the nearest value of one attribute that changes whether it is kept, found by running it.
    struct Turn {
        std::string attribute;
        Setting value;
    };
    std::optional<Turn> turn;

    nlohmann::ordered_json json() const override;
};

} // namespace loupe::ops::nms
