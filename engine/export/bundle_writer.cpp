#include <algorithm>
#include <set>

#include "engine/export/bundle.h"
#include "engine/export/file_names.h"
#include "engine/export/viewed_files.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/arrays/npy.h"
#include "engine/io/write_file.h"
#include "engine/io/zip_archive.h"
#include "engine/runtime/session.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

constexpr Index mostWrittenOut = 64;

constexpr std::string_view readMe =
    "This is a TensorLoupe experiment, with its input files in inputs/ and its results in expect/.\n\n"
    "    tensorloupe run FILE.zip    repeats it, and exits with 0 if the results are the same\n"
    "    tensorloupe FILE.zip        opens it in the window\n\n"
    "Once it is unzipped, name experiment.loupe.json instead.\n";

/// Returns the steps whose last bits may depend on the device, and those that follow from them.
std::set<std::string> inexactSteps(const Experiment& experiment) {
    std::set<std::string> names;
    for (const Step& step : experiment.steps) {
        const auto inherits = [&](const auto& port) { return names.contains(port.second.name); };
        if (opOf(step).variesByDevice || std::ranges::any_of(step.inputs, inherits)) names.insert(step.name);
    }
    return names;
}

/// Returns every step's result, and whatever else the experiment already checks.
std::vector<Expectation> wantedExpectations(const Experiment& experiment) {
    std::vector<Expectation> expectations = experiment.expectations;
    for (const Step& step : experiment.steps) {
        const Reference result{step.name, ""};
        if (std::ranges::count(experiment.expectations, result, &Expectation::of) == 0)
            expectations.push_back({result});
    }
    return expectations;
}

class Packer {
public:
    explicit Packer(FileCache& files) : files_(files) {}

    /// The experiment's paths are made relative to this folder, which does not exist.
    const fs::path root = "/bundle";
    std::vector<io::ZipMember> members;

    void pack(Source& source) {
        if (source.literal) return;
        fs::path& packed = packed_[source.file];
        if (packed.empty()) packed = packModel(source);
        if (packed.empty()) {
            const std::string extension = source.file.extension().string();
            packed = add("inputs/" + safeFileName(source.file.stem().string()),
                         extension.empty() ? "" : '.' + safeFileName(extension.substr(1)),
                         readWholeFile(source.file));
        }
        source.file = packed;
    }

    Source answer(const Reference& of, const Tensor& tensor) {
        if (tensor.size() <= mostWrittenOut) return {.literal = tensor};
        return {add("expect/" + safeFileName(of.text()), ".npy", npyFileBytes(tensor))};
    }

private:
    /// A model names the files of its weights, so it goes with them into a folder of its own.
    fs::path packModel(const Source& source) {
        const std::vector<fs::path> companions = companionsOf(source);
        if (companions.empty()) return {};
        const fs::path folder = names_.take("inputs/" + safeFileName(source.file.stem().string()), "");
        for (const fs::path& file : companions)
            members.push_back({folder / file, readWholeFile(companionOf(source.file, file))});
        members.push_back({folder / source.file.filename(), readWholeFile(source.file)});
        return root / members.back().name;
    }

    std::vector<fs::path> companionsOf(const Source& source) const try {
        if (source.file.extension() != ".onnx" && source.file.extension() != ".json") return {};
        const auto model = files_.load(source.file, source.options).file->model;
        return model ? model->companions : std::vector<fs::path>{};
    } catch (const Error&) {
        // A file that does not load is packed as it is, and fails in the same way there.
        return {};
    }

    fs::path add(const std::string& stem, const std::string& ending, std::string bytes) {
        members.push_back({names_.take(stem, ending), std::move(bytes)});
        return root / members.back().name;
    }

    FileCache& files_;
    UniqueNames names_;
    std::map<fs::path, fs::path> packed_;
};

} // namespace

Words exportBundle(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                   const fs::path& path, const JobControl& control) {
    const std::vector<Expectation> wanted = wantedExpectations(experiment);
    RunRequest request{experiment, settings};
    for (const Expectation& expectation : wanted) request.wanted.push_back(expectation.of);
    const RunResult result = executor.run(request, control.stop);

    Packer packer(executor.session().files());
    Experiment packed = experiment;
    for (Input& input : packed.inputs) {
        throwIfCancelled(control.stop);
        within(fmt::format("input \"{}\"", input.name), [&] { packer.pack(input.source); });
    }

    Words notes;
    if (std::exchange(packed.dataset, std::nullopt))
        notes.emplace_back("The labelled photos that it is scored on are left out of the bundle.");
    changeViewedPaths(packed, [&](const fs::path& file) {
        throwIfCancelled(control.stop);
        Source source{fs::absolute(file)};
        try {
            packer.pack(source);
        } catch (const Error& error) {
            notes.push_back(fmt::format("A view's file is left out of the bundle: {}", error.what()));
            return packer.root / "missing" / file.filename();
        }
        return source.file;
    });
    const std::set<std::string> inexact = inexactSteps(experiment);
    packed.expectations.clear();
    for (Expectation expectation : wanted) {
        throwIfCancelled(control.stop);
        const Tensor* tensor = result.find(expectation.of);
        if (!tensor) {
            notes.push_back(fmt::format("{} failed, so the bundle has no result for it: {}",
                                        expectation.of.text(), result.missing.at(expectation.of)));
            continue;
        }
        expectation.answer = packer.answer(expectation.of, *tensor);
        const DType dtype = tensor->dtype();
        if (inexact.contains(expectation.of.name) && isFloat(dtype) &&
            expectation.atol + expectation.rtol == 0) {
            const double lastBit = 1.0 / static_cast<double>(std::int64_t{1} << infoOf(dtype).fractionBits);
            expectation.rtol = isNarrowFloat(dtype) ? lastBit : dtype == DType::Float32 ? 1e-5 : 1e-13;
            expectation.atol = dtype == DType::Float64 ? 1e-14 : 1e-6;
        }
        packed.expectations.push_back(std::move(expectation));
    }

    packer.members.insert(packer.members.begin(),
                          {{"experiment.loupe.json", experimentText(packed, packer.root)},
                           {"README.txt", std::string(readMe)}});
    const std::string bytes = within(path.string(), [&] { return io::zipped(packer.members, control); });
    writeFileAtomically(path, {bytes}, control.stop);
    return notes;
}

} // namespace loupe
