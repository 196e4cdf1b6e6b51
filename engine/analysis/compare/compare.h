#pragma once

#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/compare/difference.h"
#include "engine/analysis/compare/kept_boxes.h"
#include "engine/analysis/explain/explanation.h"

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
    /// Whether to explain the first difference, which for nms takes many more runs.
    bool explains = true;
};

struct StepComparison {
    /// A step's main output, or the reference that was asked for.
    Reference reference;
    /// Why it could not be compared, or empty.
    std::string error;
    bool differs = false;
    /// One or two sentences.
    std::string summary;
    /// Where it really ran. Empty for an input or a file.
    std::string hereBackend, thereBackend;

    Tensor here, there;
    TensorDifference values;
    /// For what an nms step kept.
    std::optional<BoxComparison> boxes;
};

/// The first element or NMS decision that differs.
struct Divergence {
    /// For nms, the box, indexed as the scores are.
    Element element;
    /// "Box 7 is kept here, and not there."
    std::string sentence;
    /// Missing on a side that lacks the element, and for a file.
    std::optional<Explanation> here, there;
};

/// Without the explanations. `scoresShape` is that of an nms step's scores, or empty.
std::optional<Divergence> divergenceIn(const StepComparison& step, const Shape& scoresShape);

struct Comparison {
    /// The other side's title.
    std::string with;
    /// In the experiment's order.
    std::vector<StepComparison> steps;
    /// Places in `steps`: the first that differs, and the reference asked for, else that first, else the
    /// last.
    std::optional<std::size_t> firstStep;
    std::size_t chosen = 0;
    /// Within the first step that differs.
    std::optional<Divergence> first;
    Words notes;
    /// Of the reference if one was asked for, and otherwise of any step.
    bool differs = false;

    bool failed() const;
    /// "kept is the first step that differs from TF.js."
    std::string headline() const;
};

Comparison compare(Executor& executor, const CompareRequest& request, const WorkControl& control = {});

/// Two tensor files or two box files, with no experiment.
Comparison compareFiles(const Source& here, const Source& there, const Tolerance& tolerance,
                        const WorkControl& control = {});

/// Who agrees with whom on this input.
struct FrameworkTable {
    struct Row {
        /// Empty for the experiment as it is, which comes first; then "default" and each framework.
        std::string framework;
        std::string title;
        /// Rows that agree have one group. The first row's is 0.
        int group = 0;
        /// Against the first row: the first step that differs, if any, and how.
        std::string firstStep;
        std::string summary;
        Words notes;
    };
    std::vector<Row> rows;
    int groups = 1;
};

/// Of the frameworks that some step can be like. The request's `against` is not used.
FrameworkTable compareFrameworks(Executor& executor, const CompareRequest& request,
                                 const WorkControl& control = {});

std::string comparisonText(const Comparison& comparison);
std::string comparisonJson(const Comparison& comparison);
std::string frameworkTableText(const FrameworkTable& table);
std::string frameworkTableJson(const FrameworkTable& table);

} // namespace loupe
