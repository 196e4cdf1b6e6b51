#pragma once

#include <sys/types.h>

#include <stop_token>

#include "engine/network/channel.h"
#include "kernels/error.h"

namespace loupe {

/// The helper ended without a reply. A new one may well succeed.
struct HelperLost : Error {
    using Error::Error;
};

/// The helper replied that it cannot, and still works.
struct HelperRefused : Error {
    using Error::Error;
};

/// This is one running tensorloupe-runtime, which ends with it.
class HelperProcess {
public:
    /// Throws Error.
    HelperProcess();
    ~HelperProcess();

    Channel& channel() { return *channel_; }
    /// An idle helper says nothing, unless it has ended.
    bool hasEnded() const { return channel_->waitFor(0); }

    /// Returns the reply. `doing` completes "while it was …" in a message. Throws Error, of which only
    /// HelperRefused leaves the helper fit for use, and Cancelled.
    nlohmann::json ask(const nlohmann::json& request, std::string_view doing, double seconds,
                       const std::stop_token& stop);

private:
    /// Returns how it ended.
    std::string reap();

    std::optional<Channel> channel_;
    pid_t process_ = 0;
};

} // namespace loupe
