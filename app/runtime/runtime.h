#pragma once

#include <memory>

#include "engine/network/channel.h"

// Everything here throws std::exception, with a message for the user.
namespace loupe::runtime {

struct Loading {
    std::span<const char> model;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::string library;
    std::string provider;
    int threads = 0;
};

/// This is one loaded network.
class Network {
public:
    virtual ~Network() = default;
    /// Returns the runtime's title, version and provider.
    virtual std::string note() const = 0;
    /// The results stay valid until the next run.
    virtual std::vector<SharedTensor> run(const std::vector<SharedTensor>& inputs) = 0;
};

bool hasOnnxRuntime();
std::unique_ptr<Network> loadInOnnxRuntime(const Loading& loading);
std::unique_ptr<Network> loadInOpenCv(const Loading& loading);

} // namespace loupe::runtime
