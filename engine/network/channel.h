#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>

// The program and its helper, tensorloupe-runtime, talk through a socket, one line of JSON at a time, and
// pass bytes through shared memory. A reply with "error" says why a request failed.
//
//   request  {"model": BYTES, "inputs": [NAME], "outputs": [NAME], "runtime", "library", "provider",
//   "threads"} reply    {"runtime": NAME, "note": TEXT} request  {"tensors": [TENSOR]}, as often as wanted
//   reply    {"tensors": [TENSOR], "milliseconds": TIME}
namespace loupe {

/// The helper finds its two ends under these descriptors.
inline constexpr int channelSocket = 3, channelMemory = 4;

struct SharedTensor {
    /// This is ONNX's number for the dtype.
    int type = 0;
    std::vector<std::int64_t> shape;
    std::span<const char> bytes;
};

/// Owns one side's descriptors. Its functions throw std::runtime_error.
class Channel {
public:
    Channel(int socket, int memory) : socket_(socket), memory_(memory) {}
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel();

    /// Returns whether the other side was there to take it.
    bool send(const nlohmann::json& message) const;
    /// Returns whether a message or the other side's end has arrived. A negative time waits for ever.
    bool waitFor(int milliseconds) const;
    /// Returns nothing once the other side has gone.
    std::optional<nlohmann::json> receive() const;

    /// Returns the start of the shared memory, which grows to this size. Earlier spans are then invalid.
    std::span<char> memory(std::size_t bytes);
    /// Frees the memory. The other side must not be using it.
    void releaseMemory();

    /// Copies the tensors in, and returns the list that `unpack` takes on the other side.
    nlohmann::json pack(const std::vector<SharedTensor>& tensors);
    std::vector<SharedTensor> unpack(const nlohmann::json& list);

private:
    void unmap();

    int socket_;
    int memory_;
    std::span<char> mapped_;
};

} // namespace loupe
