#pragma once

#include <memory>
#include <stop_token>

#include "engine/runtime/run_request.h"
#include "engine/runtime/run_result.h"

namespace loupe {

class Session;

/// Runs experiments in a Session, whose cache lets an edit recompute only what follows it.
/// It is cheap to copy, and any thread but the UI thread may run it, several at once.
class Executor {
public:
    /// Starts a session of its own, as a command or a test does.
    Executor();
    explicit Executor(std::shared_ptr<Session> session) : session_(std::move(session)) {}

    /// Returns an executor for results that nobody will look at. It reads the same cache, and what it stores
    /// there is the first to go.
    Executor forTrials() const;

    /// Computes what the request needs. A step that fails is reported, and stops only those that depend on
    /// it. With no usable OpenCL device, steps run on cpu and their reports say why. Throws Cancelled.
    RunResult run(const RunRequest& request, const std::stop_token& stop = {}) const;
    /// Drops the session's results of steps, so that they are timed again. Loaded inputs stay.
    void forgetResults() const;

    Session& session() const { return *session_; }

private:
    std::shared_ptr<Session> session_;
    bool runsTrials_ = false;
};

} // namespace loupe
