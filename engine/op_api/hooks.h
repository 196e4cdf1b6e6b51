#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/op_api/attribute.h"
#include "engine/tensor/tensor.h"

// An op tells each tool what is particular to it through these hooks, so that no tool has to know an op.
// Every hook may be left unset. The types are only declared here, since they belong to the layers above.
namespace loupe {

class AxisLinks;
class WhyContext;
struct BoxTransform;
struct Evidence;
struct Experiment;
struct Finding;
struct FindingFix;
struct Gate;
struct Inspection;
struct Reference;
struct RunResult;
struct SettingChange;
struct Source;
struct Starter;
struct Step;
struct StepOutcome;
struct Threshold;

namespace scripts {
class Dialect;
class Writer;
struct StepCall;
} // namespace scripts

/// These serve analysis/explain.
struct WhyHooks {
    /// Says why one element holds its value. Without it, the answer follows from the op's declaration.
    void (*explain)(WhyContext&) = nullptr;
    /// Returns whether an index into this output names something other than one of its elements, such as a
    /// box. `explain` then checks the index and gives the value.
    bool (*hasOwnIndex)(std::string_view output) = nullptr;
};

/// These serve analysis/findings.
struct FindingHooks {
    /// Looks at the tensors of a step that ran, and raises what is probably wrong.
    void (*inspect)(const Inspection&) = nullptr;
    /// Returns true where the dtypes and shapes show that there is nothing to find, so no tensor is read
    /// back.
    bool (*isHarmless)(const Step&, const RunResult&) = nullptr;
    /// Returns the settings that mend a finding which the step raised while it ran.
    std::optional<FindingFix> (*fixFor)(const Finding&, const Experiment&, const RunResult&) = nullptr;
};

/// These serve analysis/diagnose, which by itself tries every framework, flag and choice that the op
/// declares.
struct DiagnoseHooks {
    /// These attributes say what is wanted and not how it is computed, so they are not tried blindly.
    Words notRules;
    /// Each completes "Your code ...", and is found by "attribute=value" or else by the attribute alone.
    /// `{}` stands for the value, and `{name}` for that of another attribute.
    std::map<std::string, std::string> clauses;
    /// These numbers are tried for an attribute, as each choice is for one that has choices.
    std::map<std::string, Words> likelyValues;
    /// The hooks below read the step's inputs from the evidence.
    bool needsInputs = false;
    /// Adds the changes worth trying that the declaration does not list, such as likely numbers.
    void (*addHypotheses)(std::vector<std::vector<SettingChange>>&, const Step&, const Evidence&) = nullptr;
    /// Adds the limits that the user's result points to, which are tried after the thresholds.
    void (*addLimits)(std::vector<std::vector<SettingChange>>&, const Step&, const Evidence&) = nullptr;
    /// Returns the numbers that are found by bisection.
    std::vector<Threshold> (*thresholds)(const Step&, const Evidence&) = nullptr;
    /// Returns the changes that bring the step's result into the coordinates of the user's, if any do.
    std::vector<SettingChange> (*alignCoordinates)(const Step&, const Evidence&) = nullptr;
    /// Returns the work of one run, counted in elements, where the size of the result does not tell it.
    Index (*workOf)(const Step&, const Evidence&) = nullptr;
    /// Returns what feels a change, such as "boxes 3 and 7 overlap by exactly 0.5", or nothing.
    std::string (*exampleOf)(const StepOutcome& before, const StepOutcome& after) = nullptr;
    /// Returns the tensors that `exampleOf` reads.
    std::vector<Reference> (*exampleReferences)(const Experiment&, const Step&) = nullptr;
};

/// These serve analysis/compare.
struct CompareHooks {
    /// Makes the step's inner arithmetic follow "float16", "bfloat16" or "int8", as its inputs already do.
    void (*followPrecision)(Step&, std::string_view precision) = nullptr;
};

/// These serve analysis/shrink.
struct ShrinkHooks {
    /// Says which axes must be cut together. Without it, axes are paired by position or else by extent.
    void (*linkAxes)(AxisLinks&, const Step&) = nullptr;
    /// These optional ports are unwired if the difference survives that, because no cut keeps them in step.
    Words droppablePorts;
};

/// This names the frameworks' function for an op that takes its ports in order and nothing more, as a script
/// spells it after `tf.` or `torch.`.
struct Counterpart {
    std::string tensorflow;
    std::string torch;
    std::string tfjs;
    /// The operands meet in their common dtype, and not in the result's.
    bool compares = false;
};

/// These serve export/script. An op needs one of the first three to have a script.
struct ScriptHooks {
    std::optional<Counterpart> counterpart;
    /// Returns an expression in TensorFlow, PyTorch or TF.js, which may also be a link in a gradient's chain.
    std::string (*expression)(scripts::Dialect&, const scripts::StepCall&) = nullptr;
    /// Writes code that sets `theirs`, for every framework in which the op has no expression.
    void (*write)(scripts::Writer&, const Step&) = nullptr;
    /// Returns the framework for a step that has no `like`. Without it, that is TensorFlow.
    std::string (*defaultFramework)(const Experiment&, const Step&) = nullptr;
    /// PyTorch has no such op, so a gradient through it is written for TensorFlow.
    bool torchLacksIt = false;
};

/// These serve edit/starters, which builds a step when the op is clicked.
struct StarterHooks {
    /// The new step is named this, or else after the op.
    std::string stepName;
    /// Sets attributes and wires ports. If it leaves the first port alone, that reads `source`.
    void (*prepare)(Starter&, Step&, const Reference& source) = nullptr;
    /// Returns the value for a port that is left unwired. `x` is what the step reads first, if it is known.
    Source (*literal)(const std::optional<TensorSpec>& x) = nullptr;
    /// Builds the step from nothing, in place of all the above, and returns its name.
    std::string (*add)(Starter&, const std::string& selected) = nullptr;
};

/// These serve engine/boxes, and an op whose role is KeepsBoxes sets them all.
struct BoxHooks {
    BoxTransform (*transform)(const Attributes&) = nullptr;
    /// Returns whether zeros may follow the indices of the kept boxes.
    bool (*pads)(const Attributes&) = nullptr;
    /// Returns whether it lowers the scores that it keeps. The step's attributes may be invalid.
    bool (*lowersScores)(const Step&) = nullptr;
    /// The same for whether its `.boxes` are means of several.
    bool (*merges)(const Step&) = nullptr;
};

/// These serve the Why of a detector's result.
struct GateHooks {
    /// Returns the step's settings that can keep an object from its box.
    std::vector<Gate> (*list)(const Experiment&, const Step&) = nullptr;
    /// Moving one changes the shape of the result, although the values do not.
    bool changesShape = false;
};

} // namespace loupe
