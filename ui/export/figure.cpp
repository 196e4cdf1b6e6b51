#include "ui/export/figure.h"

#include "engine/export/data.h"
#include "engine/runtime/file_digests.h"
#include "ui/common/text.h"
#include "ui/document/explainer.h"
#include "ui/scene/gradient_steps.h"
#include "ui/scene/held_pick.h"
#include "ui/scene/op_panels.h"
#include "ui/scene/scene_builder.h"

namespace loupe {
namespace {

/// Chooses the room so that text is never under 12 pixels, nor a low picture all text.
FigureRoom roomFor(const Figure& figure, QSize size) {
    constexpr double leastHeight = 300;
    if (size.width() <= 0) return {};
    double scale = size.width() / figure.units();
    if (size.height() > 0) scale = std::min(scale, size.height() / leastHeight);
    scale = std::max(scale, 1.0);
    return {size.width() / scale, size.height() > 0 ? std::optional(size.height() / scale) : std::nullopt};
}

} // namespace

Panel buildPanel(const Executor& executor, const RunSettings& settings, const Experiment& experiment,
                 const ViewState& view, const std::stop_token& stop) {
    validate(experiment, view.subject);

    const Snapshot snapshot = snapshotFor(executor, settings, experiment, view, stop);
    Panel panel{SceneBuilder().build(snapshot, view, stop), view};
    const Pane* subject = panel.scene.subject();
    if (!subject) fail("{}: there is nothing to show", view.subject.text());
    const bool isNotice = view.kind == ViewKind::Difference
                              ? panel.scene.caption.isEmpty()
                              : view.kind == ViewKind::Gradient && !subject->isDrawn();
    if (subject->status != Pane::Status::Fine || isNotice)
        fail("{}: {}", view.subject.text(), subject->message.toStdString());
    const std::optional<Index> box = panel.view.pickedBox = fittedTo(panel.scene, pickOf(view)).box;
    if (box != view.pickedBox)
        panel.changes.push_back(fmt::format("Box {}, which was picked, is {}.", *view.pickedBox,
                                            box ? fmt::format("now box {}", *box) : "no longer in the data"));
    if (const auto element =
            elementPicked(panel.scene, pickOf(panel.view), view, experiment, snapshot.result)) {
        panel.why = explain(executor, experimentFor(experiment, view), settings, *element, stop);
        if (const auto areaOf = panelsOf(panel.why->op).answerArea) panel.answer = areaOf(*panel.why);
    }
    return panel;
}

QString Panel::whyHeading() const {
    const Element& element = why.value().element;
    // The Gradient view's own steps have names that the user has never seen.
    const QString name =
        !scene.boxes()   ? view.kind == ViewKind::Gradient ? scene.subject()->title : qt(element.text())
          : view.pickedBox ? QString("box %1").arg(*view.pickedBox)
                         : QString("the object at x %1, y %2").arg(element.at.at(1)).arg(element.at.at(0));
    return "Why " + name + " is " + qt(why->value);
}

Panel buildPanel(const Executor& executor, const RunSettings& settings, const Pin& pin,
                 const std::stop_token& stop) {
    Panel panel = buildPanel(executor, settings, pin.experiment, pin.view, stop);
    const RunResult inputs = executor.run({pin.experiment, settings, {}, AlsoReport::EveryInput}, stop);
    for (const auto& [name, digest] : digestsOfFiles(pin.experiment, inputs)) {
        if (pin.digests.contains(name) && pin.digests.at(name) != digest)
            panel.changes.insert(
                panel.changes.begin(),
                fmt::format("{} has changed since this view was pinned.",
                            pin.experiment.findInput(name)->source.file.filename().string()));
    }
    return panel;
}

std::vector<Panel> buildPinPanels(const Executor& executor, const RunSettings& settings,
                                  const Experiment& experiment, const Figure& figure,
                                  const JobControl& control) {
    if (figure.pins.empty()) fail("choose at least one pinned view");
    const std::vector<Pin> pins = pinsOf(experiment);
    std::vector<Panel> panels;
    for (const std::string& name : figure.pins) {
        reportProgress(control, std::ssize(panels), std::ssize(figure.pins));
        const auto pin = std::ranges::find(pins, name, &Pin::name);
        if (pin == pins.end()) fail("the figure shows the view \"{}\", which is no longer pinned", name);
        panels.push_back(within(name, [&] { return buildPanel(executor, settings, *pin, control.stop); }));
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
