#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "app/runtime/runtime.h"

namespace loupe::runtime {
namespace {

/// A network that never returns must not outlive the program.
void endWithTheProgram() {
    pollfd watched{channelSocket, POLLRDHUP, 0};
    while (poll(&watched, 1, -1) < 0) {
    }
    _exit(0);
}

class Server {
public:
    void serve() {
        while (const std::optional<nlohmann::json> request = channel_.receive()) {
            try {
                channel_.send(request->contains("model") ? load(*request) : run(*request));
            } catch (const std::exception& error) {
                channel_.send({{"error", error.what()}});
            }
        }
    }

private:
    nlohmann::json load(const nlohmann::json& request) {
        const Loading loading{channel_.memory(request.at("model")),
                              request.at("inputs"),
                              request.at("outputs"),
                              request.at("library"),
                              request.at("provider"),
                              request.at("threads")};
        std::string name = request.at("runtime");
        const bool standsIn = name.empty() && loading.library.empty() && !hasOnnxRuntime();
        if (name.empty()) name = standsIn ? "opencv" : "onnxruntime";
        network_ = name == "opencv" ? loadInOpenCv(loading) : loadInOnnxRuntime(loading);
        return {{"runtime", name},
                {"note", network_->note() + (standsIn ? ", since ONNX Runtime is not installed" : "")}};
    }

    nlohmann::json run(const nlohmann::json& request) {
        const std::vector<SharedTensor> inputs = channel_.unpack(request.at("tensors"));
        const auto start = std::chrono::steady_clock::now();
        const std::vector<SharedTensor> outputs = network_->run(inputs);
        const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        return {{"tensors", channel_.pack(outputs)}, {"milliseconds", time.count()}};
    }

    Channel channel_{channelSocket, channelMemory};
    std::unique_ptr<Network> network_;
};

} // namespace
} // namespace loupe::runtime

int main(int argc, char** argv) {
    if (argc != 2 || std::string_view(argv[1]) != "--serve") {
        std::fputs("tensorloupe starts this helper by itself, to run a network.\n", stderr);
        return 2;
    }
    setenv("ORT_DISABLE_TELEMETRY", "1", 1);
    std::thread(loupe::runtime::endWithTheProgram).detach();
    loupe::runtime::Server().serve();
    _exit(0);
}
