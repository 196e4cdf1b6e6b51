#include "ui/launch.h"

#include <QApplication>
#include <QScreen>
#include <QSettings>

#include "engine/edit/edits.h"
#include "engine/graph/baselines.h"
#include "engine/graph/steps.h"
#include "engine/ui_thread.h"
#include "ui/common/appearance.h"
#include "ui/common/text.h"
#include "ui/document/inbox.h"
#include "ui/export/evaluation_report.h"
#include "ui/export/figure.h"
#include "ui/export/report.h"
#include "ui/main_window.h"
#include "ui/scene/difference.h"

namespace loupe {
namespace {

/// Qt keeps these, and must see none of the user's arguments, which are not meant for it.
struct NoArguments {
    char name[12] = "tensorloupe";
    char* values[2]{name, nullptr};
    int count = 1;
};

/// Qt looks for a Wayland socket whatever the platform, and complains where there is no desktop session.
void dropRuntimeFolderWarnings() {
    static const QtMessageHandler usual =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& message) {
            if (!message.startsWith("QStandardPaths:")) usual(type, context, message);
        });
}

/// Qt aborts if it cannot reach the display, after several lines about its plugins.
void endWithoutDisplay(QtMsgType type, const QMessageLogContext&, const QString&) {
    if (type != QtFatalMsg) return;
    const QByteArray display =
        qgetenv(qEnvironmentVariableIsEmpty("DISPLAY") ? "WAYLAND_DISPLAY" : "DISPLAY");
    fmt::print(stderr, "tensorloupe: cannot open the display \"{}\"; the verbs that --help lists need none\n",
               display.constData());
    std::_Exit(2);
}

/// Fonts need an application, but not a display.
class Headless {
public:
    Headless() {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        dropRuntimeFolderWarnings();
        application_.emplace(arguments_.count, arguments_.values);
    }

private:
    NoArguments arguments_;
    std::optional<QGuiApplication> application_;
};

void readNumber(const char* flag, const std::string& text, Range range, double& number) {
    if (text.empty()) return;
    number = qt(text).toDouble();
    if (!(number >= range.lowest && number <= range.highest))
        fail("{} must be a number from {} to {}, got \"{}\"", flag, range.lowest, range.highest, text);
}

/// Returns where the samples were installed, or else their folder in the checkout above the build folder.
std::filesystem::path sampleFolder() {
    const std::filesystem::path programs = QApplication::applicationDirPath().toStdString();
    const std::filesystem::path installed = (programs / LOUPE_SAMPLES_FROM_PROGRAM).lexically_normal();
    std::error_code unreadable;
    return std::filesystem::is_directory(installed, unreadable) ? installed
                                                                : programs.parent_path() / "datasets";
}

} // namespace

int showWindow(const Words& files, const RunSettings& settings, bool backendChosen) {
    // Without a display, Qt would abort.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            qEnvironmentVariableIsEmpty)) {
        fail("there is no display for the window; the verbs that --help lists need none");
    }
    NoArguments arguments;
    const QtMessageHandler usual = qInstallMessageHandler(endWithoutDisplay);
    QApplication application(arguments.count, arguments.values);
    qInstallMessageHandler(usual);
    QApplication::setOrganizationName("tensorloupe");
    QApplication::setDesktopFileName("tensorloupe");
    QApplication::setApplicationVersion(LOUPE_VERSION);
    markUiThread();
    applyTheme();

    if (runtimeLibrary().empty())
        setRuntimeLibrary(QSettings().value("runtimeLibrary").toString().toStdString());
    MainWindow window({settings, backendChosen}, sampleFolder());
    const QSize titleBar(0, 40);
    window.resize(window.size().boundedTo(window.screen()->availableSize() - titleBar));
    window.restoreLayout();
    QStringList paths;
    for (const std::string& file : files) paths << qt(file);
    if (!paths.isEmpty()) window.importer().open(paths);
    window.show();
    Inbox inbox(window.document(), paths.isEmpty());
    window.recovery().lookForOrphan();
    const int status = QApplication::exec();
    window.saveLayout();
    return status;
}

ViewState withPickAt(ViewState view, const Experiment& experiment, const Shape& at) {
    if (at.empty()) return view;
    const Step* step = experiment.findStep(view.subject.name);
    if (at.size() == 1 && (hasRole(step, OpRole::KeepsBoxes) || hasRole(step, OpRole::ListsBoxes))) {
        view.pickedBox = at[0];
    } else if (at.size() == 2 && !hasRole(step, OpRole::KeepsBoxes)) {
        view.pickedPixel = {static_cast<int>(at[1]), static_cast<int>(at[0])};
    } else {
        fail("--at takes the number of a step's box, or a row and a column of a picture");
    }
    return view;
}

void exportFigure(const Experiment& experiment, const RunSettings& settings, const FigureRequest& request,
                  const std::filesystem::path& path) {
    Figure figure =
        request.name.empty() ? Figure{.title = experiment.title} : figureNamed(experiment, request.name);
    if (!request.title.empty()) figure.title = request.title;
    if (!request.theme.empty()) figure.dark = request.theme == "dark";
    readNumber("--width-mm", request.millimetres, Figure::widths, figure.millimetres);
    readNumber("--font-pt", request.points, Figure::fontSizes, figure.points);
    readNumber("--scale", request.scale, Figure::scales, figure.scale);

    const Headless fonts;
    const Executor executor;
    std::vector<Panel> panels;
    if (request.name.empty()) {
        const auto named = std::ranges::find(viewNames(), request.view);
        if (named == viewNames().end()) throw Error(unknownWord("view", request.view, viewNames()));
        ViewState view{request.subject, static_cast<ViewKind>(named - viewNames().begin())};
        if ((view.kind == ViewKind::Difference) == request.with.empty())
            fail("--view difference and --with go together");
        Experiment shown = experiment;
        if (!request.with.empty()) view.difference.with = parseComparedWith(request.with);
        if (const Input* baseline =
                request.with == "baseline" ? baselineOf(experiment, view.subject) : nullptr) {
            view.difference.with = WithInput{baseline->name};
        } else if (view.difference.with &&
                   !std::holds_alternative<WithAllFrameworks>(*view.difference.with)) {
            if (const CompareTarget target = CompareTarget::parse(request.with);
                target.kind == CompareTarget::Kind::File)
                view.difference.with = WithInput{addInput(shown, "theirs", target.file)};
        }
        panels = {buildPanel(executor, settings, shown, withPickAt(view, shown, request.at), {})};
        if (!request.at.empty() && !panels[0].why)
            fail("--at: {} has no such box or pixel", view.subject.text());
    } else {
        panels = buildPinPanels(executor, settings, experiment, figure, {});
    }
    saveFigure(path, std::move(panels), figure, {request.width, request.height}, {});
}

Words exportReport(const Experiment& experiment, const RunSettings& settings, const Words& arguments,
                   const std::filesystem::path& path) {
    const Headless fonts;
    return report::save(path, {Executor(), experiment, settings, arguments}, {});
}

void exportEvaluation(const evaluation::Evaluation& evaluation, const std::filesystem::path& folder) {
    const Headless fonts;
    report::saveEvaluation(folder, evaluation, {});
}

} // namespace loupe
