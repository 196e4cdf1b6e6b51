#include "ui/panels/why_panel.h"

#include <QBoxLayout>
#include <QEvent>
#include <QPushButton>
#include <QRegularExpression>
#include <QTabBar>

#include "engine/op_api/op.h"
#include "engine/ops/nms/box_story.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/layers/box_layer.h"
#include "ui/layers/mark_layers.h"
#include "ui/layers/truth_layer.h"
#include "ui/panels/why_pictures.h"

namespace loupe {
namespace {

using ops::detections::ObjectFacts;
using ops::nms::SuppressionFacts;

constexpr std::size_t mostLinks = 8;

/// Escapes a sentence, and makes a link of each box that it names.
QString withLinks(const std::string& sentence) {
    static const QRegularExpression box(R"(box (\d+))");
    return qt(sentence).toHtmlEscaped().replace(box, linkTo("\\1", "box \\1"));
}

QString linksTo(const QString& lead, const std::vector<Index>& boxes) {
    if (boxes.empty()) return {};
    QStringList links;
    for (std::size_t i = 0; i < std::min(boxes.size(), mostLinks); ++i) {
        links << linkTo(QString::number(boxes[i]), QString::number(boxes[i]));
    }
    return lead + ' ' + links.join(", ") + (boxes.size() > mostLinks ? " and more." : ".");
}

QString markText(const TruthLayer::Mark& mark) {
    using enum TruthLayer::Verdict;
    const QString verdict = mark.verdict == Spurious ? "Spurious %1."
                            : mark.verdict == Missed ? "Labelled %1, and missed."
                                                     : "Labelled %1.";
    return "<b>" + verdict.arg(mark.name).toHtmlEscaped() + "</b> " + mark.explanation.toHtmlEscaped();
}

} // namespace

WhyPanel::WhyPanel(Document& document, Presenter& presenter, Explainer& explainer, Canvas& canvas)
    : document_(document),
      presenter_(presenter),
      explainer_(explainer),
      heading_(makeHeading()),
      channels_(makeTabs({"Red", "Green", "Blue", "Alpha"}, "whyChannels")),
      label_(makeRichParagraph("label")),
      verdict_(makeRichParagraph("verdict")),
      reason_(makeParagraph()),
      diagram_(new Diagram),
      closeUp_(new CloseUpView),
      turn_(makeButton({}, "turn")),
      details_(makeParagraph({}, "muted")),
      links_(makeRichParagraph("links", "muted")),
      related_(makeRichParagraph("related", "muted")),
      removed_(makeRichParagraph("removedWhole")) {
    reason_->setObjectName("reason");
    details_->setObjectName("details");
    turn_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    verdict_->setFont(theme::sans(15));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(8);
    for (QWidget* part : parts()) column->addWidget(part, part == closeUp_ ? 100 : 0);
    for (QWidget* tool : makeTools(ToolPlace::WhyPanel, document, presenter, canvas)) column->addWidget(tool);
    column->addStretch(1);

    for (const QLabel* label : {verdict_, related_, removed_}) {
        connect(label, &QLabel::linkActivated, this, [this](const QString& box) {
            presenter_.setPick({box.toLongLong(), presenter_.pick().boxesThere});
        });
    }
    connect(links_, &QLabel::linkActivated, this, [this](const QString& place) {
        if (const auto explanation = explainer_.explanation())
            explainer_.follow(explanation->links.at(place.toInt()).element);
    });
    connect(channels_, &QTabBar::tabBarClicked, this,
            [this](int channel) { explainer_.setChannel(std::max(channel, 0)); });
    connect(turn_, &QPushButton::clicked, this, &WhyPanel::applyTurn);
    connect(&explainer, &Explainer::changed, this, &WhyPanel::refresh);
    refresh();
}

void WhyPanel::changeEvent(QEvent* event) {
    // The verdict names a colour of the theme.
    if (event->type() == QEvent::StyleChange)
        QMetaObject::invokeMethod(this, &WhyPanel::refresh, Qt::QueuedConnection);
}

std::vector<QWidget*> WhyPanel::parts() const {
    return {heading_, channels_, label_,   verdict_, reason_,  turn_,
            diagram_, links_,    closeUp_, details_, related_, removed_};
}

void WhyPanel::refresh() {
    const Pane* subject = presenter_.scene()->subject();
    const Pick& pick = presenter_.pick();
    const bool onBox = subject && subject->boxes() && subject->boxes()->has(pick.box);
    const bool onPixel = subject && subject->picture() && !subject->boxes() && pick.pixel;

    for (QWidget* part : parts()) {
        if (part != heading_) part->hide();
    }

    const auto* truth = subject ? subject->find<TruthLayer>() : nullptr;
    const TruthLayer::Mark* mark = truth ? truth->markOf(pick) : nullptr;
    if (mark) setMessage(label_, markText(*mark));
    if (mark && !onBox && !pick.pixel) return heading_->setText("Why");
    if (subject && subject->boxes() && subject->boxes()->source == BoxSource::Listed && (onBox || pick.pixel))
        return showObject(*subject, pick);
    if (onBox) return showBox(*subject->boxes(), pick);
    if (onPixel) return showPixel(*presenter_.scene(), *pick.pixel);
    showHint();
}

void WhyPanel::showHint() {
    const Pane* subject = presenter_.scene()->subject();
    heading_->setText("Why");
    if (const std::string& note = document_.experiment().note; !note.empty())
        setMessage(reason_, "Note: " + qt(note));
    QString hint = "Click a pixel to learn why it holds that value.";
    if (subject && subject->boxes()) {
        hint = subject->boxes()->decisions
                   ? "Click a box to learn why it was kept or removed. Click again to "
                     "reach the boxes beneath it."
                   : "Click a box to see its numbers.";
    }
    if (subject && subject->boxes() && subject->boxes()->source == BoxSource::Listed)
        hint =
            "Click an object. If it has no box, you learn which step lost it and what would bring it back.";
    if (const auto placed = subject ? subject->boxes() : nullptr;
        placed && placed->isGrouped && placed->decisions)
        showRemovedObjects(*placed);
    setMessage(related_, subject && subject->isDrawn() ? hint : "There is nothing to pick.");
}

void WhyPanel::showRemovedObjects(const PlacedBoxes& placed) {
    const std::vector<BoxObject>& removed = placed.removedWhole;
    if (removed.empty())
        return setMessage(removed_, "NMS removed no object whole, only copies of those that it kept.");
    QStringList lines{"<b>" + qt(counted(std::ssize(removed), "object")) + " that NMS removed whole</b>"};
    for (std::size_t i = 0; i < std::min(removed.size(), mostLinks); ++i) {
        const QString text =
            qt(removedObjectText(placed.set, placed.decisions.value(), removed[i])).toHtmlEscaped();
        lines << linkTo(QString::number(removed[i].best), text.section(' ', 0, 1)) + ' ' +
                     text.section(' ', 2);
    }
    if (removed.size() > mostLinks) lines << qt(fmt::format("and {} more", removed.size() - mostLinks));
    setMessage(removed_, "<p style='margin:4px 0'>" + lines.join("</p><p style='margin:4px 0'>") + "</p>");
}

void WhyPanel::showObject(const Pane& subject, const Pick& pick) {
    heading_->setText(pick.pixel ? QString("Why · x %1, y %2").arg(pick.pixel->x()).arg(pick.pixel->y())
                                 : QString("Why · box %1").arg(*pick.box));
    const ObjectFacts* facts = objectFacts();
    if (!facts)
        return setMessage(
            details_, explainer_.problem().isEmpty() ? "Working it out…" : capitalised(explainer_.problem()));
    const Explanation& explanation = *explainer_.explanation();
    const QString step = qt(facts->lostAt).toHtmlEscaped(), name = qt(facts->className).toHtmlEscaped();
    setMessage(verdict_, QString("<b style='color:%1'>%2</b> %3")
                             .arg(theme::inkOf(facts->row ? Fate::Kept : Fate::Suppressed).name(),
                                  !facts->row          ? "Lost"
                                  : label_->isHidden() ? "Found"
                                                       : "Detected",
                                  facts->row       ? name
                                  : step.isEmpty() ? "after the network"
                                                   : "at " + step));
    // The verdict stands for what the first sentence says before its colon.
    Words sentences = explanation.sentences;
    if (sentences.front().starts_with("Lost")) sentences.front().erase(0, sentences.front().find(": ") + 2);
    if (facts->row) sentences.front() = fmt::format("Its score is {:.3f}.", facts->box->score);
    setMessage(reason_, capitalised(joined(sentences)));
    if (!facts->remedy.empty()) {
        turn_->setText(plainLabel("Bring it back: " + qt(facts->remedyLabel)));
        turn_->setToolTip(plainTip(turn_->text()));
        turn_->setEnabled(explainer_.isCurrent());
        turn_->show();
    }
    showLinks(explanation);
    const QRectF focus = subject.areaOf(pick).value_or(subject.extent());
    const double margin = std::max({focus.width() / 5, focus.height() / 5, subject.extent().width() / 30});
    closeUp_->show({subject, pick, focus.adjusted(-margin, -margin, margin, margin)});
}

const ObjectFacts* WhyPanel::objectFacts() const {
    return explainer_.explanation() ? explainer_.explanation()->factsAs<ObjectFacts>() : nullptr;
}

void WhyPanel::showBox(const PlacedBoxes& placed, const Pick& pick) {
    const BoxSet& set = placed.set;
    const Index index = pick.box.value();
    const BoxRecord& box = set.boxes[index];
    heading_->setText(QString("Why · box %1").arg(index));
    const QString classLine = set.hasClasses ? " Class: " + qt(set.className(index)) + '.' : QString();
    const BoxDecision decision = placed.decisionOn(index);
    if (placed.decisions) {
        const ops::nms::BoxStory story = ops::nms::explainBox(set, *placed.decisions, index);
        setMessage(verdict_, QString("<b style='color:%1'>%2</b> %3")
                                 .arg(theme::inkOf(decision.fate).name(), qt(story.verdict),
                                      withLinks(story.circumstance)));
        setMessage(reason_, qt(story.reason) + classLine);
    } else {
        setMessage(verdict_, "Score " + shortNumber(box.score));
        setMessage(reason_, QString("From %1, %2 to %3, %4.")
                                    .arg(shortNumber(box.corners[0]), shortNumber(box.corners[1]),
                                         shortNumber(box.corners[2]), shortNumber(box.corners[3])) +
                                classLine);
    }
    std::vector<Index> others = pick.boxesThere;
    std::erase(others, index);
    const std::vector<Index> removed =
        placed.decisions ? placed.decisions->removedBy(set, index) : std::vector<Index>{};
    setMessage(related_, removed.empty() ? linksTo("Also here:", others) : linksTo("It removed", removed));

    if (const SuppressionFacts* facts = suppressionFacts()) showTurn(*facts);

    QRectF focus = placed.rects[index];
    if (placed.has(decision.suppressor)) focus |= placed.rects[*decision.suppressor];
    if (const auto* file = presenter_.scene()->subject()->find<FileBoxesLayer>();
        file && file->inFile->has(index))
        focus |= file->inFile->rects[index];
    const double margin = std::max({focus.width(), focus.height(), placed.extent.width() / 50}) / 5;
    closeUp_->show({*presenter_.scene()->subject(), pick, focus.adjusted(-margin, -margin, margin, margin)});
}

const SuppressionFacts* WhyPanel::suppressionFacts() const {
    return explainer_.explanation() ? explainer_.explanation()->factsAs<SuppressionFacts>() : nullptr;
}

void WhyPanel::showTurn(const SuppressionFacts& facts) {
    // The verdict and its reason are above already, and the button stands for the last sentence.
    const Words& sentences = explainer_.explanation()->sentences;
    setMessage(details_, joined({sentences.begin() + 2, sentences.end() - (facts.turn ? 1 : 0)}));
    if (!facts.turn) return;
    turn_->setText(
        qt(fmt::format("{}: {} {}", facts.fate == Fate::Kept ? "Remove it" : "Bring it back",
                       findOp(explainer_.explanation()->op)->findAttribute(facts.turn->attribute)->label,
                       settingText(facts.turn->value))));
    turn_->setToolTip({});
    turn_->setEnabled(explainer_.isCurrent());
    turn_->show();
}

void WhyPanel::applyTurn() {
    if (const ObjectFacts* object = objectFacts())
        return document_.applySettings("Bring it back", SettingChanges(object->remedy));
    const SuppressionFacts* facts = suppressionFacts();
    if (!facts || !facts->turn) return;
    document_.editStep(
        "Change " + qt(facts->turn->attribute),
        [turn = *facts->turn](Experiment&, Step& step) { step.attrs[turn.attribute] = turn.value; });
}

void WhyPanel::showPixel(const Scene& scene, QPoint pixel) {
    const Pane& subject = *scene.subject();
    const Index channels = subject.picture()->plane.shownChannels;
    heading_->setText(QString("Why · x %1, y %2").arg(pixel.x()).arg(pixel.y()));
    channels_->setTabVisible(3, channels == 4);
    channels_->setCurrentIndex(static_cast<int>(std::min(explainer_.channel(), channels - 1)));
    channels_->setVisible(channels > 1);

    const std::shared_ptr<const Explanation>& explanation = explainer_.explanation();
    if (!explanation)
        return setMessage(
            details_, explainer_.problem().isEmpty() ? "Working it out…" : capitalised(explainer_.problem()));
    // The Gradient view's own steps have names that the user has never seen.
    const bool isNamed =
        std::ranges::count(document_.experiment().names(), explanation->element.tensor.name) > 0;
    const QString name = isNamed ? qt(explanation->element.text()) : subject.title;
    setMessage(verdict_,
               subject.find<MarksLayer>() && explanation->element.tensor == subject.source
                   ? "<b>Found</b>"
                   : name.toHtmlEscaped() + " is <b>" + qt(explanation->value).toHtmlEscaped() + "</b>");
    setMessage(reason_, joined(explanation->sentences));
    diagram_->show(explanation);
    showLinks(*explanation);

    const auto closeUpOf = panelsOf(explanation->op).closeUp;
    if (const auto closeUp = closeUpOf ? closeUpOf(scene, *explanation) : std::nullopt) {
        closeUp_->show(*closeUp);
    } else if (diagram_->isHidden()) {
        closeUp_->show({subject, {.pixel = pixel}, QRectF(pixel - QPoint(2, 1), QSize(5, 3))});
    }
}

void WhyPanel::showLinks(const Explanation& explanation) {
    QStringList lines;
    for (std::size_t i = 0; i < std::min(explanation.links.size(), mostLinks); ++i) {
        const Link& link = explanation.links[i];
        const QString element = qt(link.element.text()).toHtmlEscaped();
        lines << capitalised(qt(link.role)).toHtmlEscaped() + ' ' +
                     (explainer_.canFollow(link.element) ? linkTo(QString::number(i), element) : element) +
                     (link.verb == "sends" ? " with " : " = ") + qt(link.value).toHtmlEscaped();
    }
    if (explanation.links.size() > mostLinks)
        lines << qt(fmt::format("and {} more", explanation.links.size() - mostLinks));
    setMessage(links_, lines.join("<br>"));
}

} // namespace loupe
