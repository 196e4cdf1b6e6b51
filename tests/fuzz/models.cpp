#include <algorithm>

#include "engine/io/loader/load_file.h"
#include "engine/io/models/model_graph.h"
#include "engine/io/read_file.h"
#include "tests/fuzz/targets.h"

namespace loupe::fuzz {

bool feedModel(std::string_view input) {
    const bool isJson = input.starts_with('{');
    const std::size_t end = isJson ? std::min(input.find('\0'), input.size()) : input.size();
    writeScratch("weights.bin", input.substr(std::min(end + 1, input.size())));
    return accepted([&] {
        const auto model =
            loadFile(writeScratch(isJson ? "model.json" : "model.onnx", input.substr(0, end)), {}).model;
        if (!model) return;
        for (const auto& constant : model->constants) accepted(constant.second);
        require(model->nodesBehind(model->outputs, {}).size() == model->nodes.size(), "each node has a flag");
        ModelPart whole{{}, model->outputs};
        for (const DeclaredTensor& fed : model->inputs)
            whole.inputs.emplace_back(fed.name, TensorSpec{DType::Float32, {1}});
        if (model->serialise) model->serialise(whole);
    });
}

Words modelSeeds() {
    Words seeds = filesEndingIn("tests/graphs", {".onnx"});
    for (const std::filesystem::path& folder : std::filesystem::directory_iterator(SOURCE_DIR "/tests/tfjs"))
        seeds.push_back(readWholeFile(folder / "model.json") + '\0' + readWholeFile(folder / "weights.bin"));
    return seeds;
}

} // namespace loupe::fuzz
