#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <stop_token>
#include <utility>

namespace loupe {

/// An Error is something the user can act on. The message names the cause and is shown as it is.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Unwinds work that was asked to stop. It is not a std::exception, so that no error handler reports it.
struct Cancelled {};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `action`, and puts the place before the message of any Error from it.
template <class Action>
auto within(std::string_view place, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        fail("{}: {}", place, error.what());
    }
}

inline void throwIfCancelled(const std::stop_token& stop) {
    if (stop.stop_requested()) throw Cancelled{};
}

} // namespace loupe
