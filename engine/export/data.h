#pragma once

#include "engine/dataset/file_pairing.h"
#include "engine/io/progress.h"
#include "engine/runtime/executor.h"

// These save tensors and boxes as files that load back equal. Each throws Error or Cancelled, and then leaves
// any earlier file as it was.
namespace loupe {

/// Returns "tensor", "boxes", "coco", "coco-results", "yolo" and "yolo-labels".
const Words& dataKinds();
/// Returns the endings of the files that hold one of those kinds, the usual one first.
const Words& extensionsFor(std::string_view kind);

struct DataRequest {
    Reference subject;
    /// Its ending chooses the format.
    std::filesystem::path path;
    /// This is one of `dataKinds()`. Left empty it is "yolo" for .txt, "boxes" for the CSV of an nms step or
    /// of a box file, and otherwise "tensor".
    std::string kind;
    /// COCO and YOLO use this width and height in place of those of the experiment's image.
    std::optional<std::array<double, 2>> imageSize;
};

/// Checks the request, and says what a run must deliver for `saveData`.
std::vector<Reference> dataReferences(const Experiment& experiment, const DataRequest& request);
void saveData(const Experiment& experiment, const RunResult& result, const DataRequest& request,
              const JobControl& control = {});

/// Runs what the subject needs, and saves it.
void exportData(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                const DataRequest& request, const JobControl& control = {});

/// Saves it as .npy, .csv, .json, .png or .tif.
void saveTensor(const std::filesystem::path& path, const Tensor& tensor, const JobControl& control = {});

} // namespace loupe
