#pragma once

#include "engine/graph/experiment.h"

namespace loupe {

/// This is where a captured program's tensors are kept, beside the experiment's file. An earlier capture
/// under that name stays whole until the new one has something to replace it with.
class CaptureFolder {
public:
    /// Throws Error if the capture would replace something that is not one.
    explicit CaptureFolder(const std::filesystem::path& experiment);
    CaptureFolder(const CaptureFolder&) = delete;
    CaptureFolder& operator=(const CaptureFolder&) = delete;
    ~CaptureFolder();

    /// The program writes here.
    const std::filesystem::path& recording() const { return recording_; }
    std::filesystem::path wholePipeline() const { return kept_ / wholePipelineName; }
    /// Returns what was recorded, with its files moved beside the experiment unless it has none. Throws
    /// Error.
    Experiment finish();

private:
    static constexpr const char* wholePipelineName = "whole-pipeline.loupe.json";

    std::filesystem::path kept_, recording_;
};

} // namespace loupe
