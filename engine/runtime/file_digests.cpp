#include "engine/runtime/file_digests.h"

#include "engine/io/models/model_graph.h"
#include "engine/runtime/fingerprint.h"

namespace loupe {

std::map<std::string, std::string> digestsOfFiles(const Experiment& experiment, const RunResult& result) {
    constexpr std::size_t samples = 256, sampleBytes = 4096;
    std::map<std::string, std::string> digests;
    for (const auto& [name, source] : experiment.inputs) {
        const LoadedFile* file = result.fileOf(name);
        if (!file || source.literal) continue;
        Fingerprint digest;
        digest.add(std::to_string(file->model ? file->model->bytes : 0));
        for (const Tensor* tensor : {&file->tensor, &file->scores, &file->classes}) {
            digest.add(specText(tensor->spec()));
            if (tensor->dtype() == DType::String) continue;
            const std::string_view bytes(static_cast<const char*>(tensor->data()), tensor->buffer().bytes());
            for (std::size_t at = 0; at < bytes.size(); at += std::max(sampleBytes, bytes.size() / samples))
                digest.add(bytes.substr(at, sampleBytes));
        }
        digests[name] = digest.finish().substr(0, 16);
    }
    return digests;
}

} // namespace loupe
