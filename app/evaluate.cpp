#include "app/cause_options.h"
#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/edit/overrides.h"
#include "engine/evaluation/evaluator.h"
#include "engine/evaluation/evidence.h"
#include "engine/evaluation/output_folder.h"
#include "engine/evaluation/wording.h"
#include "ui/launch.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;
using namespace evaluation;

fs::path wholePath(const std::string& path) {
    if (path.empty()) return {};
    const fs::path whole = fs::absolute(path);
    return whole.has_filename() ? whole : whole.parent_path();
}

class EvaluateOptions {
public:
    explicit EvaluateOptions(Command& command) : run(command, RunOptions::Need::Optional) {
        command.positional("REF", result_,
                           "The detections to score. Default: detections, or the last nms step.", false);
        command.option("--truth", "TRUTH", truth_,
                       "The labels: a file of boxes, or a folder with a file for each image.");
        command.option("--results", "RESULTS", results_,
                       "Score these saved detections, in place of an experiment.");
        command.repeated("--each", "NAME=FOLDER", each_,
                         "Where an input's files are. Default for photos: near the truth.");
        command.repeated("--with", "WHAT", withs_,
                         "List the objects that this loses and gains. As in compare, or other results.");
        command.option("--sweep", "STEP.ATTR=FROM:TO:COUNT", sweep_, "Score each of these values too.");
        command.option("--out", "FOLDER", out, "Write the report, the misses and COCO results there.");
        command.option("--classes", "RULE", classRule_,
                       "Match classes by name, number, coco, order, +1 or -1, or ignore them.");
        command.option("--names", "FILE", names_, "The truth's classes, one on each line or in a data.yaml.");
        command.repeated("--truth-option", "KEY=VALUE", truthOptions_, "How to read the truth.");
    }

    EvaluationRequest request() const {
        if (run.path().empty() == results_.empty())
            fail("give either an EXPERIMENT to run or --results to score");
        const RunRequest base = run.requestBesideFile();
        EvaluationRequest request{.experiment = base.experiment, .settings = base.settings};
        if (!results_.empty()) request.results = {wholePath(results_), run.fileOptions()};
        if (!result_.empty()) request.result = Reference::parse(result_);
        if (!sweep_.empty()) request.sweep = within("--sweep", [&] { return Sweep::parse(sweep_); });

        DatasetSource& dataset = request.dataset;
        if (truth_.empty() && !base.experiment.dataset)
            fail("--truth is required: a file of labels, or a folder of them");
        dataset = truth_.empty() ? *base.experiment.dataset : DatasetSource{wholePath(truth_)};
        for (const Settings& options :
             {results_.empty() ? run.fileOptions() : Settings{}, parseFileOptions(truthOptions_)}) {
            for (const auto& [key, value] : options) dataset.options[key] = value;
        }
        if (!names_.empty()) dataset.classList = wholePath(names_);
        if (!classRule_.empty()) dataset.classRule = classRule_;
        if (withs_ == Words{"all"}) fail("--with all is for compare; name one framework here");
        dataset.with = withs_.empty() ? "" : targetFrom(withs_).text();
        for (const std::string& text : each_) within("--each", [&] { addFolder(request, text); });
        return request;
    }

    RunOptions run;
    std::string out;

private:
    static void addFolder(EvaluationRequest& request, const std::string& text) {
        const auto [name, folder] = splitAssignment(text, "NAME=FOLDER");
        const Input *input = request.experiment.findInput(name), *photo = photoInputOf(request.experiment);
        if (!input && name != "photo")
            throw Error(unknownWord("input", name, namesOf(request.experiment.inputs)));
        if (input && input != photo) return request.each.push_back({name, wholePath(folder)});
        request.dataset.photos = wholePath(folder);
    }

    std::string result_, truth_, results_, sweep_, classRule_, names_;
    Words each_, withs_, truthOptions_;
};

void printFailedImages(const Evaluation& evaluation) {
    constexpr std::size_t mostPrinted = 20;
    const Words failures = failuresText(evaluation);
    std::size_t printed = 0;
    std::map<std::string, int> repeats;
    for (const std::string& failure : failures) {
        if (printed == mostPrinted || ++repeats[failure.substr(failure.find(": "))] > 3) continue;
        printMessage(printable(failure));
        ++printed;
    }
    if (printed < failures.size())
        printMessage(fmt::format("{} more failed, which --json lists", failures.size() - printed));
}

} // namespace

ExitStatus evaluateVerb(Command& command) {
    EvaluateOptions options(command);
    command.parse();
    const EvaluationRequest request = options.request();
    // A long run must not end in finding that its evidence has nowhere to go.
    if (!options.out.empty())
        within("--out", [&] { prepareOutputFolder(options.out, request, options.run.path()); });

    std::shared_ptr<const Evaluation> evaluation;
    {
        ProgressLine line("scoring");
        const auto show = line.control().progress;
        evaluation =
            Evaluator().evaluate(request, {.onProgress = [&](Index done, Index total) {
                                     if (show) show(static_cast<double>(done) / static_cast<double>(total));
                                 }});
    }
    options.run.json ? writeEvaluationJson(*evaluation, printText) : printText(evaluationText(*evaluation));
    std::fflush(stdout);
    printFailedImages(*evaluation);
    if (!options.out.empty()) exportEvaluation(*evaluation, options.out);
    return evaluation->hasFailures()                                ? Failed
           : evaluation->lost.empty() && evaluation->gained.empty() ? Fine
                                                                    : Differs;
}

} // namespace loupe
