#pragma once

#include "engine/analysis/box_facts.h"
#include "engine/io/progress.h"

// Boxes gathered for export, and the files made of them.
namespace loupe {

using ImageSize = std::array<double, 2>;

struct BoxRow {
    BoxRecord box;
    /// Its place among the candidates, which `suppressor` refers to.
    Index index = 0;
    /// Its image in a batch.
    Index image = 0;
};

struct BoxTable {
    std::vector<BoxRow> rows;
    bool hasScores = false;
    bool hasClasses = false;
    bool hasFates = false;
    Index images = 1;
    std::map<std::int64_t, std::string> classNames;

    /// The image that they belong to, as far as it is known.
    std::string imageName;
    std::optional<ImageSize> imageSize;
    bool normalised = false;
    /// Gain, left padding and top padding of the picture that the detector saw.
    std::array<double, 3> letterbox{1, 0, 0};
};

/// What a run must deliver for `boxTableOf`.
std::vector<Reference> boxTableReferences(const Experiment& experiment, const Reference& subject);
/// Every candidate of an nms step; the kept ones of its `.boxes`; a box file's; or an [N,4] tensor of
/// corners.
BoxTable boxTableOf(const Experiment& experiment, const RunResult& result, const Reference& subject);

/// Corners as they were read.
std::string boxesCsv(const BoxTable& table, const ExportControl& control);
std::string boxesJson(const BoxTable& table, const ExportControl& control);
/// In the image's pixels.
std::string boxesCoco(const BoxTable& table, const ExportControl& control);
/// As fractions of the image. There is no room for a fate, so only kept boxes are written.
std::string boxesYolo(const BoxTable& table, const ExportControl& control);

} // namespace loupe
