#pragma once

#include <functional>

#include "engine/op_api/attribute.h"
#include "engine/tensor/tensor.h"

namespace loupe {

class Call;
class Backward;

/// What a port is for, so that the window can offer the right editor and the right picture.
enum class PortRole { Tensor, Filter, Condition, Boxes, Scores, Classes };

struct Port {
    std::string name;
    std::string help;
    PortRole role = PortRole::Tensor;
    bool optional = false;
};

/// An output beside the main one, computed only when something asks for it.
struct ExtraOutput {
    std::string name;
    std::string help;
    /// The op's gradient function also serves this output.
    bool differentiable = false;
    /// The gradient reads it, so it is computed with the main output when a gradient will pass.
    bool neededForGradient = false;
};

/// What `like` stands for: values for ordinary attributes.
struct Likeness {
    std::string framework;
    Settings rules;
    /// Dtypes that the framework does not have for this op. Using one raises a finding.
    std::vector<DType> lacks;
    std::string remark;
    /// Dtypes that it can produce but not read.
    std::vector<DType> lacksAsInput;

    bool lacksResult(DType dtype) const;
    bool lacksInput(DType dtype) const;
};

/// The frameworks' function for an op that takes its ports in order and nothing more, as an exported script
/// spells it after `tf.` or `torch.`.
struct Counterpart {
    std::string tensorflow;
    std::string torch;
    std::string tfjs;
    /// The operands meet in their common dtype, and not in the result's.
    bool compares = false;
};

/// The dtype and shape at each wired port.
using InputSpecs = std::map<std::string, TensorSpec, std::less<>>;

/// In an inferred shape, an extent that depends on the values.
inline constexpr Index unknownExtent = -1;

/// The ports and the extra outputs of one step.
struct Signature {
    std::vector<Port> ports;
    std::vector<ExtraOutput> extraOutputs;

    const Port* findPort(std::string_view port) const;
    const ExtraOutput* findOutput(std::string_view output) const;
    /// An empty name is the main output.
    bool hasOutput(std::string_view output) const { return output.empty() || findOutput(output); }
};

/// Everything about an op. The form, the command line, validation and docs/ops.md derive from this.
struct Op {
    std::string name;
    std::string title;
    /// The heading that it is listed under.
    std::string group;
    /// One sentence.
    std::string summary;
    /// The full rules, in Markdown.
    std::string details;
    /// The manual lists these and `extraOutputs`. A step's own are in its Signature.
    std::vector<Port> ports;
    std::vector<Attribute> attributes;
    std::vector<ExtraOutput> extraOutputs;
    std::vector<Likeness> likenesses;

    /// Adds the ports and outputs that depend on attributes, such as one output for each part of a split.
    std::function<void(const Attributes&, Signature&)> extendSignature;
    /// Checks ranks, shapes and dtypes, and gives the main output's. Cheap; throws Error.
    std::function<TensorSpec(const Attributes&, const InputSpecs&)> infer;
    /// Runs after `infer` has passed, and sets the wanted outputs.
    std::function<void(Call&)> run;
    /// The gradient for one port, or nothing where the op stops it. Unset if it stops them all.
    std::function<std::optional<Tensor>(Backward&)> gradient;
    /// It reads the steps between its ports `wrt` and `of`, and not only the tensors there.
    bool readsHistory = false;
    /// Each element comes from the same place in each input, after broadcasting.
    bool elementwise = false;
    /// The last bits of a float result may differ on an OpenCL device.
    bool variesByDevice = false;
    /// They may differ in a framework, which adds, interpolates or approximates in its own way.
    bool variesByFramework = false;
    /// Unset for an op whose script needs more, or that has none.
    std::optional<Counterpart> counterpart;

    const Attribute* findAttribute(std::string_view attribute) const;
    const Likeness* findLikeness(std::string_view framework) const;
    /// An invalid attribute counts as left out, since it fails only its own step, and only when that runs.
    Signature signatureFor(const Settings& own) const;
    /// Validates `own` and fills in the rest from `like` and the defaults. Throws Error.
    Attributes resolve(const Settings& own, std::string_view like) const;
};

/// In the order that they are listed to users.
const std::vector<Op>& allOps();
const Op* findOp(std::string_view name);

/// "ONNX Runtime" for "onnxruntime".
std::string frameworkTitle(std::string_view framework);

/// The `name` of each element.
template <class Named>
Words namesOf(const std::vector<Named>& elements) {
    Words names;
    for (const Named& element : elements) names.push_back(element.name);
    return names;
}

} // namespace loupe
