#pragma once

#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/compare/difference.h"
#include "engine/analysis/compare/kept_boxes.h"
#include "engine/analysis/explain/explanation.h"
#include "engine/analysis/relations/relation.h"
#include "engine/model/layers/layer_comparison.h"

// "Here" is the experiment as it is, and "there" the other side. Everything throws Error and Cancelled.
namespace loupe {

struct CompareRequest {
    Experiment experiment;
    RunSettings settings;
    CompareTarget against;
    /// Limits the comparison to this tensor and the steps that lead to it. A file needs one, and otherwise
    /// stands for the last step.
    std::optional<Reference> reference;
    Tolerance tolerance;
    /// The first difference is explained, which for nms takes many more runs.
    bool explains = true;
    /// Another model is also compared layer by layer, which loads both several times.
    bool comparesLayers = false;
    /// Relations are looked for against any other side, and not only against a file.
    bool alwaysRelates = false;
    SideWords sides;
};

struct StepComparison {
    /// This is a step's main output, or the reference that was asked for.
    Reference reference;
    /// This says why it could not be compared, and is empty if it could.
    std::string error;
    bool differs = false;
    std::string summary;
    /// These say where it really ran, and are empty for an input or a file.
    std::string hereBackend, thereBackend;

    Tensor here, there;
    TensorDifference values;
    /// A step that keeps boxes is also compared box by box.
    std::optional<BoxComparison> boxes;
};

/// This is the first element, or the first decision on a box, that differs.
struct Divergence {
    /// For a step that keeps boxes this is the box, indexed as the scores are.
    Element element;
    /// It reads like "Box 7 is kept here, and not there."
    std::string sentence;
    /// A side that lacks the element has none, and nor does a file.
    std::optional<Explanation> here, there;
};

/// Returns the divergence without its explanations. `scoresShape` is empty unless the step keeps boxes.
std::optional<Divergence> divergenceIn(const StepComparison& step, const Shape& scoresShape,
                                       const SideWords& sides = {});

struct Comparison {
    std::string with;
    std::vector<StepComparison> steps;
    /// These are places in `steps`. `firstStep` is the first that differs. `chosen` is the reference that was
    /// asked for, or else `firstStep`, or else the last.
    std::optional<std::size_t> firstStep;
    std::size_t chosen = 0;
    /// It lies within the first step that differs.
    std::optional<Divergence> first;
    std::optional<LayerComparison> layers;
    /// It says how the chosen step's result there is made from the one here.
    RelationChain relations;
    Words notes;
    /// It says why agreeing would show nothing, if that is so.
    std::string untested;
    /// It names the steps that were only compared with themselves, where others were tested.
    std::string leftOut;
    /// This is about the reference if one was asked for, and otherwise about any step.
    bool differs = false;
    /// Two models are compared only at some tensors, so the first of those to differ is not the first layer.
    bool skipsLayers = false;
    /// There is no experiment, and the one step is named after a file.
    bool isOfTwoFiles = false;
    bool isOfBaseline = false;

    bool failed() const;
    /// Returns whether an earlier one of `steps` failed just as this one did.
    bool repeatsFailure(const StepComparison& step) const;
    /// Returns a sentence such as "kept is the first step that differs from TF.js."
    std::string headline() const;
    /// Returns a sentence such as "theirs.npy is our fed with its channels reversed.", or nothing.
    std::string relationSentence() const;
};

Comparison compare(const Executor& executor, const CompareRequest& request, const JobControl& control = {});

/// Compares two tensor files or two box files, with no experiment.
Comparison compareFiles(const Source& here, const Source& there, const Tolerance& tolerance,
                        const JobControl& control = {});

/// This tells which frameworks agree with each other on this input.
struct FrameworkTable {
    struct Row {
        /// This is empty for the experiment as it is, which comes first. Then come "default" and each
        /// framework.
        std::string framework;
        std::string title;
        /// Rows that agree have one group. The first row's is 0.
        int group = 0;
        /// These say at which step it first differs from the first row, and how. They are empty if it does
        /// not.
        std::string firstStep;
        std::string summary;
        Words notes;
    };
    std::vector<Row> rows;
    int groups = 1;
};

/// Compares the frameworks that some step can be like. It ignores the request's `against`.
FrameworkTable compareFrameworks(const Executor& executor, const CompareRequest& request,
                                 const JobControl& control = {});

std::string comparisonText(const Comparison& comparison);
std::string comparisonJson(const Comparison& comparison);
std::string frameworkTableText(const FrameworkTable& table);
std::string frameworkTableJson(const FrameworkTable& table);

} // namespace loupe
