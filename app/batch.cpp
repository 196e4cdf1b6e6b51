#include "app/batch.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/run_output.h"
#include "engine/analysis/quoting.h"
#include "engine/io/json.h"

namespace loupe {
namespace {

std::string pathsJson(const std::vector<std::filesystem::path>& paths) {
    return textsJson({paths.begin(), paths.end()});
}

std::string itemJson(const BatchRequest& request, const BatchItem& item, const RunResult& result) {
    std::string text = fmt::format(R"({{"file": {}, "status": "{}", "with": {}, "saved": {})",
                                   jsonString(item.file.string()), item.error.empty() ? "ok" : "failed",
                                   pathsJson(item.companions), pathsJson(item.saved));
    if (!item.error.empty()) text += R"(, "error": )" + jsonString(item.error);
    if (!item.result.empty()) text += R"(, "result": )" + jsonString(item.result);
    if (result.reports.empty()) return text + '}';
    RunOutput output{request.experiment, result, request.shown, item.details};
    for (const auto& [reference, value] : item.values) {
        if (std::ranges::count(output.printed, reference) == 0) output.printed.push_back(reference);
    }
    text += ",\n \"run\": ";
    output.writeJson([&](std::string_view piece) { text += piece; });
    return text + '}';
}

std::string tableText(const BatchSummary& summary) {
    std::vector<Words> rows{{"file", "status", "with"}};
    for (const Reference& column : summary.columns) rows[0].push_back(printable(column.text()));
    rows[0].insert(rows[0].end(), {"ms", "findings", "result"});
    for (const BatchItem& item : summary.items) {
        Words& row = rows.emplace_back(
            Words{printable(item.file.filename().string()), item.error.empty() ? "ok" : "failed",
                  item.companions.empty() ? "-" : printable(item.companions[0].filename().string())});
        for (const Reference& column : summary.columns)
            row.push_back(item.values.contains(column) ? printable(item.values.at(column)) : "-");
        row.insert(row.end(), {fmt::format("{:.2f}", item.milliseconds),
                               fmt::format("{}", fmt::join(item.findings, " ")), printable(item.result)});
    }
    std::vector<std::size_t> widths(rows[0].size());
    for (const Words& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const Words& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("{:<{}}  ", row[i], widths[i]);
        text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
}

} // namespace

ExitStatus runEach(const BatchRequest& request, bool json) {
    Words items;
    Index failed = 0;
    const auto onItem = [&](Index number, Index count, const BatchItem& item, const RunResult& result) {
        failed += !item.error.empty();
        printAside("[{}/{}] {}{}\n", number, count, printable(item.file.filename().string()),
                   item.error.empty() ? "" : " failed: " + printable(item.error));
        if (json) items.push_back(itemJson(request, item, result));
    };
    const BatchSummary summary = runBatch(Executor(), request, {.onItem = onItem});
    if (json) {
        printOut("{{\"summary\": {}, \"failed\": {}, \"files\": [\n{}]}}\n",
                 jsonString(summary.path.string()), failed, fmt::join(items, ",\n"));
    } else {
        printOut("{}{}, {} failed; the summary is in {}\n", tableText(summary),
                 counted(std::ssize(summary.items), "file"), grouped(failed), summary.path.string());
    }
    return failed > 0 ? Failed : Fine;
}

} // namespace loupe
