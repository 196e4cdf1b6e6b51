#include "ui/menus/command_palette.h"

#include <QBoxLayout>
#include <QDialog>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenuBar>
#include <QPointer>
#include <QTreeWidget>

#include "ui/common/theme.h"

namespace loupe {
namespace {

class Palette : public QDialog {
public:
    Palette(QMainWindow& window, bool keysOnly)
        : QDialog(&window), search_(new QLineEdit), list_(new QTreeWidget) {
        setWindowTitle(keysOnly ? "Keys" : "Commands");
        setAttribute(Qt::WA_DeleteOnClose);
        resize(520, 480);
        search_->setObjectName("commandSearch");
        search_->setAccessibleName("Search the commands");
        search_->setPlaceholderText("Type to find a command");
        list_->setObjectName("commands");
        list_->setAccessibleName("Commands");
        list_->setColumnCount(2);
        list_->setHeaderHidden(true);
        list_->setRootIsDecorated(false);
        list_->setFocusPolicy(Qt::NoFocus);
        list_->setFrameShape(QFrame::NoFrame);
        list_->header()->setStretchLastSection(false);
        list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        list_->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
        addCommands(window.menuBar()->actions(), {}, keysOnly);

        auto* column = new QVBoxLayout(this);
        column->addWidget(search_);
        column->addWidget(list_);
        connect(search_, &QLineEdit::textChanged, this, &Palette::filter);
        connect(search_, &QLineEdit::returnPressed, this, &Palette::runCurrent);
        connect(list_, &QTreeWidget::itemClicked, this, &Palette::runCurrent);
        filter({});
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() != Qt::Key_Up && event->key() != Qt::Key_Down) return QDialog::keyPressEvent(event);
        QTreeWidgetItem* current = list_->currentItem();
        QTreeWidgetItem* next = !current                     ? nullptr
                                : event->key() == Qt::Key_Up ? list_->itemAbove(current)
                                                             : list_->itemBelow(current);
        if (next) list_->setCurrentItem(next);
    }

private:
    void addCommands(const QList<QAction*>& actions, const QString& path, bool keysOnly) {
        for (QAction* action : actions) {
            const QString title = path + action->iconText();
            if (action->isSeparator() || (!action->isEnabled() && !keysOnly)) continue;
            if (action->menu()) {
                addCommands(action->menu()->actions(), title + " › ", keysOnly);
            } else if (!keysOnly || !action->shortcut().isEmpty()) {
                auto* item = new QTreeWidgetItem(
                    list_, {title, action->shortcut().toString(QKeySequence::NativeText)});
                item->setForeground(1, theme::now().muted);
                item->setSizeHint(0, {0, 26});
                actions_ << action;
            }
        }
    }

    void filter(const QString& text) {
        const QStringList words = text.split(' ', Qt::SkipEmptyParts);
        list_->setCurrentItem(nullptr);
        for (int row = list_->topLevelItemCount(); row-- > 0;) {
            QTreeWidgetItem* item = list_->topLevelItem(row);
            item->setHidden(!std::ranges::all_of(words, [&](const QString& word) {
                return item->text(0).contains(word, Qt::CaseInsensitive);
            }));
            if (!item->isHidden()) list_->setCurrentItem(item);
        }
    }

    void runCurrent() {
        const QPointer<QAction> action = actions_.value(list_->indexOfTopLevelItem(list_->currentItem()));
        if (!action) return;
        accept();
        action->trigger();
    }

    QLineEdit* search_;
    QTreeWidget* list_;
    QList<QPointer<QAction>> actions_;
};

} // namespace

void showCommandPalette(QMainWindow& window) {
    (new Palette(window, /*keysOnly=*/false))->open();
}

void showKeys(QMainWindow& window) {
    (new Palette(window, /*keysOnly=*/true))->open();
}

} // namespace loupe
