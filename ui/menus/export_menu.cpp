#include "engine/evaluation/output_folder.h"
#include "engine/export/bundle.h"
#include "engine/export/file_names.h"
#include "engine/export/script.h"
#include "ui/common/prompts.h"
#include "ui/common/text.h"
#include "ui/document/dataset_scorer.h"
#include "ui/export/evaluation_report.h"
#include "ui/export/export_dialog.h"
#include "ui/menus/menu_builder.h"
#include "ui/views/viewer.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

using Writer = std::function<Words(const Executor&, const Experiment&, const RunSettings&, const fs::path&,
                                   const JobControl&)>;

/// Runs an export that needs no choice but its file's name.
void askAndWrite(const ExportContext& context, const QString& title, const std::string& detail,
                 const QString& suffix, const Writer& write) {
    context.files.askWhereToSave(
        context.window, title, detail, suffix, [context, title, write](const fs::path& path) {
            (new ExportDialog(context, title))
                ->startWriting(
                    path, std::bind_front(write, context.document.executor(), context.document.experiment(),
                                          context.document.runner().settings(), path));
        });
}

void copyFigure(const ExportContext& context, const ViewState& view) {
    const Runner& runner = context.document.runner();
    const Experiment& experiment = context.document.experiment();
    const auto buildPanels = [experiment, view, settings = runner.settings(),
                              executor = context.document.executor()](const JobControl& control) {
        return std::vector{buildPanel(executor, settings, experiment, view, control.stop)};
    };
    (new ExportDialog(context, "Copy the figure"))->startCopying(buildPanels, {.title = experiment.title});
}

void saveScript(const ExportContext& context) {
    const Step& step = *context.document.selectedStep();
    askAndWrite(
        context, "Export a script", step.name,
        qt(scriptExtension(context.document.experiment(), step).substr(1)),
        [name = step.name](const Executor& executor, const Experiment& experiment,
                           const RunSettings& settings, const fs::path& path, const JobControl& control) {
            return exportScript(executor, experiment, settings, name, path, control).remarks();
        });
}

/// The files go in a new folder, since their names are fixed and common.
void saveEvaluation(const ExportContext& context,
                    const std::shared_ptr<const evaluation::Evaluation>& evaluation) {
    askForPaths(
        &context.window, "Where to make a folder for the evidence", {}, QFileDialog::Directory,
        [=](const QStringList& paths) {
            auto* dialog = new ExportDialog(context, "Export the evaluation");
            dialog->start("Writing the evidence…", [=, parent = fs::path(paths.front().toStdString())](
                                                       const JobControl& control) {
                const fs::path folder = evaluation::makeNewFolder(
                    parent, safeFileName(fs::path(evaluation->subject).stem().string()) + "-evaluation");
                try {
                    report::saveEvaluation(folder, *evaluation, control);
                } catch (...) {
                    std::error_code notEmpty;
                    fs::remove(folder, notEmpty);
                    throw;
                }
                return [dialog, folder] { dialog->finish("Exported " + fileNameOf(folder)); };
            });
        });
}

} // namespace

void fillExportMenu(const MenuBuilder& builder, QMenu& menu, FileCommands& files, Viewer& viewer,
                    DatasetScorer& scorer) {
    const ExportContext context{builder.window, builder.document, files};
    QAction* evidence = builder.add(menu, {"exportEvaluation", "Dataset report, &misses and COCO results…"},
                                    [context, &scorer] { saveEvaluation(context, scorer.evaluation()); });
    enableWhen(evidence, scorer, &DatasetScorer::stateChanged, [&scorer] {
        return scorer.evaluation() &&
               (scorer.isCurrent() || (scorer.isCancelled() && !scorer.evaluation()->isComplete()));
    });
    builder.addWhileOpen(menu, {"exportFigure", "&Figure…", Qt::CTRL | Qt::Key_E},
                         [context, &viewer] { openFigureDialog(context, viewer.viewState()); });
    builder.addWhileOpen(menu, {"copyFigure", "&Copy the figure", Qt::CTRL | Qt::SHIFT | Qt::Key_C},
                         [context, &viewer] { copyFigure(context, viewer.viewState()); });
    builder.addWhileOpen(menu,
                         {"exportReport", "&Report, title and notes…", Qt::CTRL | Qt::SHIFT | Qt::Key_E},
                         [context] { openReportDialog(context); });
    menu.addSeparator();
    builder.addWhileOpen(menu, {"exportData", "&Data…"}, [context] { openDataDialog(context); });
    builder.addWhileOpen(menu, {"exportBundle", "&Bundle for another machine…"}, [context] {
        askAndWrite(context, "Export a bundle", {}, "loupe.zip", exportBundle);
    });
    builder.addForStep(menu, {"exportScript", "&Script for this step…"}, [context] { saveScript(context); });
    menu.addSeparator();
    builder.addWhileOpen(menu, {"exportBatch", "Run over a f&older…"},
                         [context] { openBatchDialog(context); });
}

} // namespace loupe
