#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QToolBar>

#include "ui/document/recent_files.h"
#include "ui/menus/menu_builder.h"
#include "ui/panels/backend_picker.h"
#include "ui/panels/command_palette.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

void addFileMenu(MenuBuilder& builder, QMenu& menu) {
    MainWindow* window = &builder.window;
    FileCommands* files = &window->files();
    builder.addForContents(menu, "new", "&New", QKeySequence::New, [=] { files->startNew(); });
    builder.add(menu, "open", "&Open…", QKeySequence::Open, [=] { files->browse(); });
    QMenu* recent = menu.addMenu("Open &recent");
    QObject::connect(&menu, &QMenu::aboutToShow, recent, [=] {
        recent->clear();
        for (const QString& path : recentFiles()) {
            recent->addAction(plainLabel(path), window, [=] { window->importer().open(QStringList{path}); });
        }
        recent->setEnabled(!recent->isEmpty());
    });
    menu.addSeparator();
    builder.addForContents(menu, "nextImage", "Next image in the folder", Qt::Key_PageDown,
                           [=] { window->importer().turnPage(1); });
    builder.addForContents(menu, "previousImage", "Previous image in the folder", Qt::Key_PageUp,
                           [=] { window->importer().turnPage(-1); });
    menu.addSeparator();
    builder.addForContents(menu, "save", "&Save", QKeySequence::Save, [=] { files->save(); });
    builder.addForContents(menu, "saveAs", "Save &as…", Qt::CTRL | Qt::SHIFT | Qt::Key_S,
                           [=] { files->saveAs(); });
    addExportMenu(builder, *menu.addMenu("&Export"));
    menu.addSeparator();
    builder.add(menu, "quit", "&Quit", Qt::CTRL | Qt::Key_Q, [=] { window->close(); });
}

void addEditMenu(MenuBuilder& builder, QMenu& menu) {
    QAction* undo = builder.document.history().createUndoAction(&menu);
    QAction* redo = builder.document.history().createRedoAction(&menu);
    undo->setShortcuts(QKeySequence::Undo);
    redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    for (const auto& [action, name] : {std::pair{undo, "undo"}, {redo, "redo"}}) {
        action->setObjectName(name);
        action->setIcon(QIcon(QString(":/icons/%1.svg").arg(name)));
        action->setIconVisibleInMenu(false);
        // Its text names files and steps.
        QObject::connect(action, &QAction::changed, action,
                         [each = action] { each->setToolTip(plainTip(each->iconText())); });
        menu.addAction(action);
    }
    menu.addSeparator();
    builder.add(menu, "paste", "&Paste an image, a table or files", QKeySequence::Paste,
                [window = &builder.window] {
                    if (const QMimeData* mime = QApplication::clipboard()->mimeData())
                        window->importer().open(*mime);
                });
}

void addHelpMenu(MenuBuilder& builder, QMenu& menu) {
    MainWindow* window = &builder.window;
    builder.add(menu, "palette", "Find a &command…", Qt::CTRL | Qt::SHIFT | Qt::Key_P,
                [=] { showCommandPalette(*window); });
    builder.add(menu, "keys", "&Keys", Qt::Key_Question, [=] { showKeys(*window); });
    builder.add(menu, "about", "&About TensorLoupe", {}, [=] {
        QMessageBox::about(
            window, "About TensorLoupe",
            "TensorLoupe " + QApplication::applicationVersion() +
                ", a debugger for vision ops.\n\nIn a picture, the wheel zooms, a drag pans and a click "
                "picks a pixel or a box. The menus list the keys.");
    });
}

void addToolBar(MainWindow& window) {
    QToolBar* bar = window.addToolBar("Tools");
    bar->setMovable(false);
    bar->setIconSize({16, 16});
    const auto addButton = [&](const char* command, const QString& text, const QString& name,
                               const char* role = "") {
        auto* action = window.findChild<QAction*>(command);
        QPushButton* button = makeButton(text, name, role);
        if (action->menu()) {
            button->setMenu(action->menu());
        } else {
            QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
        }
        button->setEnabled(action->isEnabled());
        QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
        bar->addWidget(button);
    };
    addButton("open", "Open…", "openButton");
    addButton("add", "+ Add step", "addStep");
    for (const char* command : {"undo", "redo"}) {
        auto* action = window.findChild<QAction*>(command);
        bar->addAction(action);
        bar->widgetForAction(action)->setProperty("role", "quiet");
    }
    bar->addWidget(new BackendPicker(window.document().runner()));
    addButton("compare", "Compare with…", "compareButton", "menu");
    addButton("export", "Export ▾", "exportButton", "primary");
}

} // namespace

QAction* MenuBuilder::add(QMenu& menu, const QString& name, const QString& text, const QKeySequence& key,
                          std::function<void()> run) {
    QAction* action = menu.addAction(text, key, &window, std::move(run));
    action->setObjectName(name);
    return action;
}

QAction* MenuBuilder::addForContents(QMenu& menu, const QString& name, const QString& text,
                                     const QKeySequence& key, std::function<void()> run) {
    return needsContents(add(menu, name, text, key, std::move(run)));
}

QAction* MenuBuilder::needsContents(QAction* action) {
    const auto enable = [action, &contents = document] { action->setEnabled(!contents.isEmpty()); };
    QObject::connect(&document, &Document::experimentChanged, action, enable);
    enable();
    return action;
}

void addMenusAndToolBar(MainWindow& window) {
    MenuBuilder builder(window);
    QMenuBar& bar = *window.menuBar();
    addFileMenu(builder, *bar.addMenu("&File"));
    addEditMenu(builder, *bar.addMenu("&Edit"));
    addStepMenu(builder, *bar.addMenu("&Step"));
    addViewMenu(builder, *bar.addMenu("&View"));
    addCompareMenu(builder, *bar.addMenu("&Compare"));
    addHelpMenu(builder, *bar.addMenu("&Help"));
    addToolBar(window);
}

} // namespace loupe
