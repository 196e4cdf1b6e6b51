#pragma once

#include <functional>

#include "engine/graph/experiment.h"

namespace loupe {

struct RunSettings {
    /// One of `backendNames`.
    std::string backend = "cpu";
    /// This is the device's number, as `tensorloupe devices` lists it.
    int device = 0;
    /// Under opencl, a step whose inputs are on the host and no larger than this runs on cpu. 0 turns that
    /// off.
    Index forward = 128;
    /// 0 uses every core.
    int threads = 0;

    bool operator==(const RunSettings&) const = default;
};

/// Which inputs and steps get a Report, beside those that the wanted tensors depend on.
enum class AlsoReport {
    Nothing,
    /// Boxes need this, to find the image that they lie on.
    EveryInput,
    /// A step runs for this only once: its report stays cached after its tensors are gone.
    Everything,
};

struct RunRequest {
    Experiment experiment;
    RunSettings settings;
    /// These are brought to the host. Any other result is freed once its last reader has run.
    std::vector<Reference> wanted;
    AlsoReport alsoReport = AlsoReport::Nothing;
    /// A step whose extra outputs are only looked at first runs without them, so that its time is the op's.
    bool timesOpsApart = false;
    /// The running thread calls it as each input or step starts.
    std::function<void(const std::string& name)> onStart;
    /// The running thread calls it while a file loads, with the fraction done.
    std::function<void(double)> onProgress;
    /// The running thread calls it just before each kernel.
    std::function<void(std::string_view kernel)> onKernel;
};

} // namespace loupe
