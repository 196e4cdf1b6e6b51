#pragma once

#include "engine/analysis/trials.h"

namespace loupe {

/// What an experiment is compared with.
struct CompareTarget {
    enum class Kind { Backend, Framework, Changes, Precision, File };

    Kind kind = Kind::Backend;
    /// A backend; a framework, or "default" for none; or "float16", "bfloat16" or "int8".
    std::string name = "reference";
    SettingChanges settings;
    /// The result for one reference.
    Source file;

    /// Reads what follows `--with`: one of those names, STEP.ATTR=VALUE with commas between several, or a
    /// file, which may be marked as `file:PATH`. Throws Error.
    static CompareTarget parse(std::string_view text);
    /// The path as written, if `parse` takes the text for a file.
    static std::optional<std::filesystem::path> fileIn(std::string_view text);
    /// What `parse` reads back. A file's options are not in it.
    std::string text() const;
    /// For people: "TF.js", "kept.iou_threshold=0.4", "theirs.npy".
    std::string title() const;
};

inline const Words targetPrecisions{"float16", "bfloat16", "int8"};
/// Every framework that some op can be like.
const Words& allFrameworks();

/// An experiment and where it runs.
struct Side {
    Experiment experiment;
    RunSettings settings;
    /// Under a precision, the added step that holds a float tensor's rounded values.
    std::map<Reference, Reference> held;
    /// What was assumed or left alone.
    Words notes;

    /// Where this side has the values of one of the original's references.
    Reference at(const Reference& reference) const {
        return held.contains(reference) ? held.at(reference) : reference;
    }
};

/// The experiment as the other side runs it, under the same names. A precision needs a run, for dtypes and
/// ranges. A file has no side. Throws Error and Cancelled.
Side sideOf(Executor& executor, const Experiment& experiment, const RunSettings& settings,
            const CompareTarget& against, const std::stop_token& stop = {});

} // namespace loupe
