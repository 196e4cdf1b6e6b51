#include "engine/network/channel.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace loupe {

Channel::~Channel() {
    unmap();
    close(socket_);
    close(memory_);
}

bool Channel::send(const nlohmann::json& message) const {
    const std::string line = message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
    for (std::string_view rest = line; !rest.empty();) {
        const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        rest.remove_prefix(std::max<ssize_t>(sent, 0));
    }
    return true;
}

bool Channel::waitFor(int milliseconds) const {
    pollfd watched{socket_, POLLIN, 0};
    return poll(&watched, 1, milliseconds) > 0;
}

std::optional<nlohmann::json> Channel::receive() const {
    // Each side waits for its reply, so a line is never followed by a part of the next.
    std::string line;
    while (!line.ends_with('\n')) {
        char piece[4096];
        const ssize_t count = read(socket_, piece, sizeof piece);
        if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
        line.append(piece, std::max<ssize_t>(count, 0));
    }
    return nlohmann::json::parse(line);
}

std::span<char> Channel::memory(std::size_t bytes) {
    struct stat status {};
    fstat(memory_, &status);
    if (static_cast<std::size_t>(status.st_size) < bytes &&
        ftruncate(memory_, static_cast<off_t>(bytes)) != 0)
        throw std::system_error(errno, std::generic_category(),
                                "cannot grow the memory shared with the runtime");
    if (bytes > mapped_.size()) {
        unmap();
        void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_, 0);
        if (start == MAP_FAILED)
            throw std::system_error(errno, std::generic_category(),
                                    "cannot map the memory shared with the runtime");
        mapped_ = {static_cast<char*>(start), bytes};
    }
    return mapped_.first(bytes);
}

void Channel::releaseMemory() {
    unmap();
    if (ftruncate(memory_, 0) != 0)
        throw std::system_error(errno, std::generic_category(),
                                "cannot free the memory shared with the runtime");
}

void Channel::unmap() {
    if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size());
    mapped_ = {};
}

nlohmann::json Channel::pack(const std::vector<SharedTensor>& tensors) {
    constexpr std::size_t alignment = 64;
    nlohmann::json list = nlohmann::json::array();
    std::size_t end = 0;
    for (const SharedTensor& tensor : tensors) {
        list.push_back({{"type", tensor.type},
                        {"shape", tensor.shape},
                        {"offset", end},
                        {"bytes", tensor.bytes.size()}});
        end += (tensor.bytes.size() + alignment - 1) / alignment * alignment;
    }
    const std::span<char> shared = memory(end);
    for (std::size_t i = 0; i < tensors.size(); ++i)
        std::ranges::copy(tensors[i].bytes, shared.data() + list[i]["offset"].get<std::size_t>());
    return list;
}

std::vector<SharedTensor> Channel::unpack(const nlohmann::json& list) {
    std::size_t end = 0;
    for (const nlohmann::json& entry : list)
        end = std::max(end, entry.at("offset").get<std::size_t>() + entry.at("bytes").get<std::size_t>());
    const std::span<char> shared = memory(end);
    std::vector<SharedTensor> tensors;
    for (const nlohmann::json& entry : list)
        tensors.push_back(
            {entry.at("type"), entry.at("shape"), shared.subspan(entry["offset"], entry["bytes"])});
    return tensors;
}

} // namespace loupe
