#include "ui/dataset/score_header.h"

#include <QBoxLayout>
#include <QProgressBar>
#include <QPushButton>

#include "engine/evaluation/wording.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {
namespace {

using charts::Focus;
using evaluation::scoreText;

constexpr std::array<std::pair<const char*, const char*>, 5> figureTitles{{
    {"AP", "COCO's average precision, over the classes and the IoUs from 0.5 to 0.95"},
    {"AP50", "The average precision at an IoU of 0.5"},
    {"AP75", "The average precision at an IoU of 0.75"},
    {"Precision", "The share of the boxes that find an object, at an IoU of 0.5"},
    {"Recall", "The share of the objects that are found, at an IoU of 0.5"},
}};

QString timeLeftText(double seconds) {
    return seconds < 90 ? QString("%1 s left").arg(std::ceil(seconds))
                        : QString("%1 min left").arg(std::ceil(seconds / 60));
}

} // namespace

ScoreHeader::ScoreHeader(Document& document, DatasetScorer& scorer, DatasetFocus& focus)
    : document_(document),
      scorer_(scorer),
      focus_(focus),
      state_(new ElidedLabel("muted")),
      progress_(new QProgressBar),
      stop_(makeButton({}, "stopScoring")),
      comparisonText_(new ElidedLabel),
      lost_(makeToggle({}, "showLost", "The objects that only this side finds")),
      gained_(makeToggle({}, "showGained", "The objects that only the other side finds")),
      warnings_(makeParagraph({}, "warning")),
      mend_(makeButton("Use that", "mendClasses")) {
    auto* figures = new QHBoxLayout;
    figures->setSpacing(24);
    for (const auto& [title, meaning] : figureTitles) {
        auto* figure = new QVBoxLayout;
        figure->setSpacing(0);
        figure->addWidget(makeLabel(title, "heading"));
        figure->addWidget(figures_.emplace_back(makeLabel("–", "title")));
        figures_.back()->setObjectName(QString("figure") + title);
        figures_.back()->setToolTip(meaning);
        figures_.back()->setMinimumWidth(66);
        figures->addLayout(figure);
    }
    figures->addLayout(makeProgress(), 1);
    warnings_->setObjectName("datasetWarnings");
    auto* warningRow = new QHBoxLayout;
    warningRow->addWidget(warnings_, 1);
    warningRow->addWidget(mend_, 0, Qt::AlignTop);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(figures);
    column->addWidget(comparison_ = makeComparison());
    column->addLayout(warningRow);

    progressDelay_.setSingleShot(true);
    progressDelay_.setInterval(250);
    connect(&progressDelay_, &QTimer::timeout, this, [this] {
        progress_->setVisible(scorer_.isBusy());
        showState();
    });
    connect(stop_, &QPushButton::clicked, this,
            [this] { scorer_.isCancelled() ? scorer_.resume() : scorer_.cancel(); });
    connect(mend_, &QPushButton::clicked, this, [this] {
        const std::string rule = scorer_.evaluation()->remarks.findings.front().classRule;
        document_.editDataset("Match the classes", [&](DatasetSource& dataset) { dataset.classRule = rule; });
    });
    connect(&scorer, &DatasetScorer::stateChanged, this, &ScoreHeader::showState);
    connect(&focus, &DatasetFocus::focusChanged, this, &ScoreHeader::showScore);
    showScore();
}

QLayout* ScoreHeader::makeProgress() {
    state_->setObjectName("scoringState");
    state_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    progress_->setTextVisible(false);
    progress_->hide();
    auto* lines = new QVBoxLayout;
    lines->setSpacing(4);
    lines->addStretch();
    lines->addWidget(state_);
    lines->addWidget(progress_);
    lines->addStretch();
    auto* row = new QHBoxLayout;
    row->setSpacing(10);
    row->addLayout(lines, 1);
    row->addWidget(stop_);
    return row;
}

QWidget* ScoreHeader::makeComparison() {
    QPushButton* end = makeButton("Stop comparing", "stopComparing");
    auto* row = new QHBoxLayout(new QWidget);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(comparisonText_, 1);
    for (QWidget* each : {lost_, gained_, end}) row->addWidget(each);
    connect(lost_, &QPushButton::clicked, this,
            [this](bool on) { focus_.setFocus({on ? Focus::Group::Lost : Focus::Group::Missed}); });
    connect(gained_, &QPushButton::clicked, this,
            [this](bool on) { focus_.setFocus({on ? Focus::Group::Gained : Focus::Group::Missed}); });
    connect(end, &QPushButton::clicked, this, [this] {
        document_.editDataset("Stop comparing", [](DatasetSource& dataset) { dataset.with.clear(); });
    });
    return row->parentWidget();
}

void ScoreHeader::showScore() {
    const auto& evaluation = scorer_.evaluation();
    std::array<double, figureTitles.size()> values{-1, -1, -1, -1, -1};
    if (evaluation) {
        const evaluation::Score& score = evaluation->here;
        values = {score.coco.ap(), score.coco.ap50(), score.coco.ap75(), score.counts.precision(),
                  score.counts.recall()};
    }
    for (std::size_t i = 0; i < values.size(); ++i) figures_[i]->setText(qt(scoreText(values[i])));
    const bool compares = evaluation && evaluation->there;
    for (QPushButton* each : {lost_, gained_}) each->setVisible(compares);
    comparisonText_->setLine({});
    if (compares) {
        const evaluation::CocoNumbers& there = evaluation->there->coco;
        comparisonText_->setLine(qt(fmt::format("With {}: AP {}, AP50 {}", evaluation->thereTitle,
                                                scoreText(there.ap()), scoreText(there.ap50()))));
        lost_->setText(qt(grouped(std::ssize(evaluation->lost)) + " lost"));
        gained_->setText(qt(grouped(std::ssize(evaluation->gained)) + " gained"));
        lost_->setChecked(focus_.focus().group == Focus::Group::Lost);
        gained_->setChecked(focus_.focus().group == Focus::Group::Gained);
    }
    showWarnings();
    showState();
}

void ScoreHeader::showWarnings() {
    constexpr qsizetype mostShown = 2;
    const auto& evaluation = scorer_.evaluation();
    QStringList lines;
    if (evaluation) {
        for (const evaluation::DatasetFinding& finding : evaluation->remarks.findings)
            lines << "▲ " + qt(finding.message);
        if (const Words failures = failuresText(*evaluation); !failures.empty())
            lines.insert(std::min<qsizetype>(lines.size(), 1),
                         qt(fmt::format("▲ {} failed, which counts as finding nothing there. {}",
                                        counted(std::ssize(failures), "image"), failures.front())));
    }
    setMessage(warnings_, lines.mid(0, mostShown).join('\n') +
                              (lines.size() > mostShown ? " The notes list more." : ""));
    mend_->setVisible(evaluation && !evaluation->remarks.findings.empty() &&
                      !evaluation->remarks.findings.front().classRule.empty());
}

void ScoreHeader::showState() {
    const auto& evaluation = scorer_.evaluation();
    const std::optional<DatasetSource>& dataset = document_.experiment().dataset;
    comparison_->setVisible(dataset && !dataset->with.empty());
    if (!scorer_.isBusy()) {
        progressDelay_.stop();
        progress_->hide();
    } else if (progress_->isHidden() && !progressDelay_.isActive()) {
        progressDelay_.start();
    }
    const auto& [done, total, secondsLeft] = scorer_.progress();
    const bool showsProgress = !progress_->isHidden();
    stop_->setVisible(showsProgress || scorer_.isCancelled());
    stop_->setText(scorer_.isCancelled() ? "Continue" : "Cancel");
    progress_->setRange(0, static_cast<int>(total));
    progress_->setValue(static_cast<int>(done));
    if (showsProgress) {
        state_->setLine(total == 0 ? "Starting…"
                                   : qt(grouped(done) + " of " + grouped(total)) +
                                         (secondsLeft ? " · " + timeLeftText(*secondsLeft) : ""));
    } else if (!evaluation) {
        state_->setLine(scorer_.isCancelled() ? "Cancelled" : "");
    } else if (scorer_.isCancelled()) {
        state_->setLine(evaluation->isComplete()
                            ? "Cancelled, so this is out of date"
                            : qt(fmt::format("Cancelled: this is {} of {}", grouped(evaluation->here.images),
                                             counted(total, "photo"))));
    } else {
        state_->setLine(qt(counted(evaluation->here.counts.objects, "object") + " in " +
                           counted(evaluation->here.images, "photo")));
    }
}

} // namespace loupe
