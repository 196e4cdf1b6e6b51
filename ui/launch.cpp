#include "ui/launch.h"

#include <QApplication>
#include <QScreen>

#include "engine/runtime/ui_thread.h"
#include "ui/export/png.h"
#include "ui/main_window.h"
#include "ui/render/renderer.h"
#include "ui/text.h"
#include "ui/widgets.h"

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

/// Where they were installed, or else in the checkout above the build folder.
std::filesystem::path sampleFolder() {
    const std::filesystem::path programs = QApplication::applicationDirPath().toStdString();
    const std::filesystem::path installed = (programs / LOUPE_SAMPLES_FROM_PROGRAM).lexically_normal();
    std::error_code unreadable;
    return std::filesystem::is_directory(installed, unreadable) ? installed
                                                                : programs.parent_path() / "datasets";
}

} // namespace

int showWindow(const Words& files, const RunSettings& settings, bool backendChosen) {
    // Qt would abort.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            qEnvironmentVariableIsEmpty)) {
        fail("there is no display for the window; the verbs that --help lists need none");
    }
    NoArguments arguments;
    QApplication application(arguments.count, arguments.values);
    QApplication::setOrganizationName("tensorloupe");
    QApplication::setDesktopFileName("tensorloupe");
    QApplication::setApplicationVersion(LOUPE_VERSION);
    markUiThread();
    applyTheme();

    MainWindow window({settings, backendChosen}, sampleFolder());
    const QSize titleBar(0, 40);
    window.resize(window.size().boundedTo(window.screen()->availableSize() - titleBar));
    window.restoreLayout();
    QStringList paths;
    for (const std::string& file : files) paths << qt(file);
    if (!paths.isEmpty()) window.importer().open(paths);
    window.show();
    const int status = QApplication::exec();
    window.saveLayout();
    return status;
}

void exportPicture(const Experiment& experiment, const RunSettings& settings, const PictureRequest& request,
                   const std::filesystem::path& path) {
    const auto named = std::ranges::find(viewNames(), request.view);
    if (named == viewNames().end()) throw Error(unknownWord("view", request.view, viewNames()));
    validate(experiment, request.subject);
    const ViewRequest view{request.subject, static_cast<ViewKind>(named - viewNames().begin())};
    RunRequest run = requestFor(experiment, view);
    run.settings = settings;
    const Snapshot snapshot{experiment, Executor().run(run)};

    // Fonts need an application, but not a display.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    dropRuntimeFolderWarnings();
    NoArguments arguments;
    const QGuiApplication application(arguments.count, arguments.values);
    const Scene scene = SceneBuilder().build(snapshot, view);
    const Pane& subject = *scene.subject();
    if (subject.failed || (view.kind == ViewKind::Gradient && !subject.isDrawn())) {
        fail("{}: {}", request.subject.text(), subject.message.toStdString());
    }
    savePng(path, scene, {request.width, request.height.value_or(naturalHeight(scene, request.width))});
}

} // namespace loupe
