#include "ui/panels/why_panel.h"

#include <QBoxLayout>
#include <QEvent>
#include <QPushButton>
#include <QRegularExpression>
#include <QTabBar>

#include "engine/io/json.h"
#include "engine/op_api/op.h"
#include "ui/panels/why_pictures.h"
#include "ui/render/theme.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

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

} // namespace

WhyPanel::WhyPanel(Document& document, Presenter& presenter, Explainer& explainer)
    : document_(document),
      presenter_(presenter),
      explainer_(explainer),
      heading_(makeHeading()),
      channels_(makeTabs({"Red", "Green", "Blue", "Alpha"}, "whyChannels")),
      verdict_(makeRichParagraph("verdict")),
      reason_(makeParagraph()),
      diagram_(new Diagram),
      crop_(new Crop),
      turn_(makeButton({}, "turn")),
      details_(makeParagraph({}, "muted")),
      links_(makeRichParagraph("links", "muted")),
      related_(makeRichParagraph("related", "muted")),
      plot_(new ThresholdPlot(document)) {
    reason_->setObjectName("reason");
    details_->setObjectName("details");
    verdict_->setFont(theme::sans(15));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(8);
    for (QWidget* part : parts()) column->addWidget(part, part == crop_ ? 100 : 0);
    column->addStretch(1);

    for (const QLabel* label : {verdict_, related_}) {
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
    return {heading_, channels_, verdict_, reason_,  turn_, diagram_,
            links_,   crop_,     details_, related_, plot_};
}

void WhyPanel::refresh() {
    const Pane* subject = presenter_.scene()->subject();
    const Pick& pick = presenter_.pick();
    const bool onBox = subject && subject->boxes && subject->boxes->has(pick.box);
    const bool onPixel = subject && subject->picture && !subject->boxes && pick.pixel;
    // Hiding the plot would end a drag on it.
    for (QWidget* part : parts()) {
        if (part != heading_ && part != plot_) part->hide();
    }
    plot_->setVisible(subject && subject->boxes && subject->boxes->set.rules);
    if (onBox) return tellBox(*subject->boxes, pick);
    if (onPixel) return tellPixel(*presenter_.scene(), *pick.pixel);
    tellNothing();
}

void WhyPanel::tellNothing() {
    const Pane* subject = presenter_.scene()->subject();
    heading_->setText("Why");
    const Annotations& annotations = document_.experiment().annotations;
    if (const auto note = annotations.find("note");
        note != annotations.end() && note->second.starts_with('"')) {
        setMessage(reason_, "Note: " + qt(settingText(parseSetting(note->second))));
    }
    QString hint = "Click a pixel to learn why it holds that value.";
    if (subject && subject->boxes) {
        hint = subject->boxes->set.rules ? "Click a box to learn why it was kept or removed. Click again to "
                                           "reach the boxes beneath it."
                                         : "Click a box to see its numbers.";
    }
    setMessage(related_, subject && subject->isDrawn() ? hint : "There is nothing to pick.");
}

void WhyPanel::tellBox(const BoxLayer& layer, const Pick& pick) {
    const BoxSet& set = layer.set;
    const BoxRecord& box = set.boxes[pick.box];
    heading_->setText(QString("Why · box %1").arg(pick.box));
    const QString classLine = set.hasClasses ? " Class: " + qt(set.className(pick.box)) + '.' : QString();
    if (set.rules) {
        const BoxStory story = explainBox(set, pick.box);
        setMessage(verdict_,
                   QString("<b style='color:%1'>%2</b> %3")
                       .arg(theme::inkOf(box.fate).name(), qt(story.verdict), withLinks(story.circumstance)));
        setMessage(reason_, qt(story.reason) + classLine);
    } else {
        setMessage(verdict_, "Score " + shortNumber(box.score));
        setMessage(reason_, QString("From %1, %2 to %3, %4.")
                                    .arg(shortNumber(box.corners[0]), shortNumber(box.corners[1]),
                                         shortNumber(box.corners[2]), shortNumber(box.corners[3])) +
                                classLine);
    }
    std::vector<Index> others = pick.boxesThere;
    std::erase(others, pick.box);
    const std::vector<Index> removed = removedBy(set, pick.box);
    setMessage(related_, removed.empty() ? linksTo("Also here:", others) : linksTo("It removed", removed));

    if (const SuppressionFacts* facts = suppressionFacts()) showTurn(*facts);

    QRectF focus = layer.rects[pick.box];
    if (layer.has(box.suppressor)) focus |= layer.rects[box.suppressor];
    if (const auto& inFile = presenter_.scene()->subject()->asInFile; inFile && inFile->has(pick.box))
        focus |= inFile->rects[pick.box];
    const double margin = std::max({focus.width(), focus.height(), layer.extent.width() / 50}) / 5;
    crop_->show(*presenter_.scene()->subject(), pick, focus.adjusted(-margin, -margin, margin, margin));
}

const SuppressionFacts* WhyPanel::suppressionFacts() const {
    return explainer_.explanation() ? std::get_if<SuppressionFacts>(&explainer_.explanation()->facts)
                                    : nullptr;
}

void WhyPanel::showTurn(const SuppressionFacts& facts) {
    // The verdict and its reason are above already, and the button stands for the last sentence.
    const Words& sentences = explainer_.explanation()->sentences;
    setMessage(details_, joined({sentences.begin() + 2, sentences.end() - (facts.turn ? 1 : 0)}));
    if (!facts.turn) return;
    turn_->setText(qt(fmt::format("{}: {} {}", facts.fate == BoxFate::Kept ? "Remove it" : "Bring it back",
                                  findOp("nms")->findAttribute(facts.turn->attribute)->label,
                                  settingText(facts.turn->value))));
    turn_->setEnabled(explainer_.isCurrent());
    turn_->show();
}

void WhyPanel::applyTurn() {
    const SuppressionFacts* facts = suppressionFacts();
    if (!facts || !facts->turn) return;
    document_.tuneStep(
        "Change " + qt(facts->turn->attribute),
        [turn = *facts->turn](Experiment&, Step& step) { step.attrs[turn.attribute] = turn.value; });
}

void WhyPanel::tellPixel(const Scene& scene, QPoint pixel) {
    const Pane& subject = *scene.subject();
    const Index channels = subject.picture->plane.shownChannels;
    heading_->setText(QString("Why · x %1, y %2").arg(pixel.x()).arg(pixel.y()));
    channels_->setTabVisible(3, channels == 4);
    channels_->setCurrentIndex(static_cast<int>(std::min(explainer_.channel(), channels - 1)));
    channels_->setVisible(channels > 1);

    const std::shared_ptr<const Explanation>& explanation = explainer_.explanation();
    if (!explanation)
        return setMessage(
            details_, explainer_.problem().isEmpty() ? "Working it out…" : capitalised(explainer_.problem()));
    const bool isOwnStep =
        document_.experiment().findStep(explanation->element.tensor.name) || document_.selectedInput();
    const QString name = isOwnStep ? qt(explanation->element.text()) : subject.title;
    setMessage(verdict_,
               subject.indices && explanation->op == "where"
                   ? "<b>Found</b>"
                   : name.toHtmlEscaped() + " is <b>" + qt(explanation->value).toHtmlEscaped() + "</b>");
    setMessage(reason_, joined(explanation->sentences));
    diagram_->show(explanation);
    showLinks(*explanation);

    const auto* window = std::get_if<WindowFacts>(&explanation->facts);
    const Pane& before = scene.panes.front();
    const auto winner = window ? std::ranges::find(window->taps, TapState::Won, &TapFact::state)
                               : std::vector<TapFact>::const_iterator();
    if (window && winner != window->taps.end() && &before != &subject && before.picture) {
        const auto pixelOf = [](const TapFact& tap) {
            return QPoint(static_cast<int>(tap.column), static_cast<int>(tap.row));
        };
        const QRectF covered = QRect(pixelOf(window->taps.front()), pixelOf(window->taps.back()));
        crop_->show(before, {.pixel = pixelOf(*winner)}, covered.adjusted(-2, -2, 2, 2), covered);
    } else if (diagram_->isHidden()) {
        crop_->show(subject, {.pixel = pixel}, QRectF(pixel - QPoint(2, 1), QSize(5, 3)));
    }
}

void WhyPanel::showLinks(const Explanation& explanation) {
    QStringList lines;
    for (std::size_t i = 0; i < std::min(explanation.links.size(), mostLinks); ++i) {
        const Link& link = explanation.links[i];
        const QString element = qt(link.element.text()).toHtmlEscaped();
        lines << capitalised(qt(link.role)).toHtmlEscaped() + ' ' +
                     (explainer_.canFollow(link.element) ? linkTo(QString::number(i), element) : element) +
                     (link.role == "fed by" ? " with " : " = ") + qt(link.value).toHtmlEscaped();
    }
    if (explanation.links.size() > mostLinks)
        lines << qt(fmt::format("and {} more", explanation.links.size() - mostLinks));
    setMessage(links_, lines.join("<br>"));
}

} // namespace loupe
