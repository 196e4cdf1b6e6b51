#pragma once

#include <QObject>

#include "engine/runtime/session.h"

namespace loupe {

/// Runs work off the UI thread and brings its result back, never after a newer one and never once cancelled.
/// Declare it after whatever its work uses, so that it stops first.
class BackgroundWorker : public QObject {
    Q_OBJECT

public:
    explicit BackgroundWorker(Session& session) : worker_(session.lendWorker()) {}

    /// `work(stop)` runs on the worker, then `done(result)` on the UI thread.
    template <class Work, class Done>
    void submit(Work work, Done done) {
        start([work = std::move(work), done = std::move(done)](const std::stop_token& stop) -> Delivery {
            return [done, result = std::make_shared<decltype(work(stop))>(work(stop))] {
                done(std::move(*result));
            };
        });
    }
    void cancel();
    /// Stays true until the newest request has been answered or cancelled.
    bool isBusy() const { return settled_ != submitted_; }

signals:
    /// Is emitted in place of a call to `done` when the work threw.
    void failed(const QString& message);

private:
    using Delivery = std::function<void()>;
    void start(std::function<Delivery(const std::stop_token&)> work);

    quint64 submitted_ = 0;
    quint64 settled_ = 0;
    std::unique_ptr<LatestWorker> worker_;
};

} // namespace loupe
