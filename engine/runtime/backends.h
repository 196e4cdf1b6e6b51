#pragma once

#include <map>
#include <mutex>

#include "engine/runtime/run_request.h"
#include "kernels/backend.h"

namespace loupe {

struct Placement {
    Backend& backend;
    /// It takes the work that `backend` cannot do.
    Backend& host;
    /// It says why this is not the backend that was asked for.
    std::string note;
};

/// Starts backends when they are first needed, and decides which one a step runs on. Any thread may use it.
class Backends {
public:
    /// Returns a cpu backend that no other run is using, so that a long kernel never holds up a short one.
    std::shared_ptr<Backend> lendCpu(const RunSettings& settings);
    /// `smallOnHost` says that each of the step's inputs is on the host and within `settings.forward`.
    Placement choosePlacement(const RunSettings& settings, const Step& step, Backend& cpu, bool smallOnHost);
    /// Places nothing more on that device.
    void abandon(int device, std::string_view why);

    /// Runs share the devices' queues and the tensors' mirrors, so they take turns on them, a step at a time.
    /// Throws Cancelled if asked to stop while it waits.
    std::unique_lock<std::mutex> takeDeviceTurn(const std::stop_token& stop);

private:
    struct Device {
        std::unique_ptr<Backend> backend;
        std::string problem;
    };

    const std::unique_ptr<Backend> reference_ = makeReferenceBackend();
    std::mutex cpuMutex_;
    std::vector<std::unique_ptr<Backend>> idleCpus_;
    std::mutex deviceListMutex_;
    std::map<int, Device> devices_;
    std::mutex deviceTurn_;
};

} // namespace loupe
