#pragma once

#include "engine/evaluation/truth.h"

namespace loupe::evaluation {

/// These are the files of a folder that go with the images of the truth.
struct PairedFiles {
    std::filesystem::path folder;
    /// A path is empty for an image that has no file.
    std::vector<std::filesystem::path> files;
    /// These files go with no image.
    Words others;

    bool hasAny() const {
        return std::ranges::any_of(files, [](const auto& file) { return !file.empty(); });
    }
};

/// With no `endings`, the files are photos. Throws Error.
PairedFiles pairFiles(const Truth& truth, const std::filesystem::path& folder, const Words& endings = {});

/// Returns the photos in `source.photos`. Without that, it takes whichever folder has the most, of those
/// where datasets keep them and `alsoTried`; and that may be none. Throws Error.
PairedFiles findPhotos(const Truth& truth, const DatasetSource& source,
                       const std::filesystem::path& alsoTried = {});

} // namespace loupe::evaluation
