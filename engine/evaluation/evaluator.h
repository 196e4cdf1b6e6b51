#pragma once

#include <deque>

#include "engine/evaluation/evaluation.h"
#include "engine/evaluation/side_run.h"

namespace loupe::evaluation {

struct EvaluationRequest {
    DatasetSource dataset;
    /// These are scored if they are given, and otherwise the experiment runs on each image.
    std::optional<FileInput> results;
    Experiment experiment;
    /// Left empty, it is the `detectorResultOf` the experiment.
    std::optional<Reference> result;
    RunSettings settings;
    /// These are folders for inputs other than the photo.
    std::vector<BatchFolder> each;
    std::optional<Sweep> sweep;
};

struct EvaluationControl {
    std::stop_token stop;
    /// One worker at a time calls it, after an image.
    std::function<void(Index done, Index total)> onProgress;
    /// While networks run, a worker calls it now and then with the score of the images so far.
    std::function<void(std::shared_ptr<const Evaluation>)> onPartial;
};

/// Scores detectors on labelled sets. A later request reuses the files, images and candidates of an earlier
/// one, even one that was cancelled, as far as they still hold. One thread at a time may use it.
class Evaluator {
public:
    enum class Use {
        Once,
        /// It keeps each image's candidates for the next request, and gives way to other work.
        Interactive,
    };
    explicit Evaluator(Use use = Use::Once) : use_(use) {}

    /// An image that fails is listed, and the rest go on. Throws Error if nothing can be scored, and
    /// Cancelled.
    std::shared_ptr<const Evaluation> evaluate(EvaluationRequest request,
                                               const EvaluationControl& control = {});

private:
    /// A side runs an experiment, or else has saved results.
    struct ScoredSide {
        SideRun run;
        bool isRun = false;
        Outputs saved;
        std::string savedKey;

        Outputs outputs() const { return isRun ? run.outputs() : saved; }
    };

    void loadDataset(const EvaluationRequest& request, const std::stop_token& stop);
    void readSaved(ScoredSide& side, const FileInput& results, int threads, const std::stop_token& stop);
    void planRuns(const EvaluationRequest& request, Evaluation& evaluation, const std::stop_token& stop);
    void planOtherSide(const EvaluationRequest& request, Evaluation& evaluation, const std::stop_token& stop);
    void shareFixedFiles(const std::vector<SideRun*>& sides, int workers, const std::stop_token& stop);
    void runImages(const Evaluation& blank, int threads, const EvaluationControl& control);
    Evaluation scored(Evaluation evaluation, int threads, const std::stop_token& stop) const;
    void explainTwin(Evaluation& evaluation, const EvaluationControl& control);

    const Use use_;
    std::string truthKey_, inputsKey_;
    std::shared_ptr<const Truth> truth_;
    std::shared_ptr<const PairedFiles> photos_;
    std::shared_ptr<const ImageInputs> inputs_;
    ScoredSide here_, there_;
    std::deque<SideRun> swept_;
    /// It takes seconds to find, and holds until a network must run again.
    std::optional<Remarks> twinCollapse_;
    /// Each worker has a session of its own, and so its own copy of the network.
    std::vector<Executor> workers_ = std::vector<Executor>(1);
    /// Holding these keeps them in the workers' caches, which are emptied after each image.
    std::vector<FileCache::Entry> fixedFiles_;
};

} // namespace loupe::evaluation
