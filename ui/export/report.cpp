#include "ui/export/report.h"

#include <fmt/format.h>

#include <QDate>
#include <QRegularExpression>

#include "engine/analysis/compare/expectations.h"
#include "engine/analysis/findings/findings.h"
#include "engine/io/json.h"
#include "engine/op_api/op.h"
#include "ui/document/explainer.h"
#include "ui/export/figure.h"
#include "ui/export/report_facts.h"
#include "ui/render/diagrams.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe::report {
namespace {

constexpr std::size_t mostLinksShown = 8;

Drawing drawnForPage(Panel panel, double tallest, const std::stop_token& stop) {
    // A few values need little room.
    if (std::ranges::all_of(panel.scene.panes,
                            [](const Pane& pane) { return !pane.boxes && pane.extent().height() < 2; }))
        tallest = 56;
    return drawFigure({std::move(panel)}, {}, {.width = width, .tallestPicture = tallest}, stop);
}

/// The picked box and the one it competes with, with nothing else in the way.
Panel closeUp(const Panel& whole, const SuppressionFacts& facts) {
    Pane pane = *whole.scene.subject();
    pane.wipe.reset();
    pane.highlights.clear();
    const BoxLayer& layer = *pane.boxes;
    QRectF focus = layer.rects[whole.point.pick.box];
    if (layer.has(facts.other)) focus |= layer.rects[facts.other];
    const double side = std::max({focus.width() / 1.5, focus.height(), layer.extent.width() / 50}) * 1.5;
    const QRectF part(focus.center() - layer.extent.topLeft() - QPointF(side * 0.75, side / 2),
                      QSizeF(side * 1.5, side));
    pane.boxStyle = BoxStyle::PickedOnly;
    pane.title = QString("box %1").arg(whole.point.pick.box);
    pane.subtitle = facts.fate == BoxFate::Kept ? "in white"
                    : facts.fate == BoxFate::Suppressed
                        ? QString("dashed, and box %1 in white").arg(facts.other)
                        : "dashed";
    Panel panel{{whole.scene.name, {pane}}, whole.point};
    panel.point.crop =
        QTransform::fromScale(1 / layer.extent.width(), 1 / layer.extent.height()).mapRect(part);
    return panel;
}

class Author {
public:
    Author(const Request& request, const std::stop_token& stop)
        : request_(request), experiment_(request.experiment), stop_(stop) {}

    Contents write() {
        RunRequest run = requestFor(experiment_, {});
        run.settings = request_.settings;
        std::ranges::copy(expectedReferences(experiment_), std::back_inserter(run.wanted));
        // A driver may put off compiling a kernel until its first use, which would be timed as the step.
        if (run.settings.backend == "opencl") {
            executor_.run(run, stop_);
            executor_.forgetResults();
        }
        snapshot_ =
            std::make_shared<Snapshot>(Snapshot{experiment_, executor_.run(run, stop_), {}, run.settings});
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
        addFindings();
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

    void addPins() {
        if (!experiment_.annotations.contains(pinsKey)) return;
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
            try {
                addPin(pin);
            } catch (const Error& error) {
                addProblem(pin.name, error.what());
            }
        }
    }

    void addPin(const Pin& pin) {
        const Viewpoint point = Viewpoint::fromJson(pin.view);
        Panel panel = stagePanel(executor_, request_.settings, pin.experiment, point, stop_);
        // As text, which a reader can copy.
        const QString caption = std::exchange(panel.scene.caption, {});
        if (const Step* step = pin.experiment.findStep(panel.scene.name))
            add(parametersOf(pin.experiment, *step));
        add(Illustration{[panel, stop = stop_] { return drawnForPage(panel, 330, stop); }});
        if (!caption.isEmpty()) add(Paragraph{caption});
        if (point.pick.box < 0 && !point.pick.pixel) return;

        RunRequest run = requestFor(pin.experiment, point.view);
        run.settings = request_.settings;
        const auto element =
            elementPicked(panel.scene, point.pick, point.view, pin.experiment, executor_.run(run, stop_));
        if (!element) return;
        const Explanation why = explain(executor_, run.experiment, request_.settings, *element, stop_);
        const auto* suppression = std::get_if<SuppressionFacts>(&why.facts);
        const bool named = std::ranges::count(pin.experiment.names(), element->tensor.name) > 0;
        add(Heading{4,
                    suppression
                        ? QString("Why box %1 is %2").arg(point.pick.box).arg(qt(fateName(suppression->fate)))
                        : "Why " + (named ? qt(element->text()) : panel.scene.subject()->title) + " is " +
                              qt(why.value)});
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
                     qt(link.element.text() + (link.role == "fed by" ? " with " : " = ") + link.value)});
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
        const Tensor* tensor = result().find({step.name});
        if (!tensor)
            return add(
                Alert{qt(step.name), "failed", capitalised(qt(result().reports.at(step.name).error)), true});
        if (tensor->size() > 1 || step.op == "nms" || step.op == "where") {
            add(Illustration{[snapshot = snapshot_, builder = builder_, name = step.name, stop = stop_] {
                return drawnForPage({builder->build(*snapshot, {{name}}, stop)}, 280, stop);
            }});
        }
        add(statisticsFor(step, *tensor, stop_));
    }

    const Request& request_;
    const Experiment& experiment_;
    const std::stop_token& stop_;
    Executor executor_;
    std::shared_ptr<const Snapshot> snapshot_;
    std::shared_ptr<SceneBuilder> builder_ = std::make_shared<SceneBuilder>();
    std::vector<std::filesystem::path> files_;
    Contents contents_;
};

} // namespace

QString notesOf(const Experiment& experiment) {
    const auto note = experiment.annotations.find("note");
    if (note == experiment.annotations.end()) return {};
    return qt(note->second.starts_with('"') ? settingText(parseSetting(note->second)) : note->second);
}

Contents contentsOf(const Request& request, const std::stop_token& stop) {
    return Author(request, stop).write();
}

} // namespace loupe::report
