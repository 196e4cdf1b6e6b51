#pragma once

#include <list>
#include <mutex>
#include <stop_token>

#include "engine/io/models/model_graph.h"
#include "kernels/trace.h"

namespace loupe {

/// Networks run in this build of ONNX Runtime, or in the installed one if it is empty. It is a flag or a
/// preference of the whole program, and never comes from an experiment, since it is code.
void setRuntimeLibrary(std::filesystem::path library);
std::filesystem::path runtimeLibrary();

/// This says where a network runs.
struct RuntimeChoice {
    /// It is "onnxruntime" or "opencv", or empty for the first of them that is installed.
    std::string runtime;
    /// It is empty for the installed ONNX Runtime.
    std::filesystem::path library;
    /// It is empty for the CPU.
    std::string provider;
    /// 0 uses every core.
    int threads = 0;
    /// Loading may take this long, and so may each run.
    double seconds = 60;
};

struct NetworkRequest {
    std::shared_ptr<const ModelGraph> model;
    /// They are on the host.
    std::vector<std::pair<std::string, Tensor>> inputs;
    Words outputs;
    RuntimeChoice choice;
    /// The same part will not be asked for again, so it takes no loaded network's place.
    bool once = false;
};

struct NetworkResult {
    std::vector<Tensor> outputs;
    std::string runtime;
    /// It gives the runtime's version and provider.
    std::string note;
    /// The runtime itself took this long.
    double milliseconds = 0;
    /// It is set if the network had to be loaded first.
    std::optional<TraceSpan> loading;
};

/// Runs parts of models, each in a helper process of its own that keeps it loaded. Any thread may use it.
class Networks {
public:
    /// Throws Error if the runtime refuses, crashes or passes the time limit, and Cancelled.
    NetworkResult run(const NetworkRequest& request, const std::stop_token& stop = {});
    /// Lets networks that failed to load, or hung, be tried again.
    void forgetFailures();

private:
    struct Slot;
    std::shared_ptr<Slot> slotFor(const NetworkRequest& request, const ModelPart& part);

    std::mutex mutex_;
    std::list<std::shared_ptr<Slot>> newestFirst_;
};

} // namespace loupe
