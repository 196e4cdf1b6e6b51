#pragma once

#include "engine/io/progress.h"
#include "engine/runtime/executor.h"

// A script repeats one step in the framework that it behaves like, and compares the results.
namespace loupe {

struct ScriptReport {
    std::string framework;
    /// The tensors that are too large to write out went here. It is empty if the script stands alone.
    std::filesystem::path dataFile;
    /// These say what the framework has no counterpart for. The script says the same.
    Words notes;

    /// Returns the notes, and a word on any data file.
    Words remarks() const {
        Words all = notes;
        if (!dataFile.empty())
            all.push_back("The script reads " + dataFile.string() + "; keep the two together.");
        return all;
    }
};

/// Returns ".py", or ".js" for a step that is like TF.js.
std::string scriptExtension(const Experiment& experiment, const Step& step);

/// Throws Error if the step fails or its framework has no such op, or Cancelled.
ScriptReport exportScript(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                          const std::string& step, const std::filesystem::path& path,
                          const JobControl& control = {});

} // namespace loupe
