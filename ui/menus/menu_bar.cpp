#include "ui/menus/menu_bar.h"

#include <QApplication>
#include <QClipboard>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>
#include <QToolBar>

#include "ui/common/prompts.h"
#include "ui/common/recent_files.h"
#include "ui/common/text.h"
#include "ui/files/file_commands.h"
#include "ui/menus/backend_picker.h"
#include "ui/menus/command_palette.h"
#include "ui/views/viewer.h"

namespace loupe {
namespace {

/// The tool bar repeats these entries of the menus.
struct ToolBarActions {
    QAction* open;
    QAction* addStep;
    std::array<QAction*, 2> undoAndRedo;
    QAction* compare;
    QAction* exports;
};

/// Returns the Export submenu, which is still empty.
QMenu& fillFileMenu(const MenuBuilder& builder, QMenu& menu, FileCommands& files, Importer& importer) {
    builder.addWhileOpen(menu, {"new", "&New", QKeySequence::New}, [&files] { files.startNew(); });
    menu.addAction(&files.openAction());
    QMenu* recent = menu.addMenu("Open &recent");
    QObject::connect(&menu, &QMenu::aboutToShow, recent, [recent, &importer] {
        recent->clear();
        for (const QString& path : recentFiles())
            recent->addAction(plainLabel(path), &importer,
                              [path, &importer] { importer.open(QStringList{path}); });
        recent->setEnabled(!recent->isEmpty());
    });
    menu.addSeparator();
    builder.addWhileOpen(menu, {"nextImage", "Next image in the folder", Qt::Key_PageDown},
                         [&importer] { importer.stepThroughFolder(1); });
    builder.addWhileOpen(menu, {"previousImage", "Previous image in the folder", Qt::Key_PageUp},
                         [&importer] { importer.stepThroughFolder(-1); });
    menu.addSeparator();
    builder.addWhileOpen(menu, {"save", "&Save", QKeySequence::Save}, [&files] { files.save(); });
    builder.addWhileOpen(menu, {"saveAs", "Save &as…", Qt::CTRL | Qt::SHIFT | Qt::Key_S},
                         [&files] { files.saveAs(); });
    QMenu& exports = builder.addMenuWhileOpen(menu, "&Export");
    menu.addSeparator();
    builder.add(menu, {"quit", "&Quit", Qt::CTRL | Qt::Key_Q},
                [&window = builder.window] { window.close(); });
    return exports;
}

void askForRuntime(QWidget& window, Document& document) {
    askForLine(&window, "Use my own ONNX Runtime",
               "The whole path of a libonnxruntime.so, or nothing for the installed one.",
               qt(runtimeLibrary().string()), [&document](const QString& path) -> Refusal {
                   if (!path.isEmpty() && !path.startsWith('/')) return "the path must start with /";
                   QSettings().setValue("runtimeLibrary", path);
                   setRuntimeLibrary(path.toStdString());
                   document.runner().runAgain();
                   return {};
               });
}

/// Returns Undo and Redo.
std::array<QAction*, 2> fillEditMenu(const MenuBuilder& builder, QMenu& menu, Importer& importer) {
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
    builder.add(menu, {"paste", "&Paste an image, a table or files", QKeySequence::Paste}, [&importer] {
        if (const QMimeData* mime = QApplication::clipboard()->mimeData()) importer.paste(*mime);
    });
    menu.addSeparator();
    builder.add(menu, {"runtimeLibrary", "Use my own ONNX &Runtime…"},
                [builder] { askForRuntime(builder.window, builder.document); });
    return {undo, redo};
}

void fillHelpMenu(const MenuBuilder& builder, QMenu& menu, QMainWindow& window) {
    builder.add(menu, {"palette", "Find a &command…", Qt::CTRL | Qt::SHIFT | Qt::Key_P},
                [&window] { showCommandPalette(window); });
    builder.add(menu, {"keys", "&Keys", Qt::Key_Question}, [&window] { showKeys(window); });
    builder.add(menu, {"about", "&About TensorLoupe"}, [&window] {
        QMessageBox::about(
            &window, "About TensorLoupe",
            "TensorLoupe " + QApplication::applicationVersion() +
                ", a debugger for vision ops.\n\nIn a picture, the wheel zooms, a drag pans and a click "
                "picks a pixel or a box. The menus list the keys.");
    });
}

void addToolBar(QMainWindow& window, const ToolBarActions& actions, QWidget& pager, Runner& runner) {
    QToolBar* bar = window.addToolBar("Tools");
    bar->setMovable(false);
    bar->setIconSize({16, 16});
    bar->addWidget(makeButton(*actions.open, "openButton", "Open…"));
    bar->addWidget(makeButton(*actions.addStep, "addStep", "+ Add step"));
    for (QAction* action : actions.undoAndRedo) {
        bar->addAction(action);
        bar->widgetForAction(action)->setProperty("role", "quiet");
    }
    bar->addWidget(&pager);
    bar->addWidget(new BackendPicker(runner));
    bar->addWidget(makeButton(*actions.compare, "compareButton", "Compare with…", "menu"));
    bar->addWidget(makeButton(*actions.exports, "exportButton", "Export ▾", "primary"));
}

} // namespace

void addMenusAndToolBar(QMainWindow& window, const MenuTargets& targets) {
    const MenuBuilder builder{window, targets.document};
    QMenuBar& bar = *window.menuBar();
    QMenu& exports = fillFileMenu(builder, *bar.addMenu("&File"), targets.files, targets.importer);
    fillExportMenu(builder, exports, targets.files, targets.viewer, targets.scorer);
    const auto undoAndRedo = fillEditMenu(builder, *bar.addMenu("&Edit"), targets.importer);
    QMenu& ops = fillStepMenu(builder, *bar.addMenu("&Step"), targets.cards, targets.viewer);
    fillViewMenu(builder, *bar.addMenu("&View"), targets.viewer, targets.explainer);
    QMenu& compare = *bar.addMenu("&Compare");
    enableWhileOpen(compare.menuAction(), targets.document);
    fillCompareMenu(builder, compare, targets.importer, targets.shrink);
    targets.viewer.setCompareMenu(compare);
    fillHelpMenu(builder, *bar.addMenu("&Help"), window);
    addToolBar(window,
               {&targets.files.openAction(), ops.menuAction(), undoAndRedo, compare.menuAction(),
                exports.menuAction()},
               targets.pager, targets.document.runner());
}

} // namespace loupe
