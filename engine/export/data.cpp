#include "engine/export/data.h"

#include <algorithm>

#include "engine/analysis/runs.h"
#include "engine/export/box_table.h"
#include "engine/io/arrays/npy.h"
#include "engine/io/arrays/tensor_csv.h"
#include "engine/io/images/encode.h"
#include "engine/io/literal.h"
#include "engine/io/text/cells.h"
#include "engine/io/write_file.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

void checkExtension(const fs::path& path, std::string_view kind) {
    const Words& extensions = extensionsFor(kind);
    if (std::ranges::count(extensions, extensionOf(path)) == 0)
        fail("{}: to save it as {}, the name must end in {}", path.string(), kind, listed(extensions));
}

/// Whether an input holds boxes shows only in `result`.
std::string kindOf(const Experiment& experiment, const DataRequest& request, const RunResult& result) {
    const std::string extension = extensionOf(request.path);
    if (!request.kind.empty()) return request.kind;
    if (extension == ".txt") return "yolo";
    const Step* step = experiment.findStep(request.subject.name);
    const LoadedFile* file = result.fileOf(request.subject.name);
    const bool boxes = hasRole(step, OpRole::KeepsBoxes) || hasRole(step, OpRole::ListsBoxes) ||
                       (file && file->kind == FileKind::Boxes);
    return extension == ".csv" && boxes && request.subject.output.empty() ? "boxes" : "tensor";
}

} // namespace

const Words& dataKinds() {
    static const Words kinds{"tensor", "boxes", "coco", "coco-results", "yolo", "yolo-labels"};
    return kinds;
}

const Words& extensionsFor(std::string_view kind) {
    static const std::map<std::string_view, Words> extensions{
        {"tensor", {".npy", ".csv", ".json", ".png", ".tif", ".tiff"}},
        {"boxes", {".csv", ".json"}},
        {"coco", {".json"}},
        {"coco-results", {".json"}},
        {"yolo", {".txt"}},
        {"yolo-labels", {".txt"}}};
    const auto found = extensions.find(kind);
    if (found == extensions.end()) throw Error(unknownWord("kind of data", kind, dataKinds()));
    return found->second;
}

std::vector<Reference> dataReferences(const Experiment& experiment, const DataRequest& request) {
    validate(experiment, request.subject);
    const std::string kind = kindOf(experiment, request, {});
    checkExtension(request.path, kind);
    return kind == "tensor" ? std::vector{request.subject} : boxReferences(experiment, request.subject);
}

void saveData(const Experiment& experiment, const RunResult& result, const DataRequest& request,
              const JobControl& control) {
    const std::string kind = kindOf(experiment, request, result);
    checkExtension(request.path, kind);
    if (kind == "tensor")
        return saveTensor(request.path, requireTensor(experiment, result, request.subject), control);

    BoxTable table = boxTableOf(experiment, result, request.subject);
    if (request.imageSize) table.set.frame.imageSize = request.imageSize;
    const auto write = kind == "coco"                        ? boxesCoco
                       : kind == "coco-results"              ? boxesCocoResults
                       : kind == "yolo"                      ? boxesYolo
                       : kind == "yolo-labels"               ? boxesYoloLabels
                       : extensionOf(request.path) == ".csv" ? boxesCsv
                                                             : boxesJson;
    writeFileAtomically(request.path, {write(table, control)}, control.stop);
}

void exportData(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                const DataRequest& request, const JobControl& control) {
    const RunResult result = executor.run(
        {experiment, settings, dataReferences(experiment, request), AlsoReport::EveryInput}, control.stop);
    saveData(experiment, result, request, control);
}

void saveTensor(const fs::path& path, const Tensor& tensor, const JobControl& control) {
    checkExtension(path, "tensor");
    const std::string extension = extensionOf(path);
    if (extension == ".npy") return saveNpy(path, tensor, control.stop);
    if (extension == ".json") {
        const auto watch = [&](Index done) { reportSometimes(control, done, tensor.size()); };
        return writeFileAtomically(path, {"{", literalMembers(tensor, watch), "}\n"}, control.stop);
    }
    const auto encode = extension == ".csv"   ? io::tensorCsv
                        : extension == ".png" ? io::encodePng
                                              : io::encodeTiff;
    const std::string bytes = within(path.string(), [&] { return encode(tensor, control); });
    writeFileAtomically(path, {bytes}, control.stop);
}

} // namespace loupe
