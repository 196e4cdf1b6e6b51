#include "ui/panels/filmstrip.h"

#include <QBoxLayout>
#include <QEvent>
#include <QListView>
#include <QPainter>
#include <QPushButton>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/panels/layer_plot.h"
#include "ui/render/renderer.h"

namespace loupe {
namespace {

constexpr QSize stripCell = FolderPages::pictureSize + QSize(10, 26);

class FrameDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override { return stripCell; }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& cell) const override {
        const QRectF frame = QRectF(option.rect).adjusted(1.5, 0.5, -1.5, -0.5);
        const QRectF well(frame.topLeft() + QPointF(3.5, 3.5), FolderPages::pictureSize);
        painter->save();
        painter->setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->setPen(theme::now().accent);
            painter->setBrush(theme::now().selection);
            painter->drawRoundedRect(frame, 5, 5);
        }
        painter->fillRect(well, theme::now().well);
        const auto picture = cell.data(Qt::DecorationRole).value<QImage>();
        if (!picture.isNull())
            painter->drawImage(
                centred(QSizeF(picture.size()).scaled(well.size(), Qt::KeepAspectRatio), well.center()),
                picture);
        const QString count = cell.data(FolderPages::countRole).toString();
        painter->setFont(theme::sans(11));
        painter->setPen(count == "failed" ? theme::now().error : theme::now().text);
        painter->drawText(
            QRectF(well.left(), well.bottom(), well.width(), frame.bottom() - well.bottom()), Qt::AlignCenter,
            painter->fontMetrics().elidedText(count.isEmpty() ? cell.data().toString() : count,
                                              Qt::ElideMiddle, FolderPages::pictureSize.width()));
        painter->restore();
    }
};

} // namespace

Filmstrip::Filmstrip(Document& document, Importer& importer)
    : document_(document),
      pages_(document),
      list_(new QListView),
      pager_(new QWidget),
      place_(makeToggle({}, "pagePlace", "Show or hide the photos of this folder")) {
    list_->setObjectName("filmstrip");
    list_->setAccessibleName("The photos of this folder");
    list_->setModel(&pages_);
    list_->setItemDelegate(new FrameDelegate(list_));
    list_->setFlow(QListView::LeftToRight);
    list_->setUniformItemSizes(true);
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setHorizontalScrollMode(QListView::ScrollPerPixel);
    list_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setFixedHeight(stripCell.height() + 12);
    list_->viewport()->installEventFilter(this);
    QPushButton* runAll = makeButton("Run on all…", "runOnAll");
    runAll->setToolTip("Save each photo's result, and a summary of them all");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(8, 2, 12, 0);
    row->addWidget(list_, 1);
    row->addWidget(runAll);

    auto* buttons = new QHBoxLayout(pager_);
    buttons->setContentsMargins(14, 0, 0, 0);
    buttons->setSpacing(2);
    for (const int by : {-1, 1}) {
        QPushButton* turn = makeButton(by < 0 ? "‹" : "›", by < 0 ? "previousPage" : "nextPage");
        turn->setToolTip(by < 0 ? "Previous image in the folder (Page Up)"
                                : "Next image in the folder (Page Down)");
        turn->setAccessibleName(turn->toolTip());
        connect(turn, &QPushButton::clicked, &importer, [&importer, by] { importer.stepThroughFolder(by); });
        buttons->addWidget(turn);
    }
    buttons->insertWidget(1, place_);

    connect(runAll, &QPushButton::clicked, this, &Filmstrip::runOverFolderRequested);
    connect(list_, &QListView::clicked, this, [this, &importer](const QModelIndex& cell) {
        if (cell.row() != pages_.current()) importer.stepThroughFolder(cell.row() - pages_.current());
    });
    connect(list_->horizontalScrollBar(), &QScrollBar::valueChanged, this, &Filmstrip::wantThoseInView);
    connect(place_, &QPushButton::toggled, this, &Filmstrip::refresh);
    connect(&importer, &Importer::browsing, place_, [this] { place_->setChecked(true); });
    connect(&document, &Document::opened, place_, [this] {
        place_->setChecked(place_->isChecked() && document_.path().empty() && !document_.isEmpty());
    });
    connect(&pages_, &FolderPages::currentChanged, this, &Filmstrip::refresh);
    connect(&document, &Document::viewChanged, this, [this] {
        if (place_->isEnabled() == otherModelIn(document_.view()).has_value()) refresh();
    });
    refresh();
}

void Filmstrip::refresh() {
    const bool hasOthers = pages_.current() >= 0 && pages_.rowCount() > 1;
    for (QWidget* button : pager_->findChildren<QWidget*>()) button->setVisible(hasOthers);
    place_->setText(qt(grouped(pages_.current() + 1) + " of " + grouped(pages_.rowCount())));
    const bool wasHidden = isHidden();
    // There is no room for both it and the plot of the layers.
    place_->setEnabled(!otherModelIn(document_.view()));
    setVisible(hasOthers && place_->isChecked() && place_->isEnabled());
    if (isHidden() != wasHidden) emit shownChanged(wasHidden);
    list_->setCurrentIndex(pages_.index(pages_.current()));
    list_->scrollTo(list_->currentIndex());
    wantThoseInView();
}

void Filmstrip::wantThoseInView() {
    const int left = list_->horizontalScrollBar()->value();
    pages_.want(left / stripCell.width(),
                list_->isVisible() ? (left + list_->width()) / stripCell.width() : -1);
}

bool Filmstrip::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::Resize || event->type() == QEvent::Show || event->type() == QEvent::Hide)
        wantThoseInView();
    return false;
}

} // namespace loupe
