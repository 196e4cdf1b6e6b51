#pragma once

#include <onnx/onnx_pb.h>

#include "engine/io/models/model_graph.h"
#include "engine/io/source.h"

// These rewrite an ONNX model in its own classes. Each throws Error.
namespace loupe::io {

/// Reads external data into the model, and returns where it came from.
std::vector<std::filesystem::path> embedExternalData(onnx::ModelProto& model, Source& source);

/// Replaces each call of a local function by the function's nodes.
void inlineFunctions(onnx::ModelProto& model);

/// `graph` was read from `model`.
std::string serialisedPart(const onnx::ModelProto& model, const ModelGraph& graph, const ModelPart& part);

} // namespace loupe::io
