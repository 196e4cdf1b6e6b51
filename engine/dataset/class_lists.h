#pragma once

#include <filesystem>

#include "engine/boxes/box_set.h"
#include "engine/io/boxes/class_list_files.h"

// These give names to classes that a file only numbers.
namespace loupe {

/// Reads a name from each line, from class 0, or else the `names` of a .yaml file. Throws Error.
ClassNames classNamesInFile(const std::filesystem::path& path);

struct UsualClasses {
    /// It names the dataset, such as "COCO".
    std::string source;
    ClassNames names;
};
/// Returns the names of the well-known dataset that has so many class numbers, if there is one.
std::optional<UsualClasses> usualClasses(Index count);

/// Returns the category id of each of COCO's 80 classes.
const std::vector<Index>& cocoCategoryIds();

} // namespace loupe
