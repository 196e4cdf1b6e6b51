#pragma once

#include "app/command.h"
#include "engine/graph/named_files.h"
#include "engine/runtime/executor.h"

namespace loupe {

/// Declares --runtime, which takes effect as it is parsed.
void addRuntimeOption(Command& command);

/// Declares where to run, with --backend, --device, --forward and --threads.
class BackendOptions {
public:
    explicit BackendOptions(Command& command);

    /// Returns what the user asked for, without looking for devices. `backend` is empty if they left it open.
    RunSettings asGiven() const;
    /// Returns the settings with the default filled in. Throws Error if they asked for a device that is not
    /// there.
    RunSettings resolved() const;

private:
    std::string backend_;
    int device_ = -1;
    int forward_ = static_cast<int>(RunSettings{}.forward);
    int threads_ = 0;
};

/// Declares what every verb that runs an experiment takes: the file, those options, --input, --set and
/// --json.
class RunOptions {
public:
    /// An experiment that is optional and not given is an empty one.
    enum class Need { Required, Optional };
    explicit RunOptions(Command& command, Need experiment = Need::Required);

    /// Loads the experiment and applies the changes. Nothing is wanted yet.
    RunRequest request() const;
    /// Does the same for a verb that names a file of its own, which --option is for unless there is an
    /// --input.
    RunRequest requestBesideFile() const;
    /// Returns the options for a file that the verb names.
    Settings fileOptions() const;
    /// Returns the file and the flags that change it, as they would be typed again.
    Words arguments() const;
    /// From `request` on, it has the experiment and all that it names. A verb adds the files of its own
    /// flags.
    WriteGuard& guard() const { return guard_; }
    const std::string& path() const { return experiment_; }

    bool json = false;

private:
    bool isOptional_;
    std::string experiment_;
    std::optional<BackendOptions> backend_;
    Words inputs_;
    Words settings_;
    Words fileOptions_;
    mutable WriteGuard guard_;
};

/// Reads the value of --at.
Shape parseIndex(const std::string& text);

/// Reads the values of --option KEY=VALUE.
Settings parseFileOptions(const Words& assignments);

/// Saves the experiment. Any other that was under that name is kept as NAME.bak, and the user is told.
void saveKeepingBackup(const Experiment& experiment, const std::filesystem::path& path);

/// Prints each input and step that failed, and returns whether any did.
bool printFailures(const Experiment& experiment, const RunResult& result);

} // namespace loupe
