#include "ui/panels/difference_panel.h"

#include <fmt/format.h>

#include <QBoxLayout>
#include <QProgressBar>
#include <QPushButton>

#include "engine/ops/nms/facts.h"
#include "ui/common/actions.h"
#include "ui/common/prompts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/layers/agreement_layer.h"
#include "ui/panels/why_pictures.h"
#include "ui/scene/difference.h"

namespace loupe {
namespace {

constexpr std::size_t mostMatchesListed = 8;
const QString firstLink = "first";

} // namespace

DifferencePanel::DifferencePanel(Document& document, Presenter& presenter, Explainer& explainer,
                                 DifferenceSearch& search)
    : document_(document),
      presenter_(presenter),
      explainer_(explainer),
      search_(search),
      headline_(makeParagraph()),
      summary_(makeParagraph()),
      first_(makeRichParagraph("firstDifference")),
      notes_(makeParagraph({}, "muted")),
      working_(new QWidget),
      activity_(makeLabel({}, "muted")),
      progress_(new QProgressBar),
      outcome_(makeParagraph({}, "strong")),
      again_(makeButton("Diagnose", "diagnose")),
      shrink_(makeAction(*this,
                         {"shrinkDifference",
                          "S&hrink this difference…",
                          {},
                          "Save the few boxes or values that still show this difference, as an experiment"},
                         [this] { askWhereToShrink(); })),
      shrinkButton_(makeButton(*shrink_, "shrink", "Shrink to what matters…")),
      matches_(new QVBoxLayout) {
    headline_->setObjectName("headline");
    headline_->setFont(theme::sans(15));
    summary_->setObjectName("summary");
    outcome_->setObjectName("diagnosis");
    progress_->setTextVisible(false);
    enableWhen(shrink_, presenter, &Presenter::sceneChanged, [this] { return search_.canShrink(); });
    QPushButton* cancel = makeButton("Cancel", "cancelSearch");
    auto* row = new QHBoxLayout(working_);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(activity_);
    row->addWidget(progress_, 1);
    row->addWidget(cancel);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(8);
    for (QWidget* part : std::initializer_list<QWidget*>{makeHeading("Difference"), headline_, summary_,
                                                         shrinkButton_, working_, again_, outcome_})
        column->addWidget(part);
    column->addLayout(matches_);
    column->addWidget(first_);
    here_ = addSide(*column, "here");
    there_ = addSide(*column, "there");
    // The two sides stand together, and their diagrams follow in the same order.
    for (const SideWidgets& side : {here_, there_}) column->addWidget(side.diagram);
    column->addWidget(notes_);
    column->addStretch();

    connect(first_, &QLabel::linkActivated, this, [this](const QString& link) {
        const auto comparison = presenter_.scene()->comparison;
        if (link != firstLink) return document_.compareWith(WithVariation{link.toStdString()});
        if (comparison && comparison->first) explainer_.follow(comparison->first->element);
    });
    connect(cancel, &QPushButton::clicked, &search, &DifferenceSearch::cancel);
    connect(again_, &QPushButton::clicked, &search, &DifferenceSearch::diagnoseAgain);

    connect(&explainer, &Explainer::changed, this, &DifferencePanel::showComparison);
    connect(&search, &DifferenceSearch::changed, this, &DifferencePanel::showSearch);
    showComparison();
}

DifferencePanel::SideWidgets DifferencePanel::addSide(QBoxLayout& column, const QString& name) {
    const SideWidgets side{makeParagraph({}, "strong"), makeParagraph(), new Diagram};
    side.words->setObjectName(name);
    for (QWidget* part : std::initializer_list<QWidget*>{side.heading, side.words}) column.addWidget(part);
    return side;
}

void DifferencePanel::showSide(const SideWidgets& side, const QString& heading,
                               std::shared_ptr<const Explanation> explanation) {
    QStringList sentences;
    if (explanation) {
        // A box needs only the verdict and its reason, since what follows is about its neighbours.
        const bool ofBox = explanation->factsAs<ops::nms::SuppressionFacts>() != nullptr;
        for (const std::string& sentence : explanation->sentences) sentences << qt(sentence);
        if (ofBox) sentences = sentences.mid(0, 2);
        setMessage(side.heading, heading + qt(ofBox ? fmt::format(", box {}", explanation->element.at.back())
                                                    : fmt::format(", {} is {}", explanation->element.text(),
                                                                  explanation->value)));
    } else {
        side.heading->hide();
    }
    setMessage(side.words, sentences.join(' '));
    side.diagram->show(std::move(explanation));
}

void DifferencePanel::showComparison() {
    const Scene& scene = *presenter_.scene();
    for (QLabel* label : {summary_, first_, notes_}) label->hide();
    for (const SideWidgets& side : {here_, there_}) showSide(side, {}, nullptr);
    showSearch();
    const Pane* pane = scene.subject();
    if (const auto* agreement = pane ? pane->find<AgreementLayer>() : nullptr)
        return showFrameworks(*agreement->table);
    if (!scene.comparison)
        return headline_->setText(pane && pane->failed() ? "They cannot be compared."
                                                         : "Nothing is compared yet.");

    const Comparison& comparison = *scene.comparison;
    headline_->setText(qt(comparison.headline()));
    setMessage(summary_, qt(comparison.steps[comparison.chosen].summary));
    setMessage(notes_, joined(comparison.notes));
    const QString here = "In this experiment", there = "With " + qt(comparison.with);
    if (comparison.first) {
        const Element& element = comparison.first->element;
        const bool canGo = !element.at.empty() && explainer_.canFollow(element);
        setMessage(first_, "First: " + qt(comparison.first->sentence).toHtmlEscaped() +
                               (canGo ? ' ' + linkTo(firstLink, "Show it") : ""));
    }
    if (explainer_.explanation()) {
        showSide(here_, here, explainer_.explanation());
        showSide(there_, there, explainer_.otherExplanation());
    } else if (const auto& first = comparison.first) {
        if (first->here) showSide(here_, here, {scene.comparison, &*first->here});
        if (first->there) showSide(there_, there, {scene.comparison, &*first->there});
    }
}

void DifferencePanel::showFrameworks(const FrameworkTable& table) {
    headline_->setText(presenter_.scene()->caption);
    QStringList lines;
    QStringList notes;
    for (const FrameworkTable::Row& row : table.rows) {
        if (row.group > 0)
            lines << linkTo(qt(row.framework), qt(row.title)) + ": " + qt(row.summary).toHtmlEscaped();
        for (const std::string& note : row.notes) notes << qt(note);
    }
    notes.removeDuplicates();
    setMessage(first_, lines.isEmpty() ? QString() : "<p>" + lines.join("</p><p>") + "</p>");
    setMessage(notes_, notes.join(' '));
}

void DifferencePanel::showSearch() {
    using Activity = DifferenceSearch::Activity;
    const bool busy = search_.activity() != Activity::Idle;
    working_->setVisible(busy);
    activity_->setText(search_.activity() == Activity::Shrinking ? "Shrinking…" : "Diagnosing…");
    progress_->setValue(qRound(search_.progress() * 100));
    shrinkButton_->setVisible(!busy && search_.canShrink());
    again_->setVisible(search_.wasCancelled() && !search_.canShrink());
    const auto& diagnosis = search_.diagnosis();
    setMessage(outcome_, diagnosis ? qt(diagnosis->headline()) : search_.problem());
    if (std::exchange(listed_, diagnosis) == diagnosis) return;
    clearLayout(*matches_);
    if (diagnosis) listMatches(*diagnosis);
}

void DifferencePanel::listMatches(const Diagnosis& diagnosis) {
    std::vector<DiagnosisMatch> matches = diagnosis.matches;
    if (diagnosis.nearest) matches.push_back(*diagnosis.nearest);
    Words notes = diagnosis.notes;
    if (matches.size() > mostMatchesListed) {
        notes.push_back(
            fmt::format("tensorloupe diagnose lists the other {}.", matches.size() - mostMatchesListed));
        matches.resize(mostMatchesListed);
    }
    for (const DiagnosisMatch& match : matches) {
        const QStringList changes = qt(match.amendment().text()).split('\n');
        QLabel* settings = makeParagraph(changes.join('\n'));
        settings->setFont(theme::mono(11));
        QLabel* because = makeParagraph(qt(match.because));
        because->setObjectName("because");
        QPushButton* apply = makeButton("Apply", "applyMatch");
        apply->setAccessibleName("Apply " + changes.join(", "));

        connect(apply, &QPushButton::clicked, this,
                [this, match] { document_.amend("Apply a diagnosis", match.amendment()); });
        auto* card = new QFrame;
        card->setProperty("role", "card");
        auto* grid = new QGridLayout(card);
        grid->addWidget(because, 0, 0, 1, 2);
        grid->addWidget(settings, 1, 0);
        grid->addWidget(apply, 1, 1);
        grid->setColumnStretch(0, 1);
        if (match.amendment().empty()) apply->hide();
        matches_->addWidget(card);
    }
    if (!notes.empty()) matches_->addWidget(makeParagraph(joined(notes), "muted"));
}

void DifferencePanel::askWhereToShrink() {
    askForSavePath(this, "Save the shrunk experiment", {}, "small", "loupe.json",
                   [this](const std::filesystem::path& path) { search_.shrinkInto(path); });
}

} // namespace loupe
