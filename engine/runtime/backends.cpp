#include "engine/runtime/backends.h"

#include <thread>

#include "engine/runtime/devices.h"
#include "kernels/error.h"

namespace loupe {

std::shared_ptr<Backend> Backends::lendCpu(const RunSettings& settings) {
    const int threads = threadsFor(settings);
    const auto giveBack = [this](Backend* backend) {
        const std::lock_guard lock(cpuMutex_);
        idleCpus_.emplace_back(backend);
    };
    const std::lock_guard lock(cpuMutex_);
    std::erase_if(idleCpus_, [&](const auto& idle) { return idle->threadCount() != threads; });
    if (idleCpus_.empty()) idleCpus_.push_back(makeCpuBackend(threads));
    Backend* lent = idleCpus_.back().release();
    idleCpus_.pop_back();
    return {lent, giveBack};
}

Placement Backends::choosePlacement(const RunSettings& settings, const Step& step, Backend& cpu,
                                    bool smallOnHost) {
    const bool pinned = !step.backend.empty();
    const std::string& wanted = pinned ? step.backend : settings.backend;
    if (wanted == "reference") return {*reference_, *reference_};
    if (wanted != "opencl") return {cpu, cpu};
    if (!pinned && settings.forward > 0 && smallOnHost)
        return {cpu, cpu, "its inputs are small and on the host"};

    const std::lock_guard lock(deviceListMutex_);
    const auto [entry, isNew] = devices_.try_emplace(settings.device);
    Device& device = entry->second;
    try {
        if (isNew) device.backend = makeOpenClBackend(settings.device);
    } catch (const Error& error) {
        device.problem = error.what();
    }
    return {device.problem.empty() ? *device.backend : cpu, cpu, device.problem};
}

void Backends::abandon(int device, std::string_view why) {
    // The backend stays, since inputs may still have copies in its memory.
    const std::lock_guard lock(deviceListMutex_);
    devices_[device].problem = fmt::format("the OpenCL device was lost: {}", why);
}

std::unique_lock<std::mutex> Backends::takeDeviceTurn(const std::stop_token& stop) {
    std::unique_lock turn(deviceTurn_, std::try_to_lock);
    while (!turn) {
        throwIfCancelled(stop);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        static_cast<void>(turn.try_lock());
    }
    return turn;
}

} // namespace loupe
