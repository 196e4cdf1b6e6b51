#include "ui/panels/findings_page.h"

#include <QBoxLayout>
#include <QPushButton>

#include "engine/analysis/runs.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {
namespace {

constexpr std::size_t mostListed = 50;

} // namespace

FindingsPage::FindingsPage(Document& document, Explainer& explainer)
    : document_(document), explainer_(explainer) {
    setObjectName("findings");
    (new QVBoxLayout(this))->setContentsMargins(0, 0, 0, 0);
    connect(&document.runner(), &Runner::findingsChanged, this, &FindingsPage::refresh);
    connect(&document.runner(), &Runner::stateChanged, this, &FindingsPage::showVerdict);
}

void FindingsPage::refresh() {
    clearLayout(*layout());
    const std::vector<DetailedFinding>& findings = document_.runner().findings();
    verdict_ = makeParagraph({}, "muted");
    verdict_->setObjectName("findingsVerdict");
    layout()->addWidget(verdict_);
    showVerdict();
    for (std::size_t i = 0; i < std::min(findings.size(), mostListed); ++i) addRow(findings[i]);
    if (findings.size() > mostListed)
        layout()->addWidget(makeLabel(
            qt(fmt::format("tensorloupe run lists the other {}.", findings.size() - mostListed)), "muted"));
    static_cast<QBoxLayout*>(layout())->addStretch();
}

void FindingsPage::showVerdict() {
    if (!verdict_) return;
    const Runner& runner = document_.runner();
    const Words failures =
        runner.snapshot() ? failuresOf(runner.snapshot()->experiment, runner.known()) : Words{};
    setMessage(verdict_, !failures.empty()
                             ? "Not everything could be checked. " + capitalised(qt(failures.front()))
                         : !runner.findings().empty()               ? ""
                         : runner.hasInspected()                    ? "Nothing looks wrong."
                         : runner.isBusy() || runner.isInspecting() ? "Checking…"
                                                                    : "The checks did not finish.");
}

void FindingsPage::addRow(const DetailedFinding& finding) {
    QLabel* words = makeRichParagraph("finding");
    words->setText("<b>" + qt(finding.step).toHtmlEscaped() + "</b>&nbsp; " +
                   qt(finding.message).toHtmlEscaped());
    words->setAccessibleDescription(qt(finding.code));
    words->setToolTip(plainTip(qt(finding.code)));
    auto* line = new QWidget;
    auto* row = new QHBoxLayout(line);
    row->setContentsMargins(0, 0, 0, 4);
    row->addWidget(makeLabel("▲", "warning"), 0, Qt::AlignTop);
    row->addWidget(words, 1);
    const Index marked = std::ssize(finding.elements);
    QPushButton* show = makeButton(
        marked < 2 ? "Show" : (marked < finding.count ? "Show the first " : "Show ") + qt(grouped(marked)),
        "show." + qt(finding.code));
    if (marked > 1) show->setToolTip("Marks them and picks one. Each further click picks the next.");
    connect(show, &QPushButton::clicked, this, [this, finding] { showElements(finding); });
    row->addWidget(show, 0, Qt::AlignTop);
    if (finding.fix) {
        QPushButton* fix = makeButton(plainLabel(qt(finding.fix->label)), "fix." + qt(finding.code));
        fix->setToolTip(
            plainTip(qt(finding.fix->insertions.empty() ? changesAsFlags(finding.fix->settings)
                                                        : finding.fix->insertions.front().text())));
        connect(fix, &QPushButton::clicked, this, [this, change = *finding.fix] {
            document_.amend(qt(change.label), {change.settings, change.insertions});
        });
        row->addWidget(fix, 0, Qt::AlignTop);
    }
    layout()->addWidget(line);
}

void FindingsPage::showElements(const DetailedFinding& finding) {
    const Experiment& experiment = document_.experiment();
    if (finding.elements.empty() || !explainer_.canFollow({finding.tensor})) {
        if (experiment.findStep(finding.step) || experiment.findInput(finding.step))
            document_.select(finding.step);
        return;
    }
    const bool again =
        std::exchange(shown_, finding.step + '.' + finding.code) == finding.step + '.' + finding.code;
    turn_ = again ? (turn_ + 1) % finding.elements.size() : 0;

    ViewRequest view = document_.view().withSubject(finding.tensor.name);
    if (!showsSubject(view.kind)) view.kind = ViewKind::BeforeAfter;
    view.highlighted = finding.elements;
    document_.setView(view);
    explainer_.follow(finding.tensor, finding.elements[turn_]);
}

} // namespace loupe
