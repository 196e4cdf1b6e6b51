#include "app/run_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace loupe {
namespace {

std::string stepJson(const Report& report) {
    if (!report.error.empty()) return fmt::format(R"({{"error": {}}})", jsonString(report.error));
    return fmt::format(R"({{"backend": "{}", "ms": {:.4f}{}}})", report.backend, report.milliseconds,
                       report.note.empty() ? "" : R"(, "note": )" + jsonString(report.note));
}

std::string findingJson(const DetailedFinding& finding) {
    constexpr std::size_t mostPrinted = 20;
    const std::span elements(finding.elements.data(), std::min(mostPrinted, finding.elements.size()));
    const std::string fix =
        finding.fix ? fmt::format(R"({{"label": {}, "set": {}, "add": {}}})", jsonString(finding.fix->label),
                                  changesJson(finding.fix->settings), insertionsJson(finding.fix->insertions))
                    : "null";
    return fmt::format(
        R"({{"code": {}, "step": {}, "message": {}, "count": {}, "tensor": {}, "elements": [{}], "fix": {}}})",
        jsonString(finding.code), jsonString(finding.step), jsonString(finding.message), finding.count,
        jsonString(finding.tensor.text()), fmt::join(elements, ", "), fix);
}

/// Writes one line for each run of the last axis.
void writeValues(const TextSink& write, const Tensor& tensor) {
    const Index perLine = tensor.rank() == 0 ? 1 : tensor.shape().back();
    for (Index i = 0, count = tensor.size(); i < count; ++i) {
        write(i % perLine == 0 ? "  " : " ");
        write(tensor.dtype() == DType::String ? jsonString(elementText(tensor, i)) : elementText(tensor, i));
        if ((i + 1) % perLine == 0) write("\n");
    }
}

} // namespace

void RunOutput::writeJson(const TextSink& write) const {
    Words inputs, steps, transfers, problems, expectations;
    const auto add = [](Words& members, std::string_view key, std::string_view value) {
        members.push_back(fmt::format("{}: {}", jsonString(key), value));
    };
    for (const Input& input : experiment.inputs) {
        const Report& report = result.reports.at(input.name);
        if (!report.error.empty()) add(inputs, input.name, stepJson(report));
    }
    for (const Step& step : experiment.steps) add(steps, step.name, stepJson(result.reports.at(step.name)));
    for (const Transfer& t : result.transfers) {
        transfers.push_back(fmt::format(R"({{"tensor": {}, "to": "{}", "bytes": {}, "for": {}}})",
                                        jsonString(t.tensor), t.toHost ? "host" : "device", t.bytes,
                                        t.neededBy.empty() ? "null" : jsonString(t.neededBy)));
    }
    for (const DetailedFinding& finding : findings) problems.push_back(findingJson(finding));
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
        add(expectations, experiment.expectations[i].of.text(),
            verdicts[i].empty() ? R"({"holds": true})"
                                : fmt::format(R"({{"holds": false, "why": {}}})", jsonString(verdicts[i])));
    }

    write(R"({"tensors": {)");
    std::string_view separator;
    for (const Reference& reference : printed) {
        const Tensor* tensor = result.find(reference);
        if (!tensor) continue;
        write(fmt::format("{}{}: {{", std::exchange(separator, ",\n  "), jsonString(reference.text())));
        writeLiteralMembers(write, *tensor);
        write("}");
    }
    const auto lines = [](const Words& members) { return fmt::format("{}", fmt::join(members, ",\n  ")); };
    write(
        fmt::format("}},\n \"inputs\": {{{}}},\n \"steps\": {{{}}},\n \"transfers\": [{}],\n "
                    "\"findings\": [{}],\n \"expect\": {{{}}}}}\n",
                    lines(inputs), lines(steps), lines(transfers), lines(problems), lines(expectations)));
}

void RunOutput::writeText(const TextSink& write) const {
    std::size_t nameWidth = 0;
    for (const Step& step : experiment.steps) nameWidth = std::max(nameWidth, step.name.size());

    std::string text;
    for (const Step& step : experiment.steps) {
        const Report& report = result.reports.at(step.name);
        text += fmt::format("{:<{}}  {:<16}", step.name, nameWidth, step.op);
        text += !report.error.empty()
                    ? "failed\n"
                    : fmt::format("{:<24}{:<10}{:>9.2f} ms{}\n", specText(report.spec), report.backend,
                                  report.milliseconds, report.note.empty() ? "" : "  (" + report.note + ')');
    }
    for (const Transfer& transfer : result.transfers) {
        if (!transfer.toHost || transfer.neededBy.empty()) continue;
        text += fmt::format("read-back: {} needed {} on the host ({})\n", transfer.neededBy, transfer.tensor,
                            counted(transfer.bytes, "byte"));
    }
    for (const DetailedFinding& finding : findings) {
        text += fmt::format("finding: {}: {} [{}]\n", finding.step, finding.message, finding.code);
        if (finding.fix && finding.fix->insertions.empty())
            text += fmt::format("  {}: {}\n", finding.fix->label, changesAsFlags(finding.fix->settings));
    }
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
        if (!verdicts[i].empty())
            text += fmt::format("expect {} fails: {}\n", experiment.expectations[i].of.text(), verdicts[i]);
    }
    if (!verdicts.empty())
        text += fmt::format("expect: {} of {} hold\n", std::ranges::count(verdicts, std::string()),
                            verdicts.size());
    write(text);
    std::string_view gap = text.empty() ? "" : "\n";
    for (const Reference& reference : printed) {
        const Tensor* tensor = result.find(reference);
        if (!tensor) continue;
        write(
            fmt::format("{}{}: {}\n", std::exchange(gap, "\n"), reference.text(), specText(tensor->spec())));
        writeValues(write, *tensor);
    }
}

} // namespace loupe
