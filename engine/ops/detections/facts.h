#pragma once

#include "engine/analysis/explain/explanation.h"
#include "engine/analysis/setting_changes.h"
#include "engine/boxes/box_set.h"

namespace loupe::ops::detections {

/// This is what became of the object at one place in the photo.
struct ObjectFacts : OpFacts {
    /// It is the object's box in the photo's pixels, if anything gave it one.
    std::optional<BoxRecord> box;
    std::string className;
    /// It is the box's row in the result, unless it was lost.
    std::optional<Index> row;
    /// It names the first step that lost it.
    std::string lostAt;
    /// A run with these settings gave it its box.
    SettingChanges remedy;
    std::string remedyLabel;

    nlohmann::ordered_json json() const override;
};

} // namespace loupe::ops::detections
