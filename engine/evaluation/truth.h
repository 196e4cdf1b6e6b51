#pragma once

#include "engine/dataset/label_set.h"
#include "engine/evaluation/remarks.h"
#include "engine/graph/dataset_source.h"

namespace loupe::evaluation {

/// This is one labelled box, in pixels if its image's size is known.
struct Object {
    Rect rect;
    Index classId = 0;
    Index id = 0;
    /// COCO's ranges of size go by this, which is often a mask's area.
    double area = 0;
    bool isCrowd = false;
};

/// Holds the labels that count. The images are in the order of their ids, by which COCO breaks ties.
struct Truth {
    /// Every box has an annotation with an id.
    LabelSet set;
    Remarks remarks;

    std::size_t size() const { return set.images.size(); }
    const ImageName& nameOf(std::size_t image) const { return set.images[image].name; }
    /// Fractions stay as they are without a size.
    std::vector<Object> objectsOf(std::size_t image, const std::optional<ImageSize>& size) const;
    /// Returns the id as JSON, in the type that the truth's own file has.
    std::string idJson(std::size_t image) const;
};

/// Throws Error and Cancelled.
Truth loadTruth(const DatasetSource& source, const JobControl& control = {});

} // namespace loupe::evaluation
