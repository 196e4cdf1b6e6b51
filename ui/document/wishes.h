#pragma once

#include "engine/graph/experiment.h"
#include "engine/runtime/file_cache.h"

// Which files a gesture means. All of this looks at the disk, so it runs on a worker.
namespace loupe {

/// In place of an input to replace: the file is what the user's own code gave for the selected step.
/// No name holds '=', so it cannot be taken for one.
inline constexpr std::string_view asOwnResult = "=result";

/// A file to read, and where it goes.
struct Wish {
    Source source;
    /// The input that it replaces; empty for a new one.
    std::string replacing;
    /// The reading is settled, so other plausible ones are no reason to ask.
    bool settled = false;
    /// The input is pointed at it all the same, so that it says so in place of
    /// showing the last image's boxes on this one.
    bool unreadable = false;
};

/// A folder stands for its first image and that image's boxes. Throws Error.
std::vector<Wish> wishesFor(const std::vector<std::filesystem::path>& paths, const std::string& replacing);

/// The image `pages` further on in the folder, and its boxes for each of `boxes`. Throws Error.
std::vector<Wish> wishesForPage(const Input& image, const std::vector<Input>& boxes, int pages,
                                FileCache& files, const std::stop_token& stop);

} // namespace loupe
