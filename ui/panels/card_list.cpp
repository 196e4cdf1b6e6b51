#include "ui/panels/card_list.h"

#include <QMouseEvent>
#include <QPainter>
#include <QStyledItemDelegate>

#include "engine/edit/arrangement.h"
#include "ui/render/captions.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

struct Card {
    QString name;
    /// The op or the file.
    QString kind;
    QString contents;
    QString detail;
    QString error;
    QString note;
    int findings = 0;
    bool busy = false;
    bool bypassed = false;
    bool heading = false;
    QImage thumbnail;
};

QString timeText(double milliseconds) {
    if (milliseconds >= 1000) return QString::number(milliseconds / 1000, 'f', 1) + " s";
    return QString::number(milliseconds, 'f', milliseconds < 1 ? 2 : milliseconds < 10 ? 1 : 0) + " ms";
}

Card cardFor(const std::string& name, const QString& kind, const RunResult& result) {
    Card card{.name = qt(name), .kind = kind, .contents = "…"};
    const auto found = result.reports.find(name);
    if (found == result.reports.end()) return card;
    const Report& report = found->second;
    card.error = qt(report.error);
    card.note = qt(report.note);

    card.contents = qt(specText(report.spec));
    if (!report.backend.empty()) card.detail = qt(report.backend) + " · " + timeText(report.milliseconds);
    if (report.file) {
        card.detail = qt(report.file->notes.empty() ? report.file->format : report.file->notes.front());
        if (report.file->kind == FileKind::Boxes)
            card.contents = qt(counted(report.file->scores.size(), "box", "boxes"));
    }
    const Tensor* count = result.find({name, "count"});
    const Tensor* fates = result.find({name, "fate"});
    if (count && fates && count->size() == 1) {
        card.contents =
            qt(grouped(static_cast<Index>(count->number(0))) + " of " +
               (fates->size() < 10000 ? counted(fates->size(), "box", "boxes") : grouped(fates->size())));
    }
    return card;
}

QString descriptionOf(const Card& card) {
    QStringList lines{card.name + ' ' + card.kind};
    lines << (card.error.isEmpty() ? QStringList{card.contents, card.detail, card.note}
                                   : QStringList{card.error});
    if (card.busy) lines << "working";
    if (card.bypassed) lines << "bypassed";
    if (card.findings > 0) lines << qt(counted(card.findings, "finding"));
    lines.removeAll(QString());
    return lines.join('\n');
}

class CardDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const override {
        const Card card = index.data(Qt::UserRole).value<Card>();
        return {100, card.heading ? 32 : card.note.isEmpty() ? 70 : 87};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Card card = index.data(Qt::UserRole).value<Card>();
        if (card.heading) {
            QFont font = theme::sans(11);
            font.setLetterSpacing(QFont::AbsoluteSpacing, 0.6);
            TextLine(*painter, option.rect.adjusted(13, 8, 0, 0)).add(card.name, font, theme::now().muted);
            return;
        }
        const QRectF frame = QRectF(option.rect).adjusted(10.5, 1.5, -10.5, -1.5);
        const bool selected = option.state & QStyle::State_Selected;
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setRenderHint(QPainter::SmoothPixmapTransform);
        if (selected || (option.state & QStyle::State_MouseOver)) {
            painter->setPen(selected ? theme::now().accent : theme::now().raised);
            painter->setBrush(selected ? theme::now().selection : theme::now().raised);
            painter->drawRoundedRect(frame, 6, 6);
        }
        const QRectF well(frame.topLeft() + QPointF(7.5, 9.5), Presenter::thumbnailSize);
        painter->setOpacity(card.bypassed ? 0.55 : 1);
        paintThumbnail(*painter, card, well);
        paintLines(*painter, card,
                   {well.right() + 9, frame.top() + 7, frame.right() - well.right() - 13, 17});
        painter->restore();
    }

private:
    static void paintThumbnail(QPainter& painter, const Card& card, const QRectF& well) {
        if (card.thumbnail.isNull() || !card.error.isEmpty()) {
            painter.fillRect(well, theme::now().well);
            painter.setFont(theme::sans(20, QFont::Bold));
            painter.setPen(theme::now().error);
            if (!card.error.isEmpty()) painter.drawText(well, Qt::AlignCenter, "!");
            return;
        }
        QRectF place({0, 0}, card.thumbnail.deviceIndependentSize());
        place.moveCenter(well.center());
        painter.drawImage(place, card.thumbnail);
    }

    static void paintLines(QPainter& painter, const Card& card, const QRectF& first) {
        const double markWidth = card.findings > 0 ? 28 : 0;
        TextLine(painter, first.adjusted(0, 0, -markWidth, 0))
            .add(card.name, theme::sans(13, QFont::DemiBold), theme::now().text, 5)
            .add(card.kind, theme::sans(), theme::now().muted);
        if (card.findings > 0) {
            painter.setFont(theme::sans(12, QFont::DemiBold));
            painter.setPen(theme::now().warning);
            painter.drawText(first, Qt::AlignRight | Qt::AlignVCenter, QString("▲%1").arg(card.findings));
        }
        if (!card.error.isEmpty() && !card.busy) {
            painter.setFont(theme::sans(12));
            painter.setPen(theme::now().error);
            const QString start =
                painter.fontMetrics().elidedText(card.error, Qt::ElideRight, qRound(first.width() * 1.6));
            painter.drawText(first.adjusted(0, 19, 0, 33), Qt::TextWordWrap, start);
            return;
        }
        TextLine(painter, first.translated(0, 17))
            .add(card.error.isEmpty() ? card.contents : "…", theme::mono(), theme::now().text);
        TextLine(painter, first.translated(0, 34))
            .add(card.busy       ? "working…"
                 : card.bypassed ? "bypassed"
                                 : card.detail,
                 theme::sans(12), card.busy ? theme::now().link : theme::now().muted);
        TextLine(painter, first.translated(0, 51)).add(card.note, theme::sans(12), theme::now().warning);
    }
};

} // namespace

CardList::CardList(Document& document, Presenter& presenter) : document_(document), presenter_(presenter) {
    setObjectName("cards");
    setAccessibleName("Inputs and steps");
    setItemDelegate(new CardDelegate(this));
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollMode(ScrollPerPixel);
    setMouseTracking(true);
    setMinimumWidth(200);

    busyDelay_.setSingleShot(true);
    busyDelay_.setInterval(200);
    connect(&busyDelay_, &QTimer::timeout, this, &CardList::refresh);
    connect(&document.runner(), &Runner::stateChanged, &busyDelay_, qOverload<>(&QTimer::start));
    connect(&document.runner(), &Runner::snapshotChanged, this, &CardList::refresh);
    connect(&document.runner(), &Runner::findingsChanged, this, &CardList::refresh);
    connect(&document, &Document::viewChanged, this, &CardList::refresh);
    connect(&presenter, &Presenter::thumbnailsChanged, this, &CardList::refresh);
    connect(this, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        if (item) document_.select(item->text().toStdString());
    });
}

std::string CardList::inputAt(QPoint point) const {
    const QListWidgetItem* card = itemAt(point);
    const std::string name = card ? card->text().toStdString() : "";
    return document_.experiment().findInput(name) ? name : "";
}

void CardList::resizeEvent(QResizeEvent* event) {
    QListWidget::resizeEvent(event);
    scrollTo(currentIndex());
}

void CardList::mouseMoveEvent(QMouseEvent* event) {
    if (!event->buttons().testFlag(Qt::LeftButton) || currentRow() < 0)
        return QListWidget::mouseMoveEvent(event);
    // A card stays under its own heading.
    const auto passes = [&](int row, int direction) {
        return item(row) && !item(row)->text().isEmpty() &&
               direction * (event->pos().y() - visualItemRect(item(row)).center().y()) > 0;
    };
    dragged_ = 0;
    while (passes(currentRow() + dragged_ + 1, 1)) ++dragged_;
    while (dragged_ <= 0 && passes(currentRow() + dragged_ - 1, -1)) --dragged_;
    viewport()->update();
}

void CardList::mouseReleaseEvent(QMouseEvent* event) {
    QListWidget::mouseReleaseEvent(event);
    if (const int places = std::exchange(dragged_, 0); places != 0) document_.moveSelected(places);
    viewport()->update();
}

void CardList::paintEvent(QPaintEvent* event) {
    QListWidget::paintEvent(event);
    if (dragged_ == 0) return;
    const QRect last = visualItemRect(item(currentRow() + dragged_));
    QPainter(viewport())
        .fillRect(last.left() + 10, (dragged_ > 0 ? last.bottom() : last.top()) - 1, last.width() - 20, 3,
                  theme::now().accent);
}

void CardList::refresh() {
    const Experiment& experiment = document_.experiment();
    const Runner& runner = document_.runner();
    std::vector<Card> cards{{.name = "INPUTS", .heading = true}};
    for (const Input& input : experiment.inputs) {
        if (!hasCard(experiment, input) && input.name != document_.selected()) continue;
        cards.push_back(cardFor(input.name, input.source.literal ? "typed" : fileNameOf(input.source.file),
                                runner.known()));
    }
    if (!experiment.steps.empty()) cards.push_back({.name = "STEPS", .heading = true});
    for (const Step& step : experiment.steps)
        cards.emplace_back(cardFor(step.name, qt(step.op), runner.known())).bypassed = isBypassed(step);

    const auto noBoxes = runner.noBoxes();
    // Items are reused, so that the scroll position and a click in progress survive.
    const QSignalBlocker quiet(this);
    while (count() > std::ssize(cards)) delete takeItem(count() - 1);
    for (int row = 0; row < std::ssize(cards); ++row) {
        Card& card = cards[row];
        const std::string name = card.heading ? "" : card.name.toStdString();
        if (noBoxes.contains(name)) {
            card.error.clear();
            card.contents = "no boxes";
            card.detail = "for this image";
        }
        card.thumbnail = presenter_.thumbnail(name);
        card.findings = static_cast<int>(std::ranges::count(runner.findings(), name, &Finding::step));
        card.busy = runner.isBusy() && !busyDelay_.isActive() && runner.activeName() == name;
        QListWidgetItem* entry = row < count() ? item(row) : new QListWidgetItem(this);
        entry->setFlags(card.heading ? Qt::NoItemFlags : Qt::ItemIsEnabled | Qt::ItemIsSelectable);
        entry->setText(qt(name));
        entry->setData(Qt::AccessibleTextRole, descriptionOf(card));
        entry->setToolTip(card.heading ? QString() : plainTip(descriptionOf(card)));
        entry->setData(Qt::UserRole, QVariant::fromValue(card));
        if (!card.heading && name == document_.selected() && !entry->isSelected()) setCurrentItem(entry);
    }
    scheduleDelayedItemsLayout();
}

} // namespace loupe
