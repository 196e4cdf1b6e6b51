#include "ui/menus.h"

#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QToolBar>

#include "engine/graph/recipes.h"
#include "ui/document/recent_files.h"
#include "ui/main_window.h"
#include "ui/panels/backend_picker.h"
#include "ui/panels/card_list.h"
#include "ui/panels/command_palette.h"
#include "ui/text.h"
#include "ui/views/canvas.h"
#include "ui/views/viewer.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

class Menus {
public:
    explicit Menus(MainWindow& window)
        : window_(window), document_(window.document()), files_(window.files()) {}

    void build() {
        QMenuBar& bar = *window_.menuBar();
        addFileMenu(*bar.addMenu("&File"));
        addEditMenu(*bar.addMenu("&Edit"));
        addStepMenu(*bar.addMenu("&Step"));
        addViewMenu(*bar.addMenu("&View"));
        addHelpMenu(*bar.addMenu("&Help"));
        addToolBar();

        const auto enable = [&document = document_, actions = needContents_] {
            for (QAction* action : actions) action->setEnabled(!document.isEmpty());
        };
        QObject::connect(&document_, &Document::experimentChanged, &window_, enable);
        enable();
    }

private:
    QAction* add(QMenu& menu, const char* name, const QString& text, const QKeySequence& key,
                 std::function<void()> run) {
        QAction* action = menu.addAction(text, key, &window_, std::move(run));
        action->setObjectName(name);
        return action;
    }

    void addFileMenu(QMenu& menu) {
        MainWindow* window = &window_;
        FileCommands* files = &files_;
        needContents_ << add(menu, "new", "&New", QKeySequence::New, [=] { files->startNew(); });
        open_ = add(menu, "open", "&Open…", QKeySequence::Open, [=] { files->browse(); });
        QMenu* recent = menu.addMenu("Open &recent");
        QObject::connect(&menu, &QMenu::aboutToShow, recent, [=] {
            recent->clear();
            for (const QString& path : recentFiles()) {
                recent->addAction(QString(path).replace('&', "&&"), window,
                                  [=] { window->importer().open(QStringList{path}); });
            }
            recent->setEnabled(!recent->isEmpty());
        });
        menu.addSeparator();
        needContents_ << add(menu, "nextImage", "Next image in the folder", Qt::Key_PageDown,
                             [=] { window->importer().turnPage(1); })
                      << add(menu, "previousImage", "Previous image in the folder", Qt::Key_PageUp,
                             [=] { window->importer().turnPage(-1); });
        menu.addSeparator();
        needContents_ << add(menu, "save", "&Save", QKeySequence::Save, [=] {
            files->save();
        }) << add(menu, "saveAs", "Save &as…", Qt::CTRL | Qt::SHIFT | Qt::Key_S, [=] { files->saveAs(); });
        export_ = add(menu, "export", "&Export PNG…", Qt::CTRL | Qt::Key_E,
                      [=] { files->exportPng(window->viewer().canvas(), window->presenter().pick()); });
        needContents_ << export_;
        menu.addSeparator();
        add(menu, "quit", "&Quit", Qt::CTRL | Qt::Key_Q, [=] { window->close(); });
    }

    void addEditMenu(QMenu& menu) {
        undo_ = document_.history().createUndoAction(&menu);
        redo_ = document_.history().createRedoAction(&menu);
        undo_->setShortcuts(QKeySequence::Undo);
        redo_->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
        for (const auto& [action, name] : {std::pair{undo_, "undo"}, {redo_, "redo"}}) {
            action->setObjectName(name);
            action->setIcon(QIcon(QString(":/icons/%1.svg").arg(name)));
            action->setIconVisibleInMenu(false);
            menu.addAction(action);
        }
        menu.addSeparator();
        add(menu, "paste", "&Paste an image, a table or files", QKeySequence::Paste, [window = &window_] {
            if (const QMimeData* mime = QApplication::clipboard()->mimeData()) window->importer().open(*mime);
        });
    }

    void addStepMenu(QMenu& menu) {
        ops_ = menu.addMenu("&Add");
        ops_->setToolTipsVisible(true);
        std::map<std::string, QMenu*> groups;
        for (const Op& op : allOps()) {
            QMenu*& group = groups[op.group];
            if (!group) {
                // The first group is the main one, and the rest fold away.
                if (groups.size() == 2) addRecipes();
                group = groups.size() == 1 ? ops_ : ops_->addMenu(qt(op.group).replace('&', "&&"));
                group->setToolTipsVisible(true);
            }
            add(*group, ("add." + op.name).c_str(), qt(op.title), {}, [window = &window_, &op] {
                window->addStep(op.name);
            })->setToolTip(plainTip(qt(op.summary)));
        }
        QAction* remove = add(menu, "remove", "&Remove", QKeySequence::Delete,
                              [window = &window_] { window->removeSelected(); });
        needContents_ << ops_->menuAction() << remove;
        auto* cards = window_.findChild<QListWidget*>("cards");
        cards->addActions({ops_->menuAction(), remove});
        cards->setContextMenuPolicy(Qt::ActionsContextMenu);
    }

    void addRecipes() {
        ops_->addSeparator();
        for (const Recipe& recipe : allRecipes()) {
            add(*ops_, ("add." + recipe.name).c_str(), qt(recipe.title), {}, [window = &window_, &recipe] {
                window->applyRecipe(recipe.name);
            })->setToolTip(plainTip(qt(recipe.summary)));
        }
        ops_->addSeparator();
    }

    std::function<void()> changingView(std::function<void(ViewRequest&)> change) {
        return [&document = document_, change = std::move(change)] {
            ViewRequest view = document.view();
            change(view);
            document.setView(view);
        };
    }

    void addColourCommands(QMenu& menu) {
        Viewer* viewer = &window_.viewer();
        QMenu* maps = menu.addMenu("&Colour map");
        needContents_ << maps->menuAction();
        const std::pair<const char*, std::optional<ColourMap>> choices[]{{"Automatic", std::nullopt},
                                                                         {"Grey", ColourMap::Grey},
                                                                         {"Viridis", ColourMap::Sequential},
                                                                         {"Diverging", ColourMap::Diverging}};
        for (const auto& [title, map] : choices) {
            add(*maps, "colourMap", title, {},
                changingView([map = map](ViewRequest& view) { view.colourMap = map; }));
        }
        needContents_ << add(menu, "normalise", "&Normalise the range", Qt::Key_N,
                             [=] { viewer->normaliseRanges(); });
        needContents_ << add(menu, "resetRange", "&Reset the range", Qt::Key_R,
                             changingView([](ViewRequest& view) { view.ranges.clear(); }));
        needContents_ << add(menu, "nextChannel", "Next channel", Qt::Key_BracketRight,
                             [=] { viewer->stepChannel(1); });
        needContents_ << add(menu, "previousChannel", "Previous channel", Qt::Key_BracketLeft,
                             [=] { viewer->stepChannel(-1); });
    }

    void addViewMenu(QMenu& menu) {
        const std::array views{"Before | After", "Output", "Why", "Gradient"};
        for (int i = 0; i < std::ssize(views); ++i) {
            needContents_ << add(menu, "view", views[i], Qt::Key_1 + i, changingView([i](ViewRequest& view) {
                                     view.kind = static_cast<ViewKind>(i);
                                 }));
        }
        menu.addSeparator();
        Canvas* canvas = &window_.viewer().canvas();
        needContents_ << add(menu, "zoomToFit", "&Fit", Qt::Key_F, [=] { canvas->fit(); })
                      << add(menu, "zoomToActual", "100%", Qt::CTRL | Qt::Key_0,
                             [=] { canvas->showActualSize(); })
                      << add(menu, "zoomIn", "Zoom &in", Qt::Key_Plus, [=] { canvas->zoomBy(2); })
                      << add(menu, "zoomOut", "Zoom &out", Qt::Key_Minus, [=] { canvas->zoomBy(0.5); });
        menu.addSeparator();
        addColourCommands(menu);
    }

    void addHelpMenu(QMenu& menu) {
        MainWindow* main = &window_;
        add(menu, "palette", "Find a &command…", Qt::CTRL | Qt::SHIFT | Qt::Key_P,
            [=] { showCommandPalette(*main, false); });
        add(menu, "keys", "&Keys", Qt::Key_Question, [=] { showCommandPalette(*main, true); });
        add(menu, "about", "&About TensorLoupe", {}, [window = &window_] {
            QMessageBox::about(
                window, "About TensorLoupe",
                "TensorLoupe " + QApplication::applicationVersion() +
                    ", a debugger for vision ops.\n\nIn a picture, the wheel zooms, a drag pans and a click "
                    "picks a pixel or a box. The menus list the keys.");
        });
    }

    /// A button that stands for an action.
    static QPushButton* buttonFor(QAction* action, const QString& text, const QString& name,
                                  const char* role = "") {
        QPushButton* button = makeButton(text, name, role);
        if (action->menu()) {
            button->setMenu(action->menu());
        } else {
            QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
        }
        QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
        return button;
    }

    void addToolBar() {
        QToolBar* bar = window_.addToolBar("Tools");
        bar->setMovable(false);
        bar->setIconSize({16, 16});
        bar->addWidget(buttonFor(open_, "Open…", "openButton"));
        bar->addWidget(buttonFor(ops_->menuAction(), "+ Add step", "addStep"));
        for (QAction* action : {undo_, redo_}) {
            bar->addAction(action);
            bar->widgetForAction(action)->setProperty("role", "quiet");
        }
        bar->addWidget(new BackendPicker(document_.runner()));
        bar->addWidget(buttonFor(export_, "Export PNG…", "exportButton", "primary"));
    }

    MainWindow& window_;
    Document& document_;
    FileCommands& files_;
    QList<QAction*> needContents_;
    QAction* open_ = nullptr;
    QAction* export_ = nullptr;
    QAction* undo_ = nullptr;
    QAction* redo_ = nullptr;
    QMenu* ops_ = nullptr;
};

} // namespace

void addMenusAndToolBar(MainWindow& window) {
    Menus(window).build();
}

} // namespace loupe
