#pragma once

#include <string_view>

// Catches work that would freeze the window.
namespace loupe {

/// Marks the calling thread as the one that must never wait.
void markUiThread();

bool isUiThread();

/// On that thread, logs a warning that names the blocking call and what to use instead.
void warnIfUiThread(std::string_view call);

/// How many such warnings there have been. Tests hold it at zero.
int blockingCallCount();

} // namespace loupe
