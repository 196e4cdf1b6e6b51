#pragma once

#include "engine/op_api/call.h"
#include "engine/runtime/executor.h"

namespace loupe {

struct Placement {
    Backend& backend;
    /// For work that `backend` cannot do.
    Backend& host;
    /// Why it is not the backend that was asked for.
    std::string note;
};

/// Starts backends when they are first needed, and decides which one a step runs on.
class Backends {
public:
    Placement place(const RunSettings& settings, const Step& step, const Tensors& inputs);
    Backend& cpu(const RunSettings& settings);
    /// Places nothing more on that device.
    void abandon(int device, std::string_view why);

private:
    struct Device {
        std::unique_ptr<Backend> backend;
        std::string problem;
    };
    const Device& device(int index);

    std::unique_ptr<Backend> reference_ = makeReferenceBackend();
    std::unique_ptr<Backend> cpu_;
    std::map<int, Device> devices_;
};

} // namespace loupe
