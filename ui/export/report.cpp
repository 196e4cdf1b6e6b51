#include "ui/export/report.h"

#include <fmt/format.h>

#include <QDate>
#include <QRegularExpression>

#include "engine/analysis/compare/expectations.h"
#include "engine/analysis/findings/findings.h"
#include "engine/graph/baselines.h"
#include "engine/graph/experiment_file.h"
#include "engine/graph/steps.h"
#include "engine/op_api/op.h"
#include "engine/ops/nms/facts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/export/figure.h"
#include "ui/export/report_facts.h"
#include "ui/layers/box_layer.h"
#include "ui/layers/mark_layers.h"
#include "ui/layers/wipe_layer.h"
#include "ui/scene/op_panels.h"
#include "ui/scene/scene_builder.h"

namespace loupe::report {
namespace {

using ops::nms::SuppressionFacts;

constexpr std::size_t mostLinksShown = 8;

Drawing drawnForPage(Panel panel, double tallest, const std::stop_token& stop) {
    // A few values need little room.
    if (std::ranges::all_of(panel.scene.panes,
                            [](const Pane& pane) { return !pane.boxes() && pane.extent().height() < 2; }))
        tallest = 56;
    return drawFigure({std::move(panel)}, {}, {.width = width, .tallestPicture = tallest}, stop);
}

/// Shows the picked box and the one it competes with, with nothing else in the way.
Panel closeUp(const Panel& whole, const SuppressionFacts& facts) {
    const Index box = whole.view.pickedBox.value();
    Pane pane = withBoxStyle(*whole.scene.subject(), BoxStyle::PickedOnly);
    pane.remove<WipeLayer>();
    pane.remove<HighlightLayer>();
    const PlacedBoxes& placed = *pane.boxes();
    QRectF focus = placed.rects[box];
    if (placed.has(facts.other)) focus |= placed.rects[*facts.other];
    const double side = std::max({focus.width() / 1.5, focus.height(), placed.extent.width() / 50}) * 1.5;
    const QRectF part(focus.center() - placed.extent.topLeft() - QPointF(side * 0.75, side / 2),
                      QSizeF(side * 1.5, side));
    pane.title = QString("box %1").arg(box);
    pane.subtitle = "close up";
    const QRectF crop =
        QTransform::fromScale(1 / placed.extent.width(), 1 / placed.extent.height()).mapRect(part);
    return {{whole.scene.name, {pane}}, withCanvasState(whole.view, crop, {}, {box})};
}

class ReportWriter {
public:
    ReportWriter(const Request& request, const std::stop_token& stop)
        : request_(request), experiment_(request.experiment), stop_(stop), executor_(request.executor) {}

    Contents write() {
        RunRequest run = requestForWindow(experiment_, {}, request_.settings);
        std::ranges::copy(expectedReferences(experiment_), std::back_inserter(run.wanted));
        // A driver may put off compiling a kernel until its first use, which would be timed as the step.
        if (run.settings.backend == "opencl") {
            executor_.run(run, stop_);
            executor_.forgetResults();
        }
        snapshot_ = std::make_shared<Snapshot>(
            Snapshot{experiment_, executor_.run(run, stop_), run.settings, executor_});
        for (const Input& input : experiment_.inputs) noteFile(input);

        contents_.title = experiment_.title.empty() ? "Untitled experiment" : qt(experiment_.title);
        add(Heading{1, contents_.title});
        add(Paragraph{
            qt(fmt::format("{} on {}, run on {} by TensorLoupe, ",
                           counted(std::ssize(experiment_.steps), "step"),
                           counted(std::ssize(experiment_.inputs), "input"), request_.settings.backend)) +
                QDate::currentDate().toString("d MMMM yyyy"),
            true});
        for (const QString& paragraph : legible(notesOf(experiment_)).split(QRegularExpression("\n\\s*\n"))) {
            if (!paragraph.trimmed().isEmpty()) add(Paragraph{paragraph.trimmed()});
        }
        addSelection();
        addFindings();
        addBaselines();
        addPins();
        addInputs(contents_, *snapshot_);
        if (!experiment_.steps.empty()) {
            add(Heading{2, "Steps"});
            for (const Step& step : experiment_.steps) addStep(step);
            addTimings(contents_, *snapshot_);
        }
        addProvenance(contents_, request_, files_, stop_);
        return std::move(contents_);
    }

private:
    const RunResult& result() const { return snapshot_->result; }
    void add(Part part) { contents_.add(std::move(part)); }

    void noteFile(const Input& input) {
        if (!input.source.literal && std::ranges::count(files_, input.source.file) == 0)
            files_.push_back(input.source.file);
    }

    void addProblem(const std::string& place, const std::string& why) {
        add(Alert{qt(place), "failed", capitalised(qt(why)), true});
        contents_.problems.push_back(fmt::format("{} failed, as the report says: {}", place, why));
    }

    void addFindings() {
        add(Heading{2, "Findings"});
        const std::size_t before = contents_.parts.size();
        for (const std::string& name : experiment_.names()) {
            if (const std::string& error = result().reports.at(name).error; !error.empty())
                addProblem(name, error);
        }
        Index held = 0;
        for (const Expectation& expectation : experiment_.expectations) {
            std::string why;
            try {
                why = checkExpectation(expectation, result());
            } catch (const Error& error) {
                why = error.what();
            }
            held += why.empty();
            if (!why.empty())
                add(Alert{qt(expectation.of.text()), "not as expected", capitalised(qt(why)), true});
        }
        for (const DetailedFinding& finding :
             findingsOf(executor_, experiment_, request_.settings, result(), stop_)) {
            add(Alert{qt(finding.step), qt(finding.code),
                      qt(finding.message + (finding.fix ? "\nTo try: " + finding.fix->label + '.' : ""))});
        }
        if (contents_.parts.size() == before)
            add(Paragraph{"Every step ran, and the checks found nothing to report."});
        if (!experiment_.expectations.empty())
            add(Paragraph{qt(fmt::format("Expected results that hold: {} of {}.", held,
                                         experiment_.expectations.size())),
                          true});
    }

    void addSelection() {
        const ViewState& view = experiment_.view;
        if (!view.pickedBox && !view.pickedPixel) return;
        const auto showsIt = [&](const Pin& pin) {
            return std::tie(pin.view.subject, pin.view.kind, pin.view.pickedBox, pin.view.pickedPixel) ==
                       std::tie(view.subject, view.kind, view.pickedBox, view.pickedPixel) &&
                   experimentText(pin.experiment, "/") ==
                       experimentText({{}, experiment_.inputs, experiment_.steps}, "/");
        };
        if (experiment_.pins && std::ranges::any_of(*experiment_.pins, showsIt)) return;
        add(Heading{2, "The selection"});
        addView({.name = "The selection", .view = view, .experiment = experiment_});
    }

    void addBaselines() {
        for (const std::string& name : experiment_.names()) {
            const Input* baseline = baselineOf(experiment_, {name});
            if (!baseline) continue;
            add(Heading{2, "Since the baseline", qt(name)});
            const ViewState view{
                .subject = {name}, .kind = ViewKind::Difference, .difference = {WithInput{baseline->name}}};
            addView({.name = baseline->name, .view = view, .experiment = experiment_});
        }
    }

    void addView(const Pin& pin) {
        try {
            addPin(pin);
        } catch (const Error& error) {
            addProblem(pin.name, error.what());
        }
    }

    void addPins() {
        if (!experiment_.unreadablePins && pinsOf(experiment_).empty()) return;
        add(Heading{2, "Pinned views"});
        std::vector<Pin> pins;
        try {
            pins = pinsOf(experiment_);
        } catch (const Error& error) {
            addProblem("Reading them", error.what());
        }
        for (const Pin& pin : pins) {
            add(Heading{3, qt(pin.caption.empty() ? pin.name : pin.caption),
                        pin.caption.empty() ? "" : qt(pin.name)});
            for (const Input& input : pin.experiment.inputs) noteFile(input);
            addView(pin);
        }
    }

    void addPin(const Pin& pin) {
        Panel panel = buildPanel(executor_, request_.settings, pin, stop_);
        if (const Words changes = std::exchange(panel.changes, {}); !changes.empty()) {
            add(Alert{qt(pin.name), "data changed", joined(changes)});
            contents_.problems.push_back(pin.name + ": " + joined(changes).toStdString());
        }
        // The caption and the Why go in as text, which a reader can copy.
        const QString heading = panel.why ? panel.whyHeading() : QString();
        const std::optional<Explanation> explained = std::exchange(panel.why, std::nullopt);
        const QString caption = std::exchange(panel.scene.caption, {});
        if (const Step* step = pin.experiment.findStep(panel.scene.name))
            add(parametersOf(pin.experiment, *step));
        add(Illustration{[panel, stop = stop_] { return drawnForPage(panel, 330, stop); }});
        if (!caption.isEmpty()) add(Paragraph{caption});
        if (!explained) return;
        const Explanation& why = *explained;
        const auto* suppression = why.factsAs<SuppressionFacts>();
        add(Heading{4, heading});
        add(Paragraph{joined(why.sentences)});
        if (suppression) {
            return add(Illustration{[near = closeUp(panel, *suppression), stop = stop_] {
                return drawnForPage(near, 170, stop);
            }});
        }
        addDiagram(why);
        Facts links;
        for (const Link& link : why.links) {
            if (links.entries.size() < mostLinksShown)
                links.entries.push_back(
                    {qt(link.role + ':'),
                     qt(link.element.text() + (link.verb == "sends" ? " with " : " = ") + link.value)});
        }
        if (why.links.size() > mostLinksShown)
            links.entries.push_back({"and", qt(fmt::format("{} more", why.links.size() - mostLinksShown))});
        if (!links.entries.empty()) add(links);
    }

    void addDiagram(const Explanation& why) {
        constexpr int across = 400;
        const QSizeF size(across, diagramHeight(why, across));
        const auto paint = [why, size](QPainter& painter) {
            // Its cells stand on white here, and not on a panel.
            theme::Colours colours = theme::light;
            colours.raised = colours.panel;
            const theme::Scope scope(colours);
            paintDiagram(painter, why, {{0, 0}, size});
        };
        const Drawing drawing{.size = size, .title = qt("Diagram of " + why.element.text()), .paint = paint};
        if (size.height() > 0) add(Illustration{[drawing] { return drawing; }});
    }

    void addStep(const Step& step) {
        add(Heading{3, qt(step.name), qt(opOf(step).title)});
        add(parametersOf(experiment_, step));
        // Each step is fetched by itself, here and again for its picture, so that they need not all fit in
        // memory.
        const RunResult own = executor_.run({experiment_, request_.settings, {{step.name, ""}}}, stop_);
        const Tensor* tensor = own.find({step.name});
        if (!tensor)
            return add(Alert{qt(step.name), "failed", capitalised(qt(own.missing.at({step.name}))), true});
        if (tensor->size() > 1 || givesIndices(step)) {
            add(Illustration{[snapshot = snapshot_, builder = builder_, name = step.name, stop = stop_] {
                const ViewState view{{name}};
                const Snapshot shown =
                    snapshotFor(snapshot->executor, snapshot->settings, snapshot->experiment, view, stop);
                return drawnForPage({builder->build(shown, view, stop)}, 280, stop);
            }});
        }
        add(statisticsFor(step, *tensor, stop_));
        if (keepsBoxes(step)) addRemovedObjects(contents_, *snapshot_, step.name, stop_);
        const std::string& inView = experiment_.view.subject.name;
        if (isFloat(tensor->dtype()) && tensor->size() > 1 && !hasRole(&step, OpRole::ListsBoxes) &&
            (inView.empty() ? &step == &experiment_.steps.back() : inView == step.name))
            addScorecard(contents_, executor_, *tensor, stop_);
    }

    const Request& request_;
    const Experiment& experiment_;
    const std::stop_token& stop_;
    const Executor& executor_;
    std::shared_ptr<const Snapshot> snapshot_;
    std::shared_ptr<SceneBuilder> builder_ = std::make_shared<SceneBuilder>();
    std::vector<std::filesystem::path> files_;
    Contents contents_;
};

} // namespace

QString notesOf(const Experiment& experiment) {
    const auto note = experiment.annotations.find("note");
    return qt(note == experiment.annotations.end() ? experiment.note : note->second);
}

Contents contentsOf(const Request& request, const std::stop_token& stop) {
    return ReportWriter(request, stop).write();
}

} // namespace loupe::report
