#include "engine/op_api/launcher.h"

#include <algorithm>

#include "kernels/error.h"

namespace loupe {

Tensor Launcher::onHost(const Tensor& tensor) {
    return tensor.onHost() ? tensor : Tensor(tensor.dtype(), tensor.shape(), bring(setup_.host, tensor));
}

void Launcher::handOver(std::string why) {
    if (setup_.placed.isDevice() && std::ranges::count(record_.handovers, why) == 0) {
        record_.handovers.push_back(std::move(why));
    }
}

void Launcher::raise(std::string code, std::string message) {
    record_.findings.push_back({std::move(code), setup_.step, std::move(message)});
}

Backend& Launcher::choose(std::string unsupportedReason, bool hasStrings) {
    if (hasStrings && setup_.placed.isDevice()) unsupportedReason = "strings stay on the host";
    if (unsupportedReason.empty()) {
        record_.usedPlaced = true;
        return setup_.placed;
    }
    handOver(std::move(unsupportedReason));
    return setup_.host;
}

const Buffer& Launcher::bring(Backend& backend, const Tensor& tensor) {
    const Backend* destination = backend.isDevice() ? &backend : nullptr;
    const Buffer& original = tensor.buffer();
    if (original.device() == destination) return original;
    Buffer& mirror = tensor.mirror();
    if (mirror && mirror.device() == destination) return mirror;

    const auto named = names_.find(original.data());
    const std::string& name = named == names_.end() ? setup_.step : named->second;
    if (!destination) Context{*original.device(), {}, &record_.trace}.waitForDevice(name);
    const Clock::time_point start = Clock::now();
    mirror = destination ? backend.upload(original) : original.device()->download(original);
    if (original.bytes() == 0) return mirror;

    record_.transfers.push_back({name, destination == nullptr, original.bytes(), setup_.step});
    record_.trace.push_back({SpanKind::Transfer,
                             fmt::format("{} {}", destination ? "upload" : "read back", name),
                             {},
                             true,
                             start,
                             Clock::now(),
                             original.bytes()});
    return mirror;
}

Clock::time_point Launcher::begin(Backend& backend, std::string_view kernel) const {
    // A kernel that was cancelled or failed may have left launches behind.
    backend.takeQueued();
    if (setup_.onKernel) setup_.onKernel(kernel);
    throwIfCancelled(setup_.stop);
    return Clock::now();
}

void Launcher::end(Backend& backend, std::string_view kernel, Clock::time_point start) {
    if (!backend.isDevice())
        return record_.trace.push_back(
            {SpanKind::Kernel, std::string(kernel), {}, false, start, Clock::now()});
    if (auto work = backend.takeQueued()) record_.queued.push_back({std::string(kernel), std::move(work)});
}

} // namespace loupe
