#pragma once

#include <filesystem>

#include "engine/io/json.h"

namespace loupe {

/// This names the labelled photos that an experiment is scored on. None of it changes what runs. Paths are
/// absolute.
struct DatasetSource {
    /// It is a file of boxes, or a folder with a file for each photo.
    std::filesystem::path truth;
    Settings options;
    /// These two are looked for near the truth if they are empty.
    std::filesystem::path photos;
    std::filesystem::path classList;
    /// It is spelled as after `--classes`, and empty for the likeliest rule.
    std::string classRule;
    /// It is spelled as after `--with`, and empty for no comparison.
    std::string with;

    bool operator==(const DatasetSource&) const = default;
};

/// Returns nothing for a value that is not such a record. Its paths are relative to `folder`.
std::optional<DatasetSource> datasetSourceIn(const Json& value, const std::filesystem::path& folder);
Json datasetSourceJson(const DatasetSource& dataset, const std::filesystem::path& folder);

} // namespace loupe
