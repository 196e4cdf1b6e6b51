#include "engine/runtime/placement.h"

#include <algorithm>

#include "engine/runtime/devices.h"

namespace loupe {

Placement Backends::place(const RunSettings& settings, const Step& step, const Tensors& inputs) {
    const bool pinned = !step.backend.empty();
    const std::string& wanted = pinned ? step.backend : settings.backend;
    if (wanted == "reference") return {*reference_, *reference_};
    Backend& host = cpu(settings);
    if (wanted != "opencl") return {host, host};

    const auto isSmallAndOnHost = [&](const auto& input) {
        return input.second.onHost() && input.second.size() <= settings.forward;
    };
    if (!pinned && settings.forward > 0 && std::ranges::all_of(inputs, isSmallAndOnHost)) {
        return {host, host, "its inputs are small and on the host"};
    }
    const Device& chosen = device(settings.device);
    return {chosen.problem.empty() ? *chosen.backend : host, host, chosen.problem};
}

Backend& Backends::cpu(const RunSettings& settings) {
    const int threads = settings.threads > 0 ? settings.threads : availableThreads();
    if (!cpu_ || cpu_->threadCount() != threads) cpu_ = makeCpuBackend(threads);
    return *cpu_;
}

void Backends::abandon(int device, std::string_view why) {
    // The backend stays, since inputs may still have copies in its memory.
    devices_[device].problem = fmt::format("the OpenCL device was lost: {}", why);
}

const Backends::Device& Backends::device(int index) {
    const auto [entry, isNew] = devices_.try_emplace(index);
    try {
        if (isNew) entry->second.backend = makeOpenClBackend(index);
    } catch (const Error& error) {
        entry->second.problem = error.what();
    }
    return entry->second;
}

} // namespace loupe
