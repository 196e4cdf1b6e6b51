#include "ui/views/cause_banner.h"

#include <QGridLayout>
#include <QPushButton>

#include "engine/analysis/compare/compare.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {

CauseBanner::CauseBanner(Document& document, Presenter& presenter, DifferenceSearch& search)
    : document_(document),
      presenter_(presenter),
      search_(search),
      sentence_(makeParagraph({}, "strong")),
      reasons_(makeParagraph()),
      apply_(makeButton("Do the same here", "applyMend", "primary")) {
    setObjectName("cause");
    sentence_->setObjectName("causeSentence");
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(12, 8, 12, 8);
    grid->setVerticalSpacing(2);
    grid->setHorizontalSpacing(12);
    grid->addWidget(sentence_, 0, 0);
    grid->addWidget(reasons_, 1, 0);
    grid->addWidget(apply_, 0, 1, 2, 1);
    grid->setColumnStretch(0, 1);

    connect(apply_, &QPushButton::clicked, this,
            [this] { document_.amend("Apply a diagnosis", Amendment(mend_)); });
    connect(&presenter, &Presenter::sceneChanged, this, &CauseBanner::refresh);
    connect(&presenter, &Presenter::stateChanged, this, &CauseBanner::refresh);
    connect(&search, &DifferenceSearch::changed, this, &CauseBanner::refresh);
    hide();
}

void CauseBanner::refresh() {
    const auto& comparison = presenter_.scene()->comparison;
    if (!comparison || !comparison->differs) return hide();
    const StepComparison& step = comparison->steps[comparison->chosen];
    const RelationChain& chain = comparison->relations;
    const auto& diagnosis = search_.diagnosis();
    const DiagnosisMatch* match =
        diagnosis && !diagnosis->matches.empty() ? &diagnosis->matches.front() : nullptr;
    // A diagnosis names the step at fault, which says more about boxes than their relation does.
    const bool leadsWithMatch = match && (chain.empty() || step.boxes);
    sentence_->setText(leadsWithMatch ? qt(match->because) : qt(chain.sentenceAbout(step.reference)));
    setMessage(reasons_, !leadsWithMatch                ? qt(chain.reasons())
                         : diagnosis->cannotTellApart() ? qt(diagnosis->headline())
                                                        : QString());
    mend_ = match ? match->amendment() : chain.mendAt(step.reference);
    apply_->setVisible(!mend_.empty());
    apply_->setEnabled(presenter_.isCurrent());
    apply_->setToolTip(plainTip("Makes the experiment give your result:\n" + qt(mend_.text())));
    setVisible(!sentence_->text().isEmpty());
}

} // namespace loupe
