#include "engine/export/bundle.h"
#include "engine/export/script.h"
#include "ui/export/export_dialog.h"
#include "ui/menus/menu_builder.h"
#include "ui/text.h"
#include "ui/views/viewer.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

using Writer =
    std::function<Words(const Experiment&, const RunSettings&, const fs::path&, const ExportControl&)>;

/// For an export that needs no choice but its file's name.
void askAndWrite(MainWindow& window, const QString& title, const std::string& detail, const QString& suffix,
                 const Writer& write) {
    window.files().askWhereToSave(
        window, title, detail, suffix, [&window, title, write](const fs::path& path) {
            (new ExportDialog(window, title))
                ->startWriting(path, std::bind_front(write, window.document().experiment(),
                                                     window.document().runner().settings(), path));
        });
}

void copyFigure(MainWindow& window) {
    const Runner& runner = window.document().runner();
    const Experiment& experiment = window.document().experiment();
    const auto stage = [experiment, point = window.viewer().viewpoint(), settings = runner.settings(),
                        files = runner.files()](const ExportControl& control) {
        Executor executor(files);
        return std::vector{stagePanel(executor, settings, experiment, point, control.stop)};
    };
    (new ExportDialog(window, "Copy the figure"))->startCopying(stage, {.title = experiment.title});
}

void saveScript(MainWindow& window) {
    const Step& step = *window.document().selectedStep();
    askAndWrite(window, "Export a script", step.name,
                qt(scriptExtension(window.document().experiment(), step).substr(1)),
                [name = step.name](const Experiment& experiment, const RunSettings& settings,
                                   const fs::path& path, const ExportControl& control) {
                    return exportScript(experiment, settings, name, path, control).remarks();
                });
}

} // namespace

void addExportMenu(MenuBuilder& builder, QMenu& menu) {
    MainWindow* window = &builder.window;
    builder.needsContents(menu.menuAction())->setObjectName("export");
    builder.addForContents(menu, "exportFigure", "&Figure…", Qt::CTRL | Qt::Key_E,
                           [=] { openFigureDialog(*window); });
    builder.addForContents(menu, "copyFigure", "&Copy the figure", Qt::CTRL | Qt::SHIFT | Qt::Key_C,
                           [=] { copyFigure(*window); });
    builder.addForContents(menu, "exportReport", "&Report, title and notes…",
                           Qt::CTRL | Qt::SHIFT | Qt::Key_E, [=] { openReportDialog(*window); });
    menu.addSeparator();
    builder.addForContents(menu, "exportData", "&Data…", {}, [=] { openDataDialog(*window); });
    builder.addForContents(menu, "exportBundle", "&Bundle for another machine…", {},
                           [=] { askAndWrite(*window, "Export a bundle", {}, "loupe.zip", exportBundle); });
    QAction* script =
        builder.add(menu, "exportScript", "&Script for this step…", {}, [=] { saveScript(*window); });
    script->setEnabled(false);
    QObject::connect(&builder.document, &Document::viewChanged, script,
                     [=] { script->setEnabled(window->document().selectedStep()); });
    menu.addSeparator();
    builder.addForContents(menu, "exportBatch", "Run over a f&older…", {}, [=] { openBatchDialog(*window); });
}

} // namespace loupe
