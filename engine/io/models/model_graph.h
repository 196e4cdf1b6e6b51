#pragma once

#include <filesystem>
#include <memory>

#include "engine/setting.h"
#include "engine/tensor/tensor.h"
#include "engine/words.h"

// A model's graph has this one form, whether its file was ONNX or TF.js.
namespace loupe {

struct Graph;

inline constexpr int deepestGraph = 32;
/// Throws Error past the limit on a model's nodes, with those of its functions and subgraphs.
void requireNodeCount(std::size_t nodes);

struct GraphNode {
    std::string name;
    /// It is the format's own name for the op, after its domain if that is not the standard one.
    std::string op;
    /// An optional input that is left out has an empty name.
    Words inputs;
    Words outputs;
    /// A dtype is given by its name here.
    Settings attrs;
    std::map<std::string, std::function<Tensor()>> tensors;
    std::map<std::string, std::shared_ptr<const Graph>> bodies;
    /// Its bodies read these tensors from outside.
    Words captured;

    /// Returns the inputs that are there, and then the captured tensors.
    Words reads() const;
};

struct Graph {
    /// Each comes after those that it reads.
    std::vector<GraphNode> nodes;
    /// A constant is converted only when it is asked for, which throws Error if it is damaged.
    std::map<std::string, std::function<Tensor()>, std::less<>> constants;
    Words outputs;

    /// Puts the nodes in order, and keeps the file's order where that is right.
    void sortNodes();
    const GraphNode* producerOf(std::string_view tensor) const;
    /// Returns a flag for each node that `wanted` depends on, without looking past `given`.
    std::vector<bool> nodesBehind(const Words& wanted, const Words& given) const;
};

/// This is an input or an output as the file declares it.
struct DeclaredTensor {
    std::string name;
    std::optional<DType> dtype;
    /// An open extent is −1.
    std::optional<Shape> shape;

    /// Returns text such as "float32 ?×3×640×640".
    std::string text() const;
    bool accepts(const Shape& given) const;
};

/// A part of a model runs from these tensors to those.
struct ModelPart {
    std::vector<std::pair<std::string, TensorSpec>> inputs;
    Words outputs;
};

struct ModelGraph : Graph {
    /// Its steps are `like` this.
    std::string framework;
    Index opset = 0;
    std::vector<DeclaredTensor> inputs;
    std::vector<DeclaredTensor> declaredOutputs;
    std::map<std::string, std::string, std::less<>> metadata;
    /// Its weights were read from these files, which are named relative to its folder.
    std::vector<std::filesystem::path> companions;
    std::size_t bytes = 0;
    /// Returns a part as an ONNX file. It is unset where no runtime can take the model. Throws Error.
    std::function<std::string(const ModelPart&)> serialise;

    const DeclaredTensor* findInput(std::string_view name) const;
    /// Returns the name of every tensor that is fed or computed.
    Words tensorNames() const;
};

/// Returns the name with `_` for each character that is not a letter or a digit.
std::string plainName(std::string_view tensor);
/// The same for several, with a number after any that would repeat.
Words plainNames(const Words& tensors);

/// Returns the message for a name that no tensor of the model has.
std::string unknownTensor(const ModelGraph& model, const std::string& name);

/// Returns the file that a model names. Throws Error unless it lies in the model's own folder.
std::filesystem::path companionOf(const std::filesystem::path& model, const std::string& location);

} // namespace loupe
