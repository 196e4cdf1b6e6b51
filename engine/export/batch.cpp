#include "engine/export/batch.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analysis/result_words.h"
#include "engine/analysis/runs.h"
#include "engine/boxes/resolve.h"
#include "engine/edit/box_edits.h"
#include "engine/export/batch_inputs.h"
#include "engine/export/earlier_results.h"
#include "engine/export/file_names.h"
#include "engine/graph/named_files.h"
#include "engine/io/literal.h"
#include "engine/io/text/csv_cell.h"
#include "engine/io/write_file.h"
#include "engine/runtime/file_cache.h"
#include "engine/runtime/session.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

constexpr Index mostShown = 32;

std::string summaryText(const Tensor& tensor) {
    if (tensor.size() > mostShown) return specText(tensor.spec());
    Words values;
    for (Index i = 0; i < tensor.size(); ++i) values.push_back(elementText(tensor, i));
    const bool isNumber = tensor.size() == 1 && tensor.dtype() != DType::String;
    return isNumber ? values[0] : fmt::format("[{}]", fmt::join(values, " "));
}

std::string namesOfFiles(const std::vector<fs::path>& paths) {
    Words names;
    for (const fs::path& path : paths) names.push_back(path.filename().string());
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string summaryCsv(const BatchSummary& summary, const std::vector<fs::path>& files) {
    std::string text = "file,status,with";
    for (const Reference& column : summary.columns) text += ',' + csvCell(column.text());
    text += ",ms,findings,saved,error,result\n";
    for (const BatchItem& item : summary.items) {
        text += fmt::format("{},{},{}", csvCell(item.file.filename().string()),
                            item.error.empty() ? "ok" : "failed", csvCell(namesOfFiles(item.companions)));
        for (const Reference& column : summary.columns) {
            const std::string value = item.values.contains(column) ? item.values.at(column) : "";
            // A negative number is no formula.
            text += ',' + (value.starts_with('-') ? value : csvCell(value));
        }
        text += fmt::format(",{:.2f},{},{},{},{}\n", item.milliseconds, fmt::join(item.findings, " "),
                            csvCell(namesOfFiles(item.saved)), csvCell(item.error), csvCell(item.result));
    }
    for (const fs::path& file : std::span(files).subspan(summary.items.size()))
        text += csvCell(file.filename().string()) + ",unfinished" +
                std::string(summary.columns.size() + 6, ',') + '\n';
    return text;
}

class Batch {
public:
    Batch(const Executor& executor, const BatchRequest& request, const BatchControl& control)
        : request_(request),
          control_(control),
          executor_(executor.forTrials()),
          inputs_(request, executor.session().files()) {
        const std::vector<Step>& steps = request.experiment.steps;
        if (steps.empty() && saves_.empty()) fail("the experiment has no steps");
        if (saves_.empty())
            saves_.push_back({{steps.back().name, ""}, keepsBoxes(steps.back()) ? ".csv" : ".npy"});
        for (const DataRequest& save : saves_) {
            if (save.path.has_parent_path())
                fail("{}: results go in the output folder, so give a name without a folder",
                     save.path.string());
            std::ranges::copy(dataReferences(request.experiment, save), std::back_inserter(wanted_));
        }
        if (!steps.empty())
            std::ranges::copy(boxReferences(request.experiment, {steps.back().name}),
                              std::back_inserter(wanted_));
        validate(request.experiment, request.shown);
        for (const Step& step : steps) {
            if (keepsBoxes(step) || hasRole(&step, OpRole::LabelsObjects)) addColumn({step.name, "count"});
        }
        for (const Reference& reference : request.shown) addColumn(reference);
    }

    BatchSummary run() {
        const std::vector<fs::path>& files = inputs_.files();
        prepareFolder();
        summary_.path = request_.out / names_.take("summary", ".csv");
        for (const fs::path& file : files) {
            for (const DataRequest& save : saves_) {
                const std::string name = save.path.string();
                paths_.push_back(request_.out / names_.take(file.stem().string(),
                                                            name.starts_with('.') ? name : '-' + name));
            }
        }
        // However the run ends, the folder then holds only its results, and the summary says how far it got.
        saveSummary();
        for (const fs::path& path : paths_) earlier_.setAside(path);
        for (const fs::path& file : files) {
            BatchItem item{file};
            RunResult result;
            try {
                runOne(item, result);
            } catch (const Cancelled&) {
                saveSummary();
                throw;
            } catch (const std::exception& error) {
                item.error = error.what();
            }
            summary_.items.push_back(item);
            if (control_.onItem) control_.onItem(std::ssize(summary_.items), std::ssize(files), item, result);
            if (Clock::now() > nextSummary_) saveSummary();
        }
        saveSummary();
        return std::move(summary_);
    }

private:
    void saveSummary() {
        const Clock::time_point start = Clock::now();
        writeFileAtomically(summary_.path, {summaryCsv(summary_, inputs_.files())});
        nextSummary_ = Clock::now() + 50 * (Clock::now() - start);
    }

    void addColumn(const Reference& reference) {
        if (std::ranges::count(summary_.columns, reference) > 0) return;
        summary_.columns.push_back(reference);
        wanted_.push_back(reference);
    }

    void prepareFolder() const {
        std::error_code error;
        for (const fs::path& folder : inputs_.foldersSearched()) {
            if (fs::equivalent(folder, request_.out, error))
                fail("{} holds inputs, which results would overwrite; choose another output folder",
                     request_.out.string());
        }
        fs::create_directories(request_.out, error);
        if (error) fail("cannot make the folder {}: {}", request_.out.string(), error.message());
    }

    void runOne(BatchItem& item, RunResult& result) {
        const Experiment experiment = inputs_.experimentFor(summary_.items.size(), item, control_.stop);
        const WriteGuard guard(filesNamedBy(experiment));
        result =
            executor_.run({experiment, request_.settings, wanted_, AlsoReport::Everything}, control_.stop);
        if (const Words failures = failuresOf(experiment, result); !failures.empty())
            item.error = failures[0];
        addScalars(experiment, result);
        if (!experiment.steps.empty())
            item.result = resultInWords(experiment, result, experiment.steps.back().name).whole;

        for (const Step& step : experiment.steps)
            item.milliseconds += result.reports.at(step.name).milliseconds;
        item.details = findingsOf(executor_, experiment, request_.settings, result, control_.stop);
        for (const Finding& finding : item.details) {
            if (std::ranges::count(item.findings, finding.code) == 0) item.findings.push_back(finding.code);
        }
        for (const Reference& column : summary_.columns) {
            if (const Tensor* tensor = result.find(column)) item.values[column] = summaryText(*tensor);
        }
        for (std::size_t i = 0; i < saves_.size(); ++i) {
            DataRequest save = saves_[i];
            if (!result.reports.at(save.subject.name).error.empty()) continue;
            save.path = paths_[summary_.items.size() * saves_.size() + i];
            saveData(experiment, result, save, {control_.stop});
            earlier_.discard(save.path);
            item.saved.push_back(save.path);
        }
    }

    /// Which steps are scalars shows only once they have run. Running again then just reads the cache.
    void addScalars(const Experiment& experiment, RunResult& result) {
        const std::size_t known = wanted_.size();
        for (const Step& step : experiment.steps) {
            const Report& report = result.reports.at(step.name);
            if (report.error.empty() && report.spec.shape.empty()) addColumn({step.name, ""});
        }
        if (wanted_.size() > known)
            result.tensors = executor_.run({experiment, request_.settings, wanted_}, control_.stop).tensors;
    }

    const BatchRequest& request_;
    const BatchControl& control_;
    const Executor executor_;
    BatchInputs inputs_;
    std::vector<DataRequest> saves_ = request_.saves;
    std::vector<Reference> wanted_;
    const WriteGuard guard_{filesNamedBy(request_.experiment)};
    const EarlierResults earlier_{request_.out};
    UniqueNames names_;
    /// Each file has one for each of `saves_`.
    std::vector<fs::path> paths_;
    Clock::time_point nextSummary_;
    BatchSummary summary_;
};

} // namespace

BatchSummary runBatch(const Executor& executor, const BatchRequest& request, const BatchControl& control) {
    BatchRequest unedited = request;
    setEditsAside(unedited.experiment);
    return Batch(executor, unedited, control).run();
}

} // namespace loupe
