#pragma once

#include "engine/analysis/runs.h"
#include "engine/analysis/setting_changes.h"

namespace loupe {

/// This is what an experiment is compared with.
struct CompareTarget {
    enum class Kind { Backend, Framework, Changes, Precision, File, Model };

    Kind kind = Kind::Backend;
    /// This names a backend, a framework ("default" for none) or one of `targetPrecisions`.
    std::string name = "reference";
    SettingChanges settings;
    /// It holds the result for one reference, or the other model.
    Source file;

    /// Reads what follows `--with`: one of those names, STEP.ATTR=VALUE with commas between several, or a
    /// file, which may be marked as `file:PATH` and is a model if it ends in .onnx. Throws Error.
    static CompareTarget parse(std::string_view text);
    /// Returns the path as written, if `parse` takes the text for a file.
    static std::optional<std::filesystem::path> fileIn(std::string_view text);
    static bool isModel(const std::filesystem::path& file);
    /// Returns what `parse` reads back. A file's options are not in it.
    std::string text() const;
    /// Returns a name to show, such as "TF.js", "kept.iou_threshold=0.4" or "theirs.npy".
    std::string title() const;
};

inline const Words targetPrecisions{"float16", "bfloat16", "int8"};
/// Returns every framework that some op can be like.
const Words& allFrameworks();
/// Returns whether its op has rules for the framework, or for the family that it belongs to.
bool canBeLike(const Step& step, const std::string& framework);

/// One side of a comparison is an experiment and the settings that it runs with.
struct Side {
    Experiment experiment;
    RunSettings settings;
    /// Under a precision, this maps each float tensor to the added step that holds its rounded values. With
    /// another model, it maps each inner tensor to that model's.
    std::map<Reference, Reference> held;
    Words notes;
    /// These float tensors could not be held in the precision, or the framework has no rules for these steps.
    std::vector<Reference> leftAlone;

    /// Returns where this side has the values of one of the original's references.
    Reference at(const Reference& reference) const {
        return held.contains(reference) ? held.at(reference) : reference;
    }
};

/// Returns the experiment as the other side runs it, under the same names. A precision needs a run, for
/// dtypes and ranges. A file has no side. Throws Error and Cancelled.
Side sideOf(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
            const CompareTarget& against, const std::stop_token& stop = {});

} // namespace loupe
