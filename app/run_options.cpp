#include "app/run_options.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "engine/analysis/runs.h"
#include "engine/edit/overrides.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/json.h"
#include "engine/io/paths.h"
#include "engine/io/read_file.h"
#include "engine/io/write_file.h"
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
            if (const Input* former = experiment.findInput(name);
                former && former->source.file != tidyPath(std::filesystem::current_path() / file))
                guard_.add({{former->source.file, "the experiment's own file for input " + name}});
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
    guard_.add({{experiment_, "the experiment itself"}});
    guard_.add(filesNamedBy(experiment));
    return {std::move(experiment), backend_->resolved()};
}

Shape parseIndex(const std::string& text) {
    const Setting setting = parseSetting('[' + text + ']');
    const auto* numbers = std::get_if<std::vector<double>>(&setting);
    const auto isIndex = [](double number) {
        return number == std::trunc(number) && std::fabs(number) <= maxElements;
    };
    if (!numbers || !std::ranges::all_of(*numbers, isIndex))
        fail("--at must be whole numbers with commas between, got \"{}\"", text);
    return {numbers->begin(), numbers->end()};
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

void saveKeepingBackup(const Experiment& experiment, const std::filesystem::path& path) {
    const WriteGuard guard(filesNamedBy(experiment));
    WriteGuard::check(path);
    std::error_code absent;
    const std::string former = is_regular_file(path, absent) ? readWholeFile(path) : "";
    if (!former.empty() && former != experimentText(experiment, experimentFolder(path))) {
        std::string backup = path.string() + ".bak";
        for (int number = 2; std::filesystem::exists(backup, absent) && readWholeFile(backup) != former;
             ++number)
            backup = fmt::format("{}.bak{}", path.string(), number);
        writeFileAtomically(backup, {former});
        printMessage(fmt::format("{} was there already, and is kept as {}", path.string(), backup));
    }
    saveExperiment(experiment, path);
}

bool printFailures(const Experiment& experiment, const RunResult& result) {
    const Words failures = failuresOf(experiment, result);
    for (const std::string& failure : failures) printMessage(failure);
    return !failures.empty();
}

} // namespace loupe
