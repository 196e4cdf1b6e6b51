#pragma once

#include <map>

#include "engine/tensor/tensor.h"
#include "engine/words.h"
#include "kernels/kernel.h"

namespace loupe {

/// A finding says that something is probably wrong.
struct Finding {
    /// The code never changes, so that scripts can test for it.
    std::string code;
    std::string step;
    std::string message;
};

struct Transfer {
    std::string tensor;
    bool toHost = false;
    std::size_t bytes = 0;
    /// This names the step that needed it, and is empty for a final result.
    std::string neededBy;
};

struct QueuedKernel {
    std::string name;
    std::shared_ptr<const QueuedWork> work;
};

/// Runs one step's kernels where the step was placed, or on the host where that backend cannot. It moves
/// tensors as needed, and keeps a record of all of it.
class Launcher {
public:
    struct Setup {
        Backend& placed;
        /// This is `placed` itself, unless that is a device.
        Backend& host;
        std::string step;
        std::stop_token stop;
        std::function<void(std::string_view kernel)> onKernel;
    };

    struct Record {
        bool usedPlaced = false;
        /// These say why some work went to the host.
        Words handovers;
        /// A runtime did the work, and `runtimeNote` gives its version.
        std::string runtime;
        std::string runtimeNote;
        std::vector<Transfer> transfers;
        std::vector<Finding> findings;
        std::vector<TraceSpan> trace;
        /// These went to the device, and are not waited for.
        std::vector<QueuedKernel> queued;
        /// Floats were computed on a device that takes subnormal ones for 0.
        bool mayHaveFlushed = false;
    };

    explicit Launcher(Setup setup) : setup_(std::move(setup)) {}

    template <class Function, class Params, class... Tensors>
    auto launch(const Kernel<Function>& kernel, const Params& params, const Tensors&... inputs) {
        const bool hasStrings = ((inputs.dtype() == DType::String) || ...);
        Backend& backend = choose(kernel.unsupportedReason(setup_.placed, params), hasStrings);
        (bring(backend, inputs), ...);
        if constexpr (requires { params.arithmetic(); })
            record_.mayHaveFlushed |= backend.flushesSubnormals() && isFloat(params.arithmetic());
        const Clock::time_point start = begin(backend, kernel.name);
        auto result =
            kernel(Context{backend, setup_.stop, &record_.trace}, params, bring(backend, inputs)...);
        end(backend, kernel.name, start);
        return result;
    }

    /// Reads the tensor back if it is on a device.
    Tensor onHost(const Tensor& tensor);
    /// Records that the op does some work on the host by itself.
    void handOver(std::string why);
    void raise(std::string code, std::string message);

    /// Says what to call the tensor if it is transferred. Any other goes by the step's name.
    void setName(const Tensor& tensor, std::string name) {
        names_.emplace(tensor.buffer().data(), std::move(name));
    }
    Record& record() { return record_; }
    const std::stop_token& stop() const { return setup_.stop; }

private:
    Backend& choose(std::string unsupportedReason, bool hasStrings);
    const Buffer& bring(Backend& backend, const Tensor& tensor);
    Clock::time_point begin(Backend& backend, std::string_view kernel) const;
    void end(Backend& backend, std::string_view kernel, Clock::time_point start);

    Setup setup_;
    Record record_;
    std::map<const void*, std::string> names_;
};

} // namespace loupe
