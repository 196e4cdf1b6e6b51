#include "ui/panels/status_line.h"

#include <QProgressBar>
#include <QPushButton>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace loupe {

StatusLine::StatusLine(Document& document, Presenter& presenter, Importer& importer, DatasetScorer& scorer)
    : runner_(document.runner()),
      presenter_(presenter),
      importer_(importer),
      scorer_(scorer),
      readout_(new ElidedLabel),
      state_(makeLabel({}, "muted")),
      progress_(new QProgressBar),
      button_(makeButton("Cancel", "cancel")) {
    setSizeGripEnabled(false);
    setFixedHeight(30);
    readout_->setObjectName("readout");
    readout_->setFont(theme::mono());
    state_->setObjectName("state");
    progress_->setObjectName("progress");
    progress_->setTextVisible(false);
    progress_->setFixedWidth(120);
    button_->setStyleSheet("padding: 1px 10px");
    addWidget(readout_, 1);
    addPermanentWidget(state_);
    addPermanentWidget(progress_);
    addPermanentWidget(button_);

    delay_.setSingleShot(true);
    delay_.setInterval(200);
    connect(&delay_, &QTimer::timeout, this, [this] {
        slow_ = true;
        refresh();
    });
    connect(button_, &QPushButton::clicked, this, [this] {
        if (importer_.isBusy()) return importer_.cancel();
        if (!runner_.isBusy() && !presenter_.isDrawing()) return runner_.runAgain();
        runner_.cancel();
        presenter_.cancel();
    });
    connect(&presenter, &Presenter::stateChanged, this, &StatusLine::refresh);
    connect(&importer, &Importer::stateChanged, this, &StatusLine::refresh);
    connect(&scorer, &DatasetScorer::stateChanged, this, &StatusLine::refresh);
    refresh();
}

void StatusLine::showReadout(const QString& readout) {
    readout_->setLine(readout);
}

void StatusLine::refresh() {
    const bool working = importer_.isBusy() || runner_.isBusy() || presenter_.isDrawing();
    const bool stopped = !working && (!runner_.isCurrent() || presenter_.isStopped());
    if (!working) {
        delay_.stop();
        slow_ = false;
    } else if (!slow_ && !delay_.isActive()) {
        delay_.start();
    }

    QString state = stopped ? "Stopped" : presenter_.isCurrent() && !working ? "Up to date" : "Updating…";
    if (!working && !stopped && scorer_.isScoring()) state = "Scoring the photos…";
    if (!working && !stopped && scorer_.isCancelled()) state = "Scoring was cancelled";
    const auto ranOnCpu = [](const auto& named) { return named.second.backend == "cpu"; };
    if (const Index count = std::ranges::count_if(runner_.known().reports, ranOnCpu);
        count > 0 && !working && !stopped && runner_.settings().backend == "opencl")
        state += qt(" · " + counted(count, "step") + " ran on the CPU");
    if (slow_ && !runner_.activeName().empty())
        state = "Working on " + qt(runner_.activeName()).left(40) + "…";
    if (importer_.isBusy()) state = "Reading " + importer_.activeName().left(60) + "…";
    state_->setText(state);

    const std::optional<double> fraction = importer_.isBusy() ? importer_.progress()
                                           : runner_.isBusy() ? runner_.progress()
                                                              : presenter_.progress();
    progress_->setMaximum(fraction ? 1000 : 0);
    if (fraction) progress_->setValue(qRound(*fraction * 1000));
    progress_->setVisible(slow_);
    button_->setText(stopped ? "Run again" : "Cancel");
    button_->setVisible(slow_ || stopped);
}

} // namespace loupe
