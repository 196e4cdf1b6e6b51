#include "ui/export/report_facts.h"

#include <fmt/format.h>

#include <QCryptographicHash>
#include <QDateTime>
#include <QFile>
#include <QRegularExpression>
#include <QSysInfo>
#include <cmath>

#include "engine/analysis/explain/object_list.h"
#include "engine/analysis/quoting.h"
#include "engine/analysis/scorecard.h"
#include "engine/graph/steps.h"
#include "engine/io/literal.h"
#include "engine/io/read_file.h"
#include "engine/op_api/op.h"
#include "engine/runtime/devices.h"
#include "ui/common/text.h"

namespace loupe::report {
namespace {

using Style = Table::Style;
using Entries = decltype(Facts::entries);

constexpr Index mostValuesShown = 12;

QString valuesText(const Tensor& tensor) {
    QStringList values;
    for (Index i = 0; i < tensor.size(); ++i) values << qt(elementText(tensor, i));
    return tensor.rank() == 0 ? values[0] : '[' + values.join(", ") + ']';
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

} // namespace

Facts parametersOf(const Experiment& experiment, const Step& step) {
    const Op& op = opOf(step);
    Entries entries(1);
    Words wires;
    for (const Port& port : signatureOf(step).ports) {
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
        inForce = attributesOf(step).all();
    } catch (const Error&) {
        // The step has failed for the same reason, which the report gives.
    }
    for (const Attribute& attribute : op.attributes) {
        if (!inForce.contains(attribute.name)) continue;
        const Setting& value = inForce.at(attribute.name);
        if (!attribute.rare || value != attribute.byDefault)
            entries.push_back({qt(attribute.label), qt(settingText(value)).left(200)});
    }
    return {entries};
}

Facts statisticsFor(const Step& step, const Tensor& tensor, const std::stop_token& stop) {
    Entries entries{{"Result", qt(specText(tensor.spec()))}};
    if (givesIndices(step))
        entries[0].second =
            qt(counted(tensor.shape()[0], "index", "indices") + " in " + std::string(nameOf(tensor.dtype())));
    if (tensor.size() == 0) return {entries};
    if (tensor.size() <= mostValuesShown) return {{entries[0], {"Values", valuesText(tensor).left(400)}}};
    // Indices have no mean worth knowing.
    if (givesIndices(step) || tensor.dtype() == DType::String) return {entries};
    const Statistics all = statisticsOf(tensor, stop);
    if (tensor.dtype() == DType::Bool) {
        const Index trues = std::llround(all.mean * static_cast<double>(all.finite));
        return {{entries[0], {"True", qt(grouped(trues) + " of " + grouped(all.finite))}}};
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
    return {entries};
}

void addInputs(Contents& contents, const Snapshot& snapshot) {
    contents.add(Heading{2, "Inputs"});
    Table table{{{"Name", Style::Text}, {"Holds", Style::Text}, {"From", Style::Text}}};
    for (const auto& [name, source] : snapshot.experiment.inputs) {
        const LoadedFile* file = snapshot.result.fileOf(name);
        const auto spec = specOf(snapshot.result, {name});
        Words origin{source.literal ? "typed in" : source.file.filename().string()};
        if (file) origin.push_back(file->format);
        if (file) origin.insert(origin.end(), file->notes.begin(), file->notes.end());
        table.rows.push_back(
            {qt(name),
             qt(file && file->kind == FileKind::Boxes ? counted(file->tensor.shape()[0], "box", "boxes")
                : spec                                ? specText(*spec)
                                                      : "failed"),
             joined(origin, " · ")});
    }
    contents.add(table);
}

void addTimings(Contents& contents, const Snapshot& snapshot) {
    contents.add(Heading{2, "Timings"});
    Table table{{{"Step", Style::Text}, {"Op", Style::Text}, {"Ran on", Style::Text}, {"ms", Style::Number}}};
    double total = 0;
    for (const Step& step : snapshot.experiment.steps) {
        const Report& ran = snapshot.result.reports.at(step.name);
        total += ran.milliseconds;
        table.rows.push_back(
            {qt(step.name), qt(step.op),
             !ran.error.empty() ? "failed" : qt(ran.backend + (ran.note.empty() ? "" : ": " + ran.note)),
             ran.error.empty() ? QString::number(ran.milliseconds, 'f', 2) : ""});
    }
    table.rows.push_back({"All steps", "", "", QString::number(total, 'f', 2)});
    contents.add(table);
    contents.add(Paragraph{snapshot.settings.backend == "opencl"
                               ? "Each step was timed once, with its transfers, after a run that built the "
                                 "kernels and uploaded the inputs."
                               : "Each step was timed once.",
                           true});
}

void addProvenance(Contents& contents, const Request& request,
                   const std::vector<std::filesystem::path>& files, const std::stop_token& stop) {
    const RunSettings& settings = request.settings;
    contents.add(Heading{2, "Provenance"});
    Entries entries{{"Version", "TensorLoupe " LOUPE_VERSION}, {"Backend", qt(settings.backend)}};
    if (settings.backend == "opencl" && findDevices().unsupportedReason(settings.device).empty()) {
        const DeviceInfo& device = findDevices().devices[settings.device];
        entries.push_back({"Device", qt(device.name + " (" + device.platform + ')')});
    }
    entries.push_back({settings.backend == "opencl" ? "Host" : "Device",
                       processorName() + qt(", " + counted(threadsFor(settings), "thread"))});
    entries.push_back({"System", QSysInfo::prettyProductName()});
    entries.push_back({"Made", QDateTime::currentDateTimeUtc().toString("yyyy-MM-dd HH:mm 'UTC'")});
    contents.add(Facts{entries});

    Table hashes{{{"File", Style::Text}, {"Bytes", Style::Number}, {"SHA-256", Style::Code}}};
    for (const auto& file : files) hashes.rows.push_back(hashRow(file, stop));
    if (!hashes.rows.empty()) contents.add(hashes);

    QString command = "tensorloupe run";
    for (const std::string& word : request.arguments) command += ' ' + qt(quotedForShell(word));
    command += qt(" --backend " + settings.backend);
    for (const auto& [flag, value, usual] :
         {std::tuple<const char*, Index, Index>{"device", settings.device, 0},
          {"forward", settings.forward, RunSettings{}.forward},
          {"threads", settings.threads, 0}}) {
        if (value != usual) command += qt(fmt::format(" --{} {}", flag, value));
    }
    contents.add(Paragraph{request.unsaved
                               ? "The experiment had unsaved changes. Once they are saved under this "
                                 "name, this runs it again:"
                               : "This runs it again:"});
    contents.add(Command{command});
}

void addRemovedObjects(Contents& contents, const Snapshot& snapshot, const std::string& step,
                       const std::stop_token& stop) {
    constexpr std::size_t mostListed = 20;
    Words sentences;
    try {
        sentences =
            listObjects(snapshot.executor, snapshot.experiment, snapshot.settings, step, stop).sentences();
    } catch (const Error&) {
        return;
    }
    if (sentences.size() < 2) return;
    sentences.resize(std::min(sentences.size(), mostListed + 1));
    contents.add(Heading{4, "Objects that NMS removed whole"});
    for (const std::string& sentence : sentences) contents.add(Paragraph{qt(sentence)});
}

void addScorecard(Contents& contents, const Executor& executor, const Tensor& tensor,
                  const std::stop_token& stop) {
    const Scorecard card = scorecardOf(executor, tensor, {}, stop);
    Table table;
    for (const std::string& heading : card.headings())
        table.columns.emplace_back(qt(heading),
                                   table.columns.empty() ? Table::Style::Code : Table::Style::Number);
    for (const TypeScore& score : card.scores)
        table.rows.push_back(joined(card.cellsOf(score), "\n").split('\n'));
    contents.add(Heading{4, "In narrower types"});
    contents.add(table);
    contents.add(Paragraph{qt(card.note()), true});
}

} // namespace loupe::report
