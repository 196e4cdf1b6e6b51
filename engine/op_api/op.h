#pragma once

#include <functional>

#include "engine/op_api/attribute.h"
#include "engine/op_api/hooks.h"
#include "engine/tensor/tensor.h"

namespace loupe {

class Call;
class Backward;

/// This says what a port is for, so that the window can offer the right editor and the right picture.
enum class PortRole {
    Tensor,
    Filter,
    Condition,
    Boxes,
    Scores,
    Classes,
    /// It takes a model's file.
    Model,
    /// Its tensor gives the value of the attribute that has the same name.
    AttributeValue,
};

struct Port {
    std::string name;
    std::string help;
    PortRole role = PortRole::Tensor;
    bool optional = false;
};

/// An extra output is computed only when something asks for it.
struct ExtraOutput {
    std::string name;
    std::string help;
    /// The op's gradient function also serves this output.
    bool differentiable = false;
    /// The gradient reads it, so it is computed with the main output when a gradient will pass.
    bool neededForGradient = false;
};

/// A step's `like` stands for these values of ordinary attributes.
struct FrameworkRules {
    std::string framework;
    Settings rules;
    /// The framework does not have these dtypes for this op, and using one raises a finding.
    std::vector<DType> lacks;
    std::string remark;
    /// It can produce these dtypes but not read them.
    std::vector<DType> lacksAsInput;

    /// The framework has another function for such a step, whose rules replace those above.
    struct Case {
        /// It completes "With ...", such as "turned boxes".
        std::string when;
        bool (*applies)(const Settings& own);
        Settings rules;
    };
    std::vector<Case> cases;

    /// Returns the rules for a step that sets `own` itself.
    Settings rulesFor(const Settings& own) const;
    bool lacksResult(DType dtype) const;
    bool lacksInput(DType dtype) const;
};

/// These are the dtype and shape at each wired port.
using InputSpecs = std::map<std::string, TensorSpec, std::less<>>;

/// This stands in an inferred shape for an extent that depends on the values.
inline constexpr Index unknownExtent = -1;

/// These are the ports and the extra outputs of one step.
struct Signature {
    std::vector<Port> ports;
    std::vector<ExtraOutput> extraOutputs;
    /// An invalid attribute was left out, which may be why a port or an output is missing.
    std::optional<std::string> problem;

    const Port* findPort(std::string_view port) const;
    const ExtraOutput* findOutput(std::string_view output) const;
    /// An empty name is the main output.
    bool hasOutput(std::string_view output) const { return output.empty() || findOutput(output); }
};

/// Views, exports and analyses ask what kind of result a step has, and never what its op is called.
enum class OpRole {
    /// It computes new values, which are shown as they are.
    Computes,
    /// It gives the values of its input in another dtype.
    Converts,
    /// It gives the elements of its input, in their order, under another shape.
    Reshapes,
    /// It reads the shape of its input and none of the values.
    ReadsShape,
    /// Each row of its result is the index of an element of its input.
    ListsIndices,
    /// Its result lists the boxes that it keeps. engine/boxes/decisions.h names its ports and outputs.
    KeepsBoxes,
    /// Its result is a detector's answer. engine/boxes/placement.h names its ports and outputs.
    ListsBoxes,
    /// Its result numbers the objects of a mask from 1, and its outputs count, boxes and areas describe them.
    LabelsObjects,
    /// It brings a photo to the size that a network takes, and its `.placement` says how.
    FitsPhoto,
    /// It turns the fitted photo into the numbers that a network is fed, by `channels`, `scale`, `mean` and
    /// `std`.
    Normalises,
    /// It hands a part of a model to a runtime.
    RunsNetwork,
    /// Its result is the gradient of its port `of` by its port `wrt`.
    Differentiates,
};

/// This holds everything about an op. The form, the command line, validation and docs/ops.md derive from it.
struct Op {
    std::string name;
    std::string title;
    /// The op is listed under this heading.
    std::string group;
    std::string summary;
    /// These are the full rules, in Markdown.
    std::string details;
    /// The manual lists these and `extraOutputs`. A step's own are in its Signature.
    std::vector<Port> ports;
    std::vector<Attribute> attributes;
    std::vector<ExtraOutput> extraOutputs;
    std::vector<FrameworkRules> frameworks;

    /// Adds the ports and outputs that depend on attributes, such as one output for each part of a split.
    std::function<void(const Attributes&, Signature&)> extendSignature;
    /// Checks ranks, shapes and dtypes, and returns the main output's. It must be cheap. Throws Error.
    std::function<TensorSpec(const Attributes&, const InputSpecs&)> infer;
    /// Runs after `infer` has passed, and sets the wanted outputs.
    std::function<void(Call&)> run;
    /// Returns the gradient for one port, or nothing where the op stops it. It is unset if the op stops them
    /// all.
    std::function<std::optional<Tensor>(Backward&)> gradient;
    /// It reads the steps between its ports `wrt` and `of`, and not only the tensors there.
    bool readsHistory = false;
    /// Each element comes from the same place in each input, after broadcasting.
    bool elementwise = false;
    /// The last bits of a float result may differ on an OpenCL device.
    bool variesByDevice = false;
    /// The last bits of a float result may differ in a framework, which adds, interpolates or approximates in
    /// its own way.
    bool variesByFramework = false;
    OpRole role = OpRole::Computes;

    WhyHooks why;
    FindingHooks findings;
    DiagnoseHooks diagnose;
    CompareHooks compare;
    ShrinkHooks shrink;
    ScriptHooks script;
    StarterHooks starter;
    BoxHooks boxes;
    GateHooks gates;

    const Attribute* findAttribute(std::string_view attribute) const;
    const FrameworkRules* findFramework(std::string_view framework) const;
    /// An invalid attribute counts as left out, since it fails only its own step, and only when that runs.
    Signature signatureFor(const Settings& own) const;
    /// Validates `own` and fills in the rest from `like` and the defaults. Throws Error.
    Attributes resolve(const Settings& own, std::string_view like) const;
};

/// Returns what a tensor says as the value of an attribute: a number, or a list of them. Throws Error.
Setting settingIn(const Tensor& tensor, const Attribute& attribute);

/// Returns the ops in the order that they are listed to users.
const std::vector<Op>& allOps();
const Op* findOp(std::string_view name);

/// Returns "ONNX Runtime" for "onnxruntime".
std::string frameworkTitle(std::string_view framework);
/// Returns "tensorflow" for each of its versions and functions, such as "tensorflow2", and any other name as
/// it is.
std::string frameworkFamily(std::string_view framework);

/// Returns the `name` of each element.
template <class Named>
Words namesOf(const std::vector<Named>& elements) {
    Words names;
    for (const Named& element : elements) names.push_back(element.name);
    return names;
}

} // namespace loupe
