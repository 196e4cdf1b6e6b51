#pragma once

#include "engine/boxes/resolve.h"
#include "engine/io/progress.h"

// These gather boxes for export, and make files of them.
namespace loupe {

/// This is what a file tells about a box, beside the box itself.
struct BoxRow {
    BoxDecision decision;
    /// This is its number among the candidates, which a `suppressor` refers to.
    Index index = 0;
    /// It belongs to this image of a batch.
    Index image = 0;
};

/// This holds all the groups of a reference, one after another.
struct BoxTable {
    BoxSet set;
    /// There is one for each box of the set.
    std::vector<BoxRow> rows;
    bool hasFates = false;
    Index images = 1;
    /// The name is empty if the image is not known.
    std::string imageFileName;
    /// It is the id that the boxes have in a file of many images.
    std::optional<Setting> imageId;
};

/// The run must have been asked for the subject's `boxReferences`. Throws Error if it holds no boxes.
BoxTable boxTableOf(const Experiment& experiment, const RunResult& result, const Reference& subject);

/// These two write the corners as they were read.
std::string boxesCsv(const BoxTable& table, const JobControl& control);
std::string boxesJson(const BoxTable& table, const JobControl& control);
/// Writes the boxes in the image's pixels.
std::string boxesCoco(const BoxTable& table, const JobControl& control);
/// Writes the kept boxes as pycocotools' loadRes takes them. The image's id is the number in its name, if
/// any.
std::string boxesCocoResults(const BoxTable& table, const JobControl& control);
/// Writes fractions of the image. There is no room for a fate, so only kept boxes are written.
std::string boxesYolo(const BoxTable& table, const JobControl& control);
/// Writes them as a trainer takes them: five numbers a line, and clipped to the image.
std::string boxesYoloLabels(const BoxTable& table, const JobControl& control);

} // namespace loupe
