#include <fmt/format.h>

#include <algorithm>

#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/quoting.h"
#include "engine/export/bundle.h"
#include "engine/export/data.h"
#include "engine/export/script.h"
#include "engine/io/json.h"
#include "engine/io/text/cells.h"
#include "ui/launch.h"

namespace loupe {
namespace {

struct Arguments {
    std::string subject;
    std::string file;
    std::string kind;
    std::string size;
    FigureRequest figure;
    /// These arguments named and changed the experiment.
    Words origin;
};

std::pair<int, std::optional<int>> sizeIn(const std::string& text, int smallest, int largest) {
    const auto extentIn = [&](std::string_view digits) {
        const std::optional<std::int64_t> extent = integerIn(digits);
        if (!extent || *extent < smallest || *extent > largest) {
            fail("--size must be WIDTH or WIDTHxHEIGHT, each from {} to {}, got \"{}\"", smallest, largest,
                 text);
        }
        return static_cast<int>(*extent);
    };
    const std::size_t cross = text.find('x');
    return {extentIn(text.substr(0, cross)),
            cross == std::string::npos ? std::nullopt : std::optional(extentIn(text.substr(cross + 1)))};
}

Reference subjectOf(const Experiment& experiment, const Arguments& arguments) {
    const Words names = experiment.names();
    if (names.empty()) fail("the experiment is empty");
    const Reference subject = Reference::parse(arguments.subject.empty() ? names.back() : arguments.subject);
    validate(experiment, subject);
    return subject;
}

void savePicture(const RunRequest& run, const Arguments& arguments) {
    FigureRequest figure = arguments.figure;
    if (figure.name.empty()) {
        figure.subject = subjectOf(run.experiment, arguments);
        if (figure.view.empty()) figure.view = figure.with.empty() ? viewNames().front() : "difference";
    } else if (!arguments.subject.empty() || !(figure.view + figure.with).empty() ||
               !arguments.kind.empty()) {
        fail("--figure has its own views, so it takes no REF, --view, --with or --as");
    }
    if (!arguments.size.empty()) {
        const auto [width, height] = sizeIn(arguments.size, 200, 16384);
        figure.width = width;
        figure.height = height.value_or(0);
    }
    exportFigure(run.experiment, run.settings, figure, arguments.file);
}

Words saveReport(const RunRequest& run, const Arguments& arguments) {
    const FigureRequest& figure = arguments.figure;
    if (!(figure.millimetres + figure.points + figure.scale + figure.theme).empty())
        fail("--width-mm, --font-pt, --scale and --theme are for a figure; name its step, or a --figure");
    if (!arguments.subject.empty()) subjectOf(run.experiment, arguments);
    Experiment experiment = run.experiment;
    if (!figure.at.empty())
        experiment.view = withPickAt({subjectOf(experiment, arguments)}, experiment, figure.at);
    if (!figure.title.empty()) experiment.title = figure.title;
    return exportReport(experiment, run.settings, arguments.origin, arguments.file);
}

void saveValues(const RunRequest& run, const Arguments& arguments) {
    DataRequest data{subjectOf(run.experiment, arguments), arguments.file, arguments.kind};
    if (!arguments.size.empty()) {
        const auto [width, height] = sizeIn(arguments.size, 1, 1 << 20);
        data.imageSize = {static_cast<double>(width), static_cast<double>(height.value_or(width))};
    }
    exportData(Executor(), run.experiment, run.settings, data);
}

/// Gives what the user should know about the file.
Words save(const RunRequest& run, const Arguments& arguments) {
    const std::string extension = extensionOf(arguments.file);
    const auto holdsIt = [&](const std::string& kind) {
        return std::ranges::count(extensionsFor(kind), extension) > 0;
    };
    const bool namesView =
        !(arguments.subject + arguments.figure.view + arguments.figure.with + arguments.size).empty();
    const bool isFigure = extension == ".png" || extension == ".svg" || (extension == ".pdf" && namesView);
    if (!arguments.figure.name.empty() || (arguments.kind.empty() && isFigure)) {
        savePicture(run, arguments);
    } else if (arguments.kind.empty() &&
               (extension == ".html" || extension == ".pdf" || extension == ".md")) {
        return saveReport(run, arguments);
    } else if (!arguments.kind.empty() || std::ranges::any_of(dataKinds(), holdsIt)) {
        saveValues(run, arguments);
    } else if (extension == ".zip") {
        if (!arguments.subject.empty()) subjectOf(run.experiment, arguments);
        return exportBundle(Executor(), run.experiment, run.settings, arguments.file);
    } else if (extension == ".py" || extension == ".js") {
        const Reference subject = subjectOf(run.experiment, arguments);
        if (!subject.output.empty()) fail("a script repeats a whole step, so name {} alone", subject.name);
        return exportScript(Executor(), run.experiment, run.settings, subject.name, arguments.file).remarks();
    } else {
        fail(
            "{}: the name must end in .png, .svg, .pdf, .html, .md, .npy, .csv, .json, .tif, .txt, .py, .js "
            "or .zip",
            arguments.file);
    }
    return {};
}

} // namespace

ExitStatus exportVerb(Command& command) {
    const RunOptions options(command);
    Arguments arguments;
    command.positional("REF", arguments.subject, "The input, step or output. Default: the last step.", false);
    command.option("-o,--output", "FILE", arguments.file,
                   "A figure (.png .svg, or .pdf with a REF), a report (.html .pdf .md), data (.npy .csv "
                   ".json .tif .txt), a script (.py .js) or a bundle (.zip).",
                   true);
    command.choice("--as", arguments.kind, dataKinds(),
                   "What a data file holds. tensor makes a .png of the values.");
    command.choice("--view", arguments.figure.view, viewNames(), "Which picture. Default: before-after.");
    command.option(
        "--size", "WIDTH[xHEIGHT]", arguments.size,
        "Of the picture; default 1600, and the height that it needs. For coco and yolo, of the image.");
    FigureRequest& figure = arguments.figure;
    command.option("--with", "WHAT", figure.with, "For the difference view, as in compare.");
    std::string at;
    command.option("--at", "I[,J]", at,
                   "Pick this box, or row and column, and add its Why to a figure or report.");
    command.option("--figure", "NAME", figure.name, "A figure saved in the experiment, or a pinned view.");
    command.option("--title", "TEXT", figure.title, "Of a figure or a report. Default: the experiment's.");
    command.option("--width-mm", "MM", figure.millimetres, "A figure's width in print. Default 170.");
    command.option("--font-pt", "POINTS", figure.points, "The size of its text at that width. Default 8.");
    command.option("--scale", "N", figure.scale, "Multiplies a PNG's pixels. Default 1.");
    command.choice("--theme", figure.theme, {"light", "dark"}, "A figure's background. Default: light.");
    command.parse();
    figure.at = parseIndex(at);
    arguments.origin = options.arguments();

    const RunRequest request = options.request();
    if (const auto compared = CompareTarget::fileIn(figure.with))
        options.guard().add({{*compared, "the file of --with"}});
    options.guard().allowFeedingBack(arguments.file);
    WriteGuard::check(arguments.file);
    const Words notes = save(request, arguments);
    for (const std::string& note : notes) printMessage(note);
    if (options.json) {
        printOut("{{\"file\": {}{}}}\n", jsonString(arguments.file),
                 notes.empty() ? "" : ", \"notes\": " + textsJson(notes));
    }
    return Fine;
}

} // namespace loupe
