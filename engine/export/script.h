#pragma once

#include "engine/io/progress.h"
#include "engine/runtime/executor.h"

// A script that repeats one step in the framework that it behaves like, and compares the results.
namespace loupe {

struct ScriptReport {
    std::string framework;
    /// Where the tensors that are too large to write out went; empty if the script stands alone.
    std::filesystem::path dataFile;
    /// What the framework has no counterpart for. The script says the same.
    Words notes;

    /// The notes, and a word on any data file.
    Words remarks() const {
        Words all = notes;
        if (!dataFile.empty())
            all.push_back("The script reads " + dataFile.string() + "; keep the two together.");
        return all;
    }
};

/// ".py", or ".js" for a step that is like TF.js.
std::string scriptExtension(const Experiment& experiment, const Step& step);

/// Throws Error if the step fails or its framework has no such op, or Cancelled.
ScriptReport exportScript(const Experiment& experiment, const RunSettings& settings, const std::string& step,
                          const std::filesystem::path& path, const ExportControl& control = {});

} // namespace loupe
