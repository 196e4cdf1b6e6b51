#include "ui/export/report.h"

#include <QCryptographicHash>
#include <QDateTime>
#include <QFile>
#include <QRegularExpression>
#include <QSysInfo>
#include <set>

#include "engine/analysis/expectations.h"
#include "engine/analysis/findings/findings.h"
#include "engine/io/literal.h"
#include "engine/io/read_file.h"
#include "engine/ops/op.h"
#include "engine/runtime/devices.h"
#include "ui/document/explainer.h"
#include "ui/export/figure.h"
#include "ui/render/diagrams.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe::report {
namespace {

using Style = Table::Style;
using Entries = decltype(Facts::entries);

constexpr Index mostValuesShown = 12;
constexpr std::size_t mostLinksShown = 8;

QString valuesText(const Tensor& tensor) {
    QStringList values;
    for (Index i = 0; i < tensor.size(); ++i) values << qt(elementText(tensor, i));
    return tensor.rank() == 0 ? values[0] : '[' + values.join(", ") + ']';
}

QString forShell(const std::string& word) {
    static const QRegularExpression plain(R"(\A[\w./=:,+@%-]+\z)");
    return plain.match(qt(word)).hasMatch() ? qt(word) : '\'' + qt(word).replace('\'', "'\\''") + '\'';
}

QString processorName() {
    QFile info("/proc/cpuinfo");
    const QString text = info.open(QFile::ReadOnly) ? info.read(4096) : QByteArray();
    const QString name = QRegularExpression(R"(model name\s*: (.+))").match(text).captured(1);
    return name.isEmpty() ? QSysInfo::currentCpuArchitecture() : name;
}

QStringList hashRow(const std::filesystem::path& path, const std::stop_token& stop) {
    try {
        const InputFile file(path);
        QCryptographicHash hash(QCryptographicHash::Sha256);
        QByteArray chunk;
        for (std::uint64_t done = 0; done < file.size(); done += chunk.size()) {
            throwIfCancelled(stop);
            chunk.resize(static_cast<qsizetype>(std::min<std::uint64_t>(file.size() - done, 4 << 20)));
            file.read(done, chunk.data(), chunk.size());
            hash.addData(chunk);
        }
        return {fileNameOf(path), qt(grouped(static_cast<Index>(file.size()))), hash.result().toHex()};
    } catch (const Error& error) {
        return {fileNameOf(path), "", error.what()};
    }
}

Entries parametersOf(const Experiment& experiment, const Step& step) {
    const Op& op = *findOp(step.op);
    Entries entries(1);
    Words wires;
    for (const Port& port : op.ports) {
        if (!step.inputs.contains(port.name)) continue;
        const Reference& source = step.inputs.at(port.name);
        wires.push_back(port.name + ": " + source.text());
        const Input* input = experiment.findInput(source.name);
        if (input && input->source.literal && input->source.literal->size() <= mostValuesShown)
            entries.push_back({qt(source.name + " ="), valuesText(*input->source.literal).left(400)});
    }
    entries[0] = {qt(step.name + " ="), qt(fmt::format("{}({})", step.op, fmt::join(wires, ", ")))};
    if (!step.like.empty()) entries.push_back({"Behaves like", qt(frameworkTitle(step.like))});
    Settings inForce = step.attrs;
    try {
        inForce = op.resolve(step.attrs, step.like).all();
    } catch (const Error&) {
        // The step has failed for the same reason, which the report gives.
    }
    for (const Attribute& attribute : op.attributes) {
        if (!inForce.contains(attribute.name)) continue;
        const Setting& value = inForce.at(attribute.name);
        if (!attribute.rare || value != attribute.byDefault)
            entries.push_back({qt(attribute.label), qt(settingText(value)).left(200)});
    }
    return entries;
}

Entries statisticsFor(const Step& step, const Tensor& tensor, const std::stop_token& stop) {
    Entries entries{{"Result", qt(specText(tensor.spec()))}};
    if (step.op == "nms" || step.op == "where")
        entries[0].second =
            qt(counted(tensor.shape()[0], "index", "indices") + ", as " + specText(tensor.spec()));
    if (tensor.size() == 0) return entries;
    if (tensor.size() <= mostValuesShown) return {entries[0], {"Values", valuesText(tensor).left(400)}};
    // Indices have no mean worth knowing.
    if (step.op == "nms" || step.op == "where" || tensor.dtype() == DType::String) return entries;
    const Statistics all = statisticsOf(tensor, stop);
    if (tensor.dtype() == DType::Bool) {
        const Index trues = std::llround(all.mean * static_cast<double>(all.finite));
        return {entries[0], {"True", qt(grouped(trues) + " of " + grouped(all.finite))}};
    }
    if (isComplex(tensor.dtype())) entries[0].second += ", real part";
    for (const auto& [name, value] : {std::pair{"Min", all.lowest},
                                      {"Mean", all.mean},
                                      {"Max", all.highest},
                                      {"Std dev", all.deviation}}) {
        if (all.finite > 0) entries.push_back({name, shortNumber(value)});
    }
    for (const auto& [name, count] :
         {std::pair{"NaN", all.nans}, {"+∞", all.positiveInfinities}, {"−∞", all.negativeInfinities}}) {
        if (count > 0) entries.push_back({name, qt(grouped(count))});
    }
    return entries;
}

Drawing drawnForPage(Panel panel, double tallest, const std::stop_token& stop) {
    // A few values need little room.
    if (std::ranges::all_of(panel.scene.panes,
                            [](const Pane& pane) { return !pane.boxes && pane.extent().height() < 4; }))
        tallest = 110;
    return drawFigure({std::move(panel)}, {}, {.width = width, .tallestPicture = tallest}, stop);
}

/// The picked box and its rival, with nothing else in the way.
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
        addInputs();
        if (!experiment_.steps.empty()) {
            add(Heading{2, "Steps"});
            for (const Step& step : experiment_.steps) addStep(step);
            addTimings();
        }
        addProvenance();
        return std::move(contents_);
    }

private:
    const RunResult& result() const { return snapshot_->result; }
    void add(Part part) { contents_.parts.push_back(std::move(part)); }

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
            add(Facts{parametersOf(pin.experiment, *step)});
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
        add(Paragraph{qt(fmt::format("{}", fmt::join(why.sentences, " ")))});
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

    void addInputs() {
        add(Heading{2, "Inputs"});
        Table table{{{"Name", Style::Text}, {"Holds", Style::Text}, {"From", Style::Text}}};
        for (const auto& [name, source] : experiment_.inputs) {
            const LoadedFile* file = result().fileOf(name);
            const Tensor* tensor = result().find({name});
            Words origin{source.literal ? "typed in" : source.file.filename().string()};
            if (file) origin.push_back(file->format);
            if (file) origin.insert(origin.end(), file->notes.begin(), file->notes.end());
            table.rows.push_back(
                {qt(name),
                 qt(file && file->kind == FileKind::Boxes ? counted(file->tensor.shape()[0], "box", "boxes")
                    : tensor                              ? specText(tensor->spec())
                                                          : "failed"),
                 qt(fmt::format("{}", fmt::join(origin, " · ")))});
        }
        add(table);
    }

    void addStep(const Step& step) {
        add(Heading{3, qt(step.name), qt(findOp(step.op)->title)});
        add(Facts{parametersOf(experiment_, step)});
        const Tensor* tensor = result().find({step.name});
        if (!tensor)
            return add(
                Alert{qt(step.name), "failed", capitalised(qt(result().reports.at(step.name).error)), true});
        if (tensor->size() > 1 || step.op == "nms" || step.op == "where") {
            add(Illustration{[snapshot = snapshot_, builder = builder_, name = step.name, stop = stop_] {
                return drawnForPage({builder->build(*snapshot, {{name}}, stop)}, 280, stop);
            }});
        }
        add(Facts{statisticsFor(step, *tensor, stop_)});
    }

    void addTimings() {
        add(Heading{2, "Timings"});
        Table table{
            {{"Step", Style::Text}, {"Op", Style::Text}, {"Ran on", Style::Text}, {"ms", Style::Number}}};
        double total = 0;
        for (const Step& step : experiment_.steps) {
            const Report& ran = result().reports.at(step.name);
            total += ran.milliseconds;
            table.rows.push_back(
                {qt(step.name), qt(step.op),
                 !ran.error.empty() ? "failed" : qt(ran.backend + (ran.note.empty() ? "" : ": " + ran.note)),
                 ran.error.empty() ? QString::number(ran.milliseconds, 'f', 2) : ""});
        }
        table.rows.push_back({"All steps", "", "", QString::number(total, 'f', 2)});
        add(table);
        add(Paragraph{"Each step was timed once, with its transfers and without building OpenCL programs.",
                      true});
    }

    void addProvenance() {
        const RunSettings& settings = request_.settings;
        add(Heading{2, "Provenance"});
        Entries entries{{"Version", "TensorLoupe " LOUPE_VERSION}, {"Backend", qt(settings.backend)}};
        if (settings.backend == "opencl" && findDevices().whyNot(settings.device).empty()) {
            const DeviceInfo& device = findDevices().devices[settings.device];
            entries.push_back({"Device", qt(device.name + " (" + device.platform + ')')});
        }
        entries.push_back(
            {settings.backend == "opencl" ? "Host" : "Device",
             processorName() +
                 qt(", " + counted(settings.threads > 0 ? settings.threads : availableThreads(), "thread"))});
        entries.push_back({"System", QSysInfo::prettyProductName()});
        entries.push_back({"Made", QDateTime::currentDateTimeUtc().toString("yyyy-MM-dd HH:mm 'UTC'")});
        add(Facts{entries});

        Table hashes{{{"File", Style::Text}, {"Bytes", Style::Number}, {"SHA-256", Style::Code}}};
        for (const auto& file : files_) hashes.rows.push_back(hashRow(file, stop_));
        if (!hashes.rows.empty()) add(hashes);

        QString command = "tensorloupe run";
        for (const std::string& word : request_.arguments) command += ' ' + forShell(word);
        command += qt(" --backend " + settings.backend);
        for (const auto& [flag, value, usual] :
             {std::tuple<const char*, Index, Index>{"device", settings.device, 0},
              {"forward", settings.forward, RunSettings{}.forward},
              {"threads", settings.threads, 0}}) {
            if (value != usual) command += qt(fmt::format(" --{} {}", flag, value));
        }
        add(Paragraph{request_.unsaved ? "The experiment had unsaved changes. Once they are saved under this "
                                         "name, this runs it again:"
                                       : "This runs it again:"});
        add(Command{command});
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
