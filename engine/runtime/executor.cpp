#include "engine/runtime/executor.h"

#include "engine/runtime/run.h"
#include "engine/ui_thread.h"
#include "kernels/device_fault.h"

namespace loupe {

Executor::Executor() : session_(std::make_shared<Session>()) {}

Executor Executor::forTrials() const {
    Executor trials = *this;
    trials.runsTrials_ = true;
    return trials;
}

RunResult Executor::run(const RunRequest& request, const std::stop_token& stop) const {
    warnIfUiThread("Executor::run");
    validate(request.experiment);
    const auto execute = [&] {
        return Run(request, stop, *session_, runsTrials_ ? Retention::Intermediate : Retention::Wanted)
            .execute();
    };
    try {
        return execute();
    } catch (const DeviceFault& fault) {
        // What the device holds is lost, so it is computed again on the host.
        session_->backends().abandon(request.settings.device, fault.what());
        forgetResults();
        return execute();
    }
}

void Executor::forgetResults() const {
    session_->results().dropSteps();
    session_->networks().forgetFailures();
}

} // namespace loupe
