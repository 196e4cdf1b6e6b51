#include "ui/panels/card_list.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/panels/card_delegate.h"

namespace loupe {

CardList::CardList(Document& document) : document_(document), thumbnails_(document) {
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
    connect(&document, &Document::foldingChanged, this, &CardList::refresh);
    connect(&thumbnails_, &Thumbnails::changed, this, &CardList::refresh);
    connect(this, &QListWidget::currentRowChanged, this, [this](int row) {
        const Card* card = cardIn(row);
        if (card && card->isSelectable()) document_.selectWithoutUnfolding(std::string(card->members.back()));
    });
}

std::optional<std::string> CardList::inputAt(QPoint point) const {
    const Card* card = cardIn(indexAt(point).row());
    return card && card->type == Card::Type::Input ? std::optional(card->members.back()) : std::nullopt;
}

void CardList::resizeEvent(QResizeEvent* event) {
    QListWidget::resizeEvent(event);
    // A scroll bar that comes with an unfolded group narrows the list, and must not move it.
    if (event->size().height() != event->oldSize().height() || !folding_) scrollTo(currentIndex());
}

void CardList::keyPressEvent(QKeyEvent* event) {
    const Card* card = cardIn(currentRow());
    if (!card || !card->group || (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right))
        return QListWidget::keyPressEvent(event);
    document_.setFolded(std::string(*card->group), event->key() == Qt::Key_Left);
}

bool CardList::foldAt(QPoint point) {
    const QModelIndex index = indexAt(point);
    const Card* card = cardIn(index.row());
    folding_ = card && CardDelegate::foldingArea(*card, visualRect(index)).contains(point);
    if (folding_) document_.setFolded(std::string(*card->group), card->type == Card::Type::GroupHeading);
    return folding_;
}

void CardList::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || !foldAt(event->pos())) QListWidget::mousePressEvent(event);
}

void CardList::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || foldAt(event->pos())) return;
    const int row = indexAt(event->pos()).row();
    const Card* card = cardIn(row);
    if (!card || row != currentRow()) return QListWidget::mousePressEvent(event);
    folding_ = card->isGroup();
    folding_ ? document_.setFolded(std::string(*card->group), false) : emit renameRequested();
}

void CardList::mouseMoveEvent(QMouseEvent* event) {
    const Card* moving = cardIn(currentRow());
    if (!event->buttons().testFlag(Qt::LeftButton) || !moving) return QListWidget::mouseMoveEvent(event);
    if (folding_ || moving->isGroup()) return;
    // A card stays under its own heading.
    const auto passes = [&](int row, int direction) {
        return cardIn(row) && cardIn(row)->type != Card::Type::Heading &&
               direction * (event->pos().y() - visualItemRect(item(row)).center().y()) > 0;
    };
    dragged_ = 0;
    while (passes(currentRow() + dragged_ + 1, 1)) ++dragged_;
    while (dragged_ <= 0 && passes(currentRow() + dragged_ - 1, -1)) --dragged_;
    viewport()->update();
}

void CardList::mouseReleaseEvent(QMouseEvent* event) {
    if (std::exchange(folding_, false)) return;
    QListWidget::mouseReleaseEvent(event);
    if (dragged_ != 0) dropAfter(std::exchange(dragged_, 0));
    viewport()->update();
}

void CardList::dropAfter(int passed) {
    const int direction = passed > 0 ? 1 : -1;
    const int last = currentRow() + passed;
    if (!cardIn(currentRow()) || !cardIn(last)) return;
    int places = 0;
    for (int row = last; row != currentRow(); row -= direction) {
        if (cards_[row].isSelectable()) places += direction * static_cast<int>(cards_[row].members.size());
    }
    // A step joins only a group whose steps it is dropped among, and stays in its own if it is dropped at the
    // end.
    const auto groupOfStepIn = [&](int row) {
        return cardIn(row) && cards_[row].type == Card::Type::Step ? cards_[row].group : std::nullopt;
    };
    const int below = passed > 0 ? last + 1 : last;
    const std::optional<std::string> own = cards_[currentRow()].group;
    const auto group = groupOfStepIn(below)              ? groupOfStepIn(below)
                       : groupOfStepIn(below - 1) == own ? own
                                                         : std::nullopt;
    document_.moveSelected(places, group.value_or(""));
}

void CardList::paintEvent(QPaintEvent* event) {
    QListWidget::paintEvent(event);
    wantVisibleThumbnails();
    if (dragged_ == 0) return;
    const QRect last = visualItemRect(item(currentRow() + dragged_));
    QPainter(viewport())
        .fillRect(last.left() + 10, (dragged_ > 0 ? last.bottom() : last.top()) - 1, last.width() - 20, 3,
                  theme::now().accent);
}

void CardList::wantVisibleThumbnails() {
    Words names;
    for (int row = 0; row < std::ssize(cards_); ++row) {
        if (cards_[row].isSelectable() && visualItemRect(item(row)).intersects(viewport()->rect()))
            names.push_back(cards_[row].members.back());
    }
    thumbnails_.want(std::move(names));
}

void CardList::refresh() {
    const Runner& runner = document_.runner();
    const bool slow = runner.isBusy() && !busyDelay_.isActive();
    cards_ = cardsOf(document_, thumbnails_, slow ? std::optional(runner.activeName()) : std::nullopt);

    // Items are reused, so that the scroll position and a click in progress survive.
    const QSignalBlocker quiet(this);
    while (count() > std::ssize(cards_)) delete takeItem(count() - 1);
    QListWidgetItem* selected = nullptr;
    for (int row = 0; row < std::ssize(cards_); ++row) {
        const Card& card = cards_[row];
        const bool heading = card.type == Card::Type::Heading;
        QListWidgetItem* entry = row < count() ? item(row) : new QListWidgetItem(this);
        entry->setFlags(card.isSelectable() ? Qt::ItemIsEnabled | Qt::ItemIsSelectable : Qt::NoItemFlags);
        entry->setText(heading ? QString() : card.name);
        entry->setData(Qt::AccessibleTextRole, card.description());
        entry->setToolTip(heading ? QString() : plainTip((card.description() + '\n' + card.aside).trimmed()));
        entry->setData(Qt::UserRole, QVariant::fromValue(card));
        if (card.isSelectable() && std::ranges::count(card.members, document_.selected()) > 0)
            selected = entry;
    }
    if (selected && !selected->isSelected()) {
        // A click on an arrow moves the selected card to another row, but the list stays under the mouse.
        setAutoScroll(!folding_);
        setCurrentItem(selected);
        setAutoScroll(true);
    }
    scheduleDelayedItemsLayout();
}

} // namespace loupe
