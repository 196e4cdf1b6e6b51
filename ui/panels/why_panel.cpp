#include "ui/panels/why_panel.h"

#include <QBoxLayout>
#include <QPainter>
#include <QRegularExpression>

#include "ui/render/renderer.h"
#include "ui/render/theme.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

constexpr std::size_t mostLinks = 8;

QString linkTo(const QString& box, const QString& text) {
    return QString("<a href='%1' style='text-decoration:none'>%2</a>").arg(box, text);
}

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

QLabel* makeRichParagraph(const QString& name, const char* role = "") {
    QLabel* label = makeParagraph({}, role);
    label->setObjectName(name);
    label->setTextFormat(Qt::RichText);
    label->setTextInteractionFlags(Qt::TextBrowserInteraction);
    return label;
}

} // namespace

class WhyPanel::Crop : public QWidget {
public:
    Crop() {
        setObjectName("crop");
        setMinimumHeight(110);
        setMaximumHeight(200);
        setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Expanding);
    }

    /// `focus` is in the pane's pixels, and shows whole.
    void show(Pane pane, Pick pick, const QRectF& focus) {
        pane_ = std::move(pane);
        pick_ = std::move(pick);
        focus_ = focus;
        QWidget::show();
        update();
    }

protected:
    void paintEvent(QPaintEvent*) override {
        QRectF part({0, 0}, QSizeF(size()).scaled(focus_.size(), Qt::KeepAspectRatioByExpanding));
        part.moveCenter(focus_.center());
        QRectF frame = rect();
        if (!pane_.boxes) {
            // Only whole pixels, so that no value is cut in half.
            part = focus_;
            frame.setSize(focus_.size().scaled(size(), Qt::KeepAspectRatio));
        }
        QPainter painter(this);
        Pane bare = pane_;
        if (bare.boxes) bare.boxStyle = BoxStyle::PickedOnly;
        paintContents(painter, bare, part, frame, pick_);
    }

private:
    Pane pane_;
    Pick pick_;
    QRectF focus_;
};

WhyPanel::WhyPanel(Presenter& presenter)
    : presenter_(presenter),
      heading_(makeHeading()),
      verdict_(makeRichParagraph("verdict")),
      reason_(makeParagraph()),
      crop_(new Crop),
      related_(makeRichParagraph("related", "muted")) {
    reason_->setObjectName("reason");
    verdict_->setFont(theme::sans(15));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(8);
    for (QLabel* label : {heading_, verdict_, reason_}) column->addWidget(label);
    column->addWidget(crop_, 100);
    column->addWidget(related_);
    column->addStretch(1);

    for (const QLabel* label : {verdict_, related_}) {
        connect(label, &QLabel::linkActivated, this, [this](const QString& box) {
            presenter_.setPick({box.toLongLong(), presenter_.pick().boxesThere});
        });
    }
    connect(&presenter, &Presenter::pickChanged, this, &WhyPanel::refresh);
    connect(&presenter, &Presenter::sceneChanged, this, &WhyPanel::refresh);
    refresh();
}

void WhyPanel::refresh() {
    const Pane* subject = presenter_.scene()->subject();
    const Pick& pick = presenter_.pick();
    if (subject && subject->boxes && subject->boxes->has(pick.box)) return tellBox(*subject->boxes, pick);
    if (subject && subject->picture && pick.pixel) return tellPixel(*presenter_.scene(), *pick.pixel);

    heading_->setText("Why");
    verdict_->hide();
    reason_->hide();
    crop_->hide();
    QString hint = "Click a pixel to see its values up close.";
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
        setMessage(verdict_, QString("<b style='color:%1'>%2</b> %3")
                                 .arg(theme::colourOf(box.fate).name(), qt(story.verdict),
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
    std::erase(others, pick.box);
    const std::vector<Index> removed = removedBy(set, pick.box);
    setMessage(related_, removed.empty() ? linksTo("Also here:", others) : linksTo("It removed", removed));

    QRectF focus = layer.rects[pick.box];
    if (layer.has(box.suppressor)) focus |= layer.rects[box.suppressor];
    const double margin = std::max({focus.width(), focus.height(), layer.extent.width() / 50}) / 5;
    crop_->show(*presenter_.scene()->subject(), pick, focus.adjusted(-margin, -margin, margin, margin));
}

void WhyPanel::tellPixel(const Scene& scene, QPoint pixel) {
    const Pane& subject = *scene.subject();
    heading_->setText(QString("Why · x %1, y %2").arg(pixel.x()).arg(pixel.y()));
    QStringList lines;
    for (const Pane& pane : scene.panes) {
        const auto there = correspondingPixel(subject, pixel, pane);
        if (there && pane.picture && !pane.marks)
            lines << pane.title + " = " + pane.picture->valuesAt(*there).join(", ");
    }
    verdict_->hide();
    related_->hide();
    setMessage(reason_, lines.join('\n'));
    crop_->show(subject, {.pixel = pixel}, QRectF(pixel - QPoint(2, 1), QSize(5, 3)));
}

} // namespace loupe
