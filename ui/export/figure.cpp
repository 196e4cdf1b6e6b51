#include "ui/export/figure.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include "engine/export/data.h"
#include "engine/op_api/op.h"
#include "ui/render/scene_builder.h"
#include "ui/text.h"

namespace loupe {
namespace {

constexpr const char* figuresKey = "figures";

QJsonObject savedIn(const Experiment& experiment) {
    const auto found = experiment.annotations.find(figuresKey);
    if (found == experiment.annotations.end()) return {};
    const QJsonDocument saved = QJsonDocument::fromJson(QByteArray::fromStdString(found->second));
    if (!saved.isObject()) fail("\"{}\" must be an object, with each figure under its name", figuresKey);
    return saved.object();
}

double numberOf(const QJsonValue& object, const char* key, double byDefault, Range range) {
    const QJsonValue value = object[key];
    if (value.isUndefined()) return byDefault;
    if (!value.isDouble() || value.toDouble() < range.lowest || value.toDouble() > range.highest)
        fail("\"{}\" must be a number from {} to {}", key, range.lowest, range.highest);
    return value.toDouble();
}

Figure figureIn(const QJsonValue& saved, const std::string& name) {
    static const Words keys{"title", "pins",     "columns", "shared_scale", "main_pane_only",
                            "inset", "width_mm", "font_pt", "scale",        "theme"};
    for (const QString& key : saved.toObject().keys()) {
        if (std::ranges::count(keys, key.toStdString()) == 0 && likelyMeant(key.toStdString(), keys))
            throw Error(unknownWord("key", key.toStdString(), keys));
    }
    Figure figure{name, saved["title"].toString().toStdString()};
    for (const QJsonValueRef pin : saved["pins"].toArray())
        figure.pins.push_back(pin.toString().toStdString());
    if (figure.pins.empty()) fail("\"pins\" must list the names of pinned views");
    figure.columns = static_cast<int>(numberOf(saved, "columns", 0, {0, 12}));
    figure.sharedScale = saved["shared_scale"].toBool();
    figure.mainPaneOnly = saved["main_pane_only"].toBool();
    if (const QJsonValue inset = saved["inset"]; inset.isObject()) {
        figure.inset = {{numberOf(inset, "x", 0.5, {0, 1}), numberOf(inset, "y", 0.5, {0, 1})},
                        numberOf(inset, "zoom", Inset{}.zoom, Figure::zooms)};
    }
    figure.millimetres = numberOf(saved, "width_mm", figure.millimetres, Figure::widths);
    figure.points = numberOf(saved, "font_pt", figure.points, Figure::fontSizes);
    figure.scale = numberOf(saved, "scale", figure.scale, Figure::scales);
    figure.dark = saved["theme"] == "dark";
    return figure;
}

Figure savedFigure(const QJsonObject& saved, const std::string& name) {
    return within(fmt::format("figure \"{}\"", name), [&] { return figureIn(saved[qt(name)], name); });
}

/// So that text is never under 12 pixels, nor a low picture all text.
FigureRoom roomFor(const Figure& figure, QSize size) {
    constexpr double leastHeight = 300;
    if (size.width() <= 0) return {};
    double scale = size.width() / figure.units();
    if (size.height() > 0) scale = std::min(scale, size.height() / leastHeight);
    scale = std::max(scale, 1.0);
    return {size.width() / scale, size.height() > 0 ? std::optional(size.height() / scale) : std::nullopt};
}

} // namespace

std::vector<Figure> figuresOf(const Experiment& experiment) {
    std::vector<Figure> figures;
    const QJsonObject saved = savedIn(experiment);
    for (const QString& name : saved.keys()) figures.push_back(savedFigure(saved, name.toStdString()));
    return figures;
}

std::string unusedFigureName(const Experiment& experiment) {
    const QJsonObject saved = savedIn(experiment);
    for (int number = 1;; ++number) {
        if (std::string name = fmt::format("figure{}", number); !saved.contains(qt(name))) return name;
    }
}

void keepFigure(Experiment& experiment, const Figure& figure) {
    QJsonArray pins;
    for (const std::string& pin : figure.pins) pins << qt(pin);
    QJsonObject object{{"title", qt(figure.title)},
                       {"pins", pins},
                       {"columns", figure.columns},
                       {"shared_scale", figure.sharedScale},
                       {"main_pane_only", figure.mainPaneOnly},
                       {"width_mm", figure.millimetres},
                       {"font_pt", figure.points},
                       {"scale", figure.scale},
                       {"theme", figure.dark ? "dark" : "light"}};
    if (const auto& inset = figure.inset)
        object["inset"] =
            QJsonObject{{"x", inset->centre.x()}, {"y", inset->centre.y()}, {"zoom", inset->zoom}};
    QJsonObject saved = savedIn(experiment);
    saved[qt(figure.name)] = object;
    experiment.annotations[figuresKey] = QJsonDocument(saved).toJson(QJsonDocument::Compact).toStdString();
}

Figure figureNamed(const Experiment& experiment, const std::string& name) {
    const QJsonObject saved = savedIn(experiment);
    if (saved.contains(qt(name))) return savedFigure(saved, name);
    Words names = namesOf(pinsOf(experiment));
    if (std::ranges::count(names, name) > 0) return {name, experiment.title, {name}};
    for (const QString& other : saved.keys()) names.insert(names.begin(), other.toStdString());
    if (names.empty())
        fail("there is no figure \"{}\": this experiment has no figures and no pinned views", name);
    throw Error(unknownWord("figure", name, names));
}

Panel stagePanel(Executor& executor, const RunSettings& settings, const Experiment& experiment,
                 const Viewpoint& point, const std::stop_token& stop) {
    validate(experiment, point.view.subject);
    ViewRequest view = point.view;
    view.seeding = false;
    Panel panel{stage(executor, settings, experiment, view, stop), point};
    const Pane* subject = panel.scene.subject();
    if (!subject) fail("{}: there is nothing to show", view.subject.text());
    const bool isNotice = view.kind == ViewKind::Difference
                              ? panel.scene.caption.isEmpty()
                              : view.kind == ViewKind::Gradient && !subject->isDrawn();
    if (subject->failed || subject->lacksBoxes || isNotice)
        fail("{}: {}", view.subject.text(), subject->message.toStdString());
    return panel;
}

std::vector<Panel> stagePins(Executor& executor, const RunSettings& settings, const Experiment& experiment,
                             const Figure& figure, const ExportControl& control) {
    if (figure.pins.empty()) fail("choose at least one pinned view");
    const std::vector<Pin> pins = pinsOf(experiment);
    std::vector<Panel> panels;
    for (const std::string& name : figure.pins) {
        reportProgress(control, std::ssize(panels), std::ssize(figure.pins));
        const auto pin = std::ranges::find(pins, name, &Pin::name);
        if (pin == pins.end()) fail("the figure shows the view \"{}\", which is no longer pinned", name);
        panels.push_back(within(name, [&] {
            return stagePanel(executor, settings, pin->experiment, Viewpoint::fromJson(pin->view),
                              control.stop);
        }));
        panels.back().caption = qt(pin->caption);
    }
    return panels;
}

void saveFigure(const std::filesystem::path& path, std::vector<Panel> panels, const Figure& figure,
                QSize size, const std::stop_token& stop) {
    const std::string extension = extensionOf(path);
    if (extension != ".png" && extension != ".svg" && extension != ".pdf")
        fail("{}: a figure's name must end in .png, .svg or .pdf", path.string());
    const Drawing drawing = drawFigure(std::move(panels), figure, roomFor(figure, size), stop);
    if (extension == ".svg") return saveBytes(path, svgOf(drawing), stop);
    if (extension == ".pdf") return saveBytes(path, pdfOf(drawing), stop);
    const QImage image = imageOf(drawing, (size.width() > 0 ? size.width() : Figure::pixels) * figure.scale,
                                 qRound(size.height() * figure.scale));
    throwIfCancelled(stop);
    saveBytes(path, pngOf(image), stop);
}

} // namespace loupe
