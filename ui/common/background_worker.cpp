#include "ui/common/background_worker.h"

namespace loupe {

void BackgroundWorker::start(std::function<Delivery(const std::stop_token&)> work) {
    worker_->submit([this, work = std::move(work), ticket = ++submitted_](const std::stop_token& stop) {
        Delivery delivery;
        try {
            delivery = work(stop);
        } catch (const std::bad_alloc&) {
            delivery = [this] { emit failed("There is not enough memory."); };
        } catch (const std::exception& error) {
            delivery = [this, message = QString::fromUtf8(error.what())] { emit failed(message); };
        }
        // Only the UI thread knows what has happened since, so staleness is judged there.
        const auto deliverIfFresh = [this, delivery, ticket] {
            if (ticket <= settled_) return;
            settled_ = ticket;
            delivery();
        };
        QMetaObject::invokeMethod(this, deliverIfFresh, Qt::QueuedConnection);
    });
}

void BackgroundWorker::cancel() {
    settled_ = submitted_;
    worker_->cancel();
}

} // namespace loupe
