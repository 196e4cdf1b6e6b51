#include "engine/network/networks.h"

#include <algorithm>

#include "engine/io/arrays/arrays.h"
#include "engine/network/helper_process.h"

namespace loupe {

struct Networks::Slot {
    std::weak_ptr<const ModelGraph> model;
    std::string key;

    /// Whoever holds this may use the members below.
    std::timed_mutex turn;
    std::optional<HelperProcess> helper;
    std::string runtime, note;
    /// It would fail again in the same way, and perhaps as slowly.
    std::optional<std::string> failure;

    TraceSpan load(const NetworkRequest& request, const ModelPart& part, const std::stop_token& stop) {
        const Clock::time_point start = Clock::now();
        Channel& channel = helper.emplace().channel();
        const std::string bytes = request.model->serialise(part);
        std::ranges::copy(bytes, channel.memory(bytes.size()).data());
        Words inputs;
        for (const auto& [name, spec] : part.inputs) inputs.push_back(name);
        const RuntimeChoice& choice = request.choice;
        const nlohmann::json reply = helper->ask({{"model", bytes.size()},
                                                  {"inputs", inputs},
                                                  {"outputs", part.outputs},
                                                  {"runtime", choice.runtime},
                                                  {"library", choice.library.string()},
                                                  {"provider", choice.provider},
                                                  {"threads", choice.threads}},
                                                 "loading the network", choice.seconds, stop);
        channel.releaseMemory();
        runtime = reply.at("runtime");
        note = reply.at("note");
        return {SpanKind::Build, "load the network", {}, false, start, Clock::now()};
    }

    void run(const NetworkRequest& request, NetworkResult& result, const std::stop_token& stop) {
        std::vector<SharedTensor> inputs;
        for (const auto& [name, tensor] : request.inputs)
            inputs.push_back({io::onnxCodeOf(tensor.dtype()), tensor.shape(), tensor.values<char>()});
        Channel& channel = helper->channel();
        const nlohmann::json reply = helper->ask({{"tensors", channel.pack(inputs)}}, "running the network",
                                                 request.choice.seconds, stop);
        for (const SharedTensor& output : channel.unpack(reply.at("tensors"))) {
            const DType dtype = io::onnxDTypeOf(output.type).value();
            const Buffer values = allocateFor(dtype, output.shape);
            if (values.bytes() != output.bytes.size())
                fail("the runtime gave {} bytes for {}", output.bytes.size(),
                     specText({dtype, output.shape}));
            std::ranges::copy(output.bytes, values.as<char>());
            result.outputs.emplace_back(dtype, output.shape, values);
        }
        result.runtime = runtime;
        result.note = note;
        result.milliseconds = reply.at("milliseconds");
    }
};

namespace {

std::mutex libraryMutex;
std::filesystem::path chosenLibrary;

ModelPart checkedPart(const NetworkRequest& request) {
    if (!request.model->serialise) fail("no runtime here takes a TF.js graph; convert it to ONNX");
    if (request.outputs.empty()) fail("outputs must name at least one tensor");
    ModelPart part{.outputs = request.outputs};
    for (const auto& [name, tensor] : request.inputs) {
        const DeclaredTensor* declared = request.model->findInput(name);
        if (declared && (!declared->accepts(tensor.shape()) ||
                         declared->dtype.value_or(tensor.dtype()) != tensor.dtype()))
            fail("the model takes {} as {}, and was given {}", declared->text(), io::excerpt(name),
                 specText(tensor.spec()));
        if (!isReal(tensor.dtype())) fail("a network cannot be given {}", nameOf(tensor.dtype()));
        part.inputs.emplace_back(name, tensor.spec());
    }
    return part;
}

} // namespace

void setRuntimeLibrary(std::filesystem::path library) {
    const std::lock_guard lock(libraryMutex);
    chosenLibrary = std::move(library);
}

std::filesystem::path runtimeLibrary() {
    const std::lock_guard lock(libraryMutex);
    return chosenLibrary;
}

std::shared_ptr<Networks::Slot> Networks::slotFor(const NetworkRequest& request, const ModelPart& part) {
    constexpr std::size_t mostLoaded = 4;
    if (request.once) return std::make_shared<Slot>();
    const RuntimeChoice& choice = request.choice;
    nlohmann::json described{choice.runtime, choice.library.string(), choice.provider,
                             choice.threads, choice.seconds,          part.outputs};
    for (const auto& [name, spec] : part.inputs) described.push_back({name, specText(spec)});
    const std::string key = described.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);

    // Helpers that are let go of end after the lock is released.
    std::list<std::shared_ptr<Slot>> dropped;
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(newestFirst_, [&](const auto& slot) {
        return slot->key == key && slot->model.lock() == request.model;
    });
    if (found != newestFirst_.end()) {
        newestFirst_.splice(newestFirst_.begin(), newestFirst_, found);
        return *found;
    }
    const std::shared_ptr<Slot> slot = newestFirst_.emplace_front(std::make_shared<Slot>());
    slot->model = request.model;
    slot->key = key;
    if (newestFirst_.size() > mostLoaded)
        dropped.splice(dropped.end(), newestFirst_, std::prev(newestFirst_.end()));
    return slot;
}

NetworkResult Networks::run(const NetworkRequest& request, const std::stop_token& stop) {
    const ModelPart part = checkedPart(request);
    const std::shared_ptr<Slot> slot = slotFor(request, part);
    std::unique_lock turn(slot->turn, std::defer_lock);
    // ThreadSanitizer does not see a timed lock on the steady clock.
    while (!turn.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(10)))
        throwIfCancelled(stop);
    if (slot->failure) throw Error(*slot->failure);

    NetworkResult result;
    bool isLoaded = slot->helper && !slot->helper->hasEnded();
    try {
        if (!isLoaded) result.loading = slot->load(request, part, stop);
        isLoaded = true;
        slot->run(request, result, stop);
        return result;
    } catch (const Error& error) {
        // Other values may run where these did not.
        if (isLoaded && dynamic_cast<const HelperRefused*>(&error)) throw;
        if (!dynamic_cast<const HelperLost*>(&error)) slot->failure = error.what();
        slot->helper.reset();
        throw;
    } catch (...) {
        slot->helper.reset();
        throw;
    }
}

void Networks::forgetFailures() {
    const std::lock_guard lock(mutex_);
    newestFirst_.remove_if([](const std::shared_ptr<Slot>& slot) {
        const std::unique_lock turn(slot->turn, std::try_to_lock);
        return turn && slot->failure;
    });
}

} // namespace loupe
