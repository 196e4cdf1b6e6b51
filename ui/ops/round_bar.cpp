#include "ui/ops/round_bar.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSlider>

#include "ui/common/actions.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/ops/box_tool.h"

namespace loupe {

RoundBar::RoundBar(const ToolContext& context)
    : context_(context),
      document_(context.document),
      presenter_(context.presenter),
      play_(makeAction(*this, {"play", "Play", Qt::Key_Space, "Play the rounds (Space)"},
                       [this] { setPlaying(!timer_.isActive()); })),
      rounds_(new QSlider(Qt::Horizontal)),
      label_(makeLabel({}, "muted")),
      fates_(makeComboBox("fateFilter")),
      classes_(makeComboBox("classFilter")),
      scores_(makeComboBox("scoreFilter")) {
    rounds_->setObjectName("rounds");
    rounds_->setAccessibleName("Round");
    rounds_->setPageStep(1);
    label_->setObjectName("roundLabel");
    label_->setMinimumWidth(110);
    addAction(play_);
    QPushButton* play = makeButton(*play_, "playRounds");
    play->setMinimumWidth(62);
    fates_->addItem("Every fate");
    for (const Fate fate : {Fate::Kept, Fate::Suppressed, Fate::BelowScoreThreshold, Fate::NotReached}) {
        fates_->addItem(capitalised(qt(fateName(fate))), static_cast<int>(fate));
    }
    scores_->addItem("Any score");
    for (int tenths = 1; tenths < 10; ++tenths)
        scores_->addItem(QString("Over 0.%1").arg(tenths), tenths / 10.0);

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, 0, 12, 10);
    row->addWidget(play);
    row->addWidget(rounds_, 1);
    row->addWidget(label_);
    for (const auto& [filter, name] :
         {std::pair{fates_, "Fates shown"}, {scores_, "Scores shown"}, {classes_, "Classes shown"}}) {
        filter->setAccessibleName(name);
        filter->setFixedWidth(116);
        row->addWidget(filter);
        connect(filter, &QComboBox::activated, this, &RoundBar::apply);
    }

    timer_.setInterval(450);
    connect(&timer_, &QTimer::timeout, this, [this] {
        rounds_->setValue(rounds_->value() + 1);
        if (rounds_->value() == rounds_->maximum()) setPlaying(false);
    });

    connect(rounds_, &QSlider::valueChanged, this, &RoundBar::apply);
    connect(&presenter_, &Presenter::sceneChanged, this, &RoundBar::showScene);
    hide();
}

void RoundBar::setPlaying(bool playing) {
    if (playing && rounds_->value() == rounds_->maximum()) rounds_->setValue(0);
    playing ? timer_.start() : timer_.stop();
    play_->setText(playing ? "Pause" : "Play");
}

void RoundBar::showScene() {
    const Pane* pane = presenter_.scene()->subject();
    const bool applies = document_.view().kind == ViewKind::Why && showsDecisions(context_);
    setVisible(applies);
    if (!applies) return setPlaying(false);

    const BoxFilterState& filter = document_.view().boxes;
    const QSignalBlocker quiet(rounds_);
    rounds_->setMaximum(static_cast<int>(pane->boxes()->kept().size()));
    rounds_->setValue(filter.round ? static_cast<int>(*filter.round) : rounds_->maximum());
    label_->setText(
        qt(fmt::format("round {} of {}", grouped(rounds_->value()), grouped(rounds_->maximum()))));

    classes_->clear();
    classes_->addItem("Every class");
    for (const auto& [id, name] : pane->boxes()->classes) classes_->addItem(qt(name), qlonglong{id});
    classes_->setVisible(classes_->count() > 2);
    classes_->setCurrentIndex(filter.classId ? std::max(0, classes_->findData(qlonglong{*filter.classId}))
                                             : 0);
    fates_->setCurrentIndex(filter.fate ? 1 + static_cast<int>(*filter.fate) : 0);
    scores_->setCurrentIndex(filter.scoreOver ? scores_->findData(*filter.scoreOver) : 0);
}

void RoundBar::apply() {
    ViewRequest view = document_.view();
    view.boxes = {.hidden = view.boxes.hidden, .grouped = view.boxes.grouped};
    if (rounds_->value() < rounds_->maximum()) view.boxes.round = rounds_->value();
    if (fates_->currentIndex() > 0) view.boxes.fate = static_cast<Fate>(fates_->currentData().toInt());
    if (classes_->currentIndex() > 0) view.boxes.classId = classes_->currentData().toLongLong();
    if (scores_->currentIndex() > 0) view.boxes.scoreOver = scores_->currentData().toDouble();
    document_.setView(view);
}

} // namespace loupe
