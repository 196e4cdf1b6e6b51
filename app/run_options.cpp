#include "app/run_options.h"

#include <climits>

#include "engine/analysis/runs.h"
#include "engine/edit/overrides.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/json.h"
#include "engine/network/networks.h"
#include "engine/runtime/devices.h"

namespace loupe {

void addRuntimeOption(Command& command) {
    const auto take = [](const std::string& path) { setRuntimeLibrary(std::filesystem::absolute(path)); };
    command.callback("--runtime", "LIBRARY", take, "Run networks in this libonnxruntime.so.");
}

BackendOptions::BackendOptions(Command& command) {
    command.choice("--backend", backend_, {backendNames.begin(), backendNames.end()},
                   "Default: opencl with a GPU, else cpu.");
    command.number("--device", device_, 0, INT_MAX, "The OpenCL device, as 'devices' numbers them.");
    command.number("--forward", forward_, 0, INT_MAX,
                   "Under opencl, steps on at most N host elements run on cpu. Default 128; 0 is off.");
    command.number("--threads", threads_, 1, 1024,
                   "Threads for the cpu backend and for networks. Default: all cores.");
    addRuntimeOption(command);
}

RunSettings BackendOptions::asGiven() const {
    return {backend_.empty() && device_ >= 0 ? "opencl" : backend_, std::max(0, device_), forward_, threads_};
}

RunSettings BackendOptions::resolved() const {
    RunSettings settings = asGiven();
    if (settings.backend.empty()) settings.backend = mayHaveGpu() ? findDevices().defaultBackend() : "cpu";
    if (settings.backend != "opencl") return settings;
    if (const std::string problem = findDevices().unsupportedReason(settings.device); !problem.empty())
        fail("cannot run on opencl: {}", problem);
    return settings;
}

RunOptions::RunOptions(Command& command, Need experiment) : isOptional_(experiment == Need::Optional) {
    command.positional("EXPERIMENT", experiment_, "A .loupe.json file, or a .zip bundle.", !isOptional_);
    backend_.emplace(command);
    command.repeated("--input", "NAME=FILE", inputs_, "Read an input from another file.");
    command.repeated("--set", "STEP.ATTR=VALUE", settings_,
                     "Change an attribute, STEP.like, STEP.backend, INPUT.OPTION or FILTER.preset.");
    command.repeated("--option", "KEY=VALUE", fileOptions_, "How to read the files named here.");
    command.flag("--json", json, "Print JSON.");
}

Settings RunOptions::fileOptions() const {
    return inputs_.empty() ? parseFileOptions(fileOptions_) : Settings{};
}

Words RunOptions::arguments() const {
    Words words{experiment_};
    for (const auto& [flag, values] :
         {std::pair{"--input", &inputs_}, {"--option", &fileOptions_}, {"--set", &settings_}}) {
        for (const std::string& value : *values) words.insert(words.end(), {flag, value});
    }
    return words;
}

void RunOptions::protectSources(const Experiment& experiment, const std::filesystem::path& output) const {
    std::error_code absent;
    if (std::filesystem::equivalent(output, experiment_, absent))
        fail("{} is the experiment itself; choose another name", output.string());
    protectInputs(experiment, output);
}

void RunOptions::protectFromExport(const Experiment& experiment, const std::filesystem::path& output) const {
    protectSources(output.extension() == ".npy" ? Experiment{} : experiment, output);
}

RunRequest RunOptions::request() const {
    if (inputs_.empty() && !fileOptions_.empty())
        fail("--option goes with --input; for a file in the experiment, use --set INPUT.OPTION=VALUE");
    return requestBesideFile();
}

RunRequest RunOptions::requestBesideFile() const {
    Experiment experiment = isOptional_ && experiment_.empty() ? Experiment{} : loadExperiment(experiment_);
    for (const std::string& text : inputs_) {
        within("--input " + text, [&] {
            const auto [name, file] = splitAssignment(text, "NAME=FILE");
            replaceInputFile(experiment, name, file);
            for (const auto& [key, value] : parseFileOptions(fileOptions_))
                experiment.findInput(name)->source.options[key] = value;
            validate(experiment);
        });
    }
    for (const std::string& text : settings_) {
        within("--set " + text, [&] {
            const auto [target, value] = splitAssignment(text, "STEP.ATTR=VALUE");
            applySetting(experiment, target, value);
        });
    }
    return {std::move(experiment), backend_->resolved()};
}

Settings parseFileOptions(const Words& assignments) {
    Settings options;
    for (const std::string& text : assignments) {
        within("--option " + text, [&] {
            const auto [key, value] = splitAssignment(text, "KEY=VALUE");
            options[key] = parseSetting(value);
        });
    }
    return options;
}

void protectInputs(const Experiment& experiment, const std::filesystem::path& output) {
    for (const Input& input : experiment.inputs) {
        std::error_code absent;
        if (std::filesystem::equivalent(output, input.source.file, absent))
            fail("{} is the file of input {}; choose another name", output.string(), input.name);
    }
}

bool printFailures(const Experiment& experiment, const RunResult& result) {
    const Words failures = failuresOf(experiment, result);
    for (const std::string& failure : failures) printMessage(failure);
    return !failures.empty();
}

} // namespace loupe
