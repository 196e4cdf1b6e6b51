#include "engine/evaluation/output_folder.h"

#include <unistd.h>

#include "engine/evaluation/evidence.h"
#include "engine/io/write_file.h"

namespace loupe::evaluation {
namespace {

namespace fs = std::filesystem;

constexpr std::array evidenceNames{"report.html",  "report.pdf",      "misses.csv",
                                   "results.json", "evaluation.json", "coco-truth.json"};

} // namespace

void prepareOutputFolder(const fs::path& folder, const EvaluationRequest& request,
                         const fs::path& experimentFile) {
    std::vector<fs::path> read{experimentFile, request.dataset.truth, request.dataset.classList,
                               CompareTarget::fileIn(request.dataset.with).value_or("")};
    if (request.results) read.push_back(request.results->path);
    for (const Input& input : request.experiment.inputs) read.push_back(input.source.file);
    for (const BatchFolder& each : request.each) read.push_back(each.folder);
    std::error_code error;
    for (const fs::path& path : read) {
        if (fs::equivalent(path, folder, error) && fs::is_directory(path, error))
            fail(
                "{} holds boxes that are read, and the evidence would be taken for more; choose another "
                "folder",
                folder.string());
        for (const char* name : evidenceNames) {
            if (fs::equivalent(path, folder / name, error))
                fail("{} is read, and would be overwritten; choose another folder", (folder / name).string());
        }
    }
    fs::create_directories(folder, error);
    if (error) fail("cannot make the folder {}: {}", folder.string(), error.message());
    if (access(folder.c_str(), W_OK) != 0)
        fail("cannot write in {}: {}", folder.string(), std::generic_category().message(errno));
}

fs::path makeNewFolder(const fs::path& parent, const std::string& name) {
    for (int number = 1;; ++number) {
        const fs::path folder = parent / (number == 1 ? name : fmt::format("{}-{}", name, number));
        std::error_code error;
        if (fs::create_directory(folder, error)) return folder;
        if (error && error != std::errc::file_exists)
            fail("cannot make the folder {}: {}", folder.string(), error.message());
    }
}

void saveEvidence(const fs::path& folder, const Evaluation& evaluation, std::string_view html,
                  std::string_view pdf, const std::stop_token& stop) {
    std::string json;
    writeEvaluationJson(evaluation, [&](std::string_view piece) { json += piece; });
    const std::string misses = missesCsv(evaluation), results = cocoResults(evaluation.here),
                      truth = cocoTruth(evaluation.here);
    const std::array<std::string_view, evidenceNames.size()> contents{html,    pdf,  misses,
                                                                      results, json, truth};
    std::vector<FileContents> files;
    for (std::size_t i = 0; i < contents.size(); ++i)
        files.push_back({folder / evidenceNames[i], contents[i]});
    writeFilesTogether(files, stop);
}

} // namespace loupe::evaluation
