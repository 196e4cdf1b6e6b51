#pragma once

#include "engine/graph/experiment.h"
#include "engine/runtime/file_cache.h"

// A program shows a tensor by renaming NAME.npy, or NAME.npz with boxes, into the inbox.
namespace loupe {

inline constexpr std::size_t mostShownNames = 32;

/// Returns where the inbox is, whether or not it exists.
std::filesystem::path inboxFolder();
/// Makes the folder if need be. Throws Error if another user could put files in it.
void preparePrivateFolder(const std::filesystem::path& folder);

/// Returns whether the name is one that programs write, and not that of a file in progress or a lock.
bool isShownFile(const std::filesystem::path& path);
/// Throws Error unless it is a plain file of at most 1 GiB that holds arrays, and all of them load.
void checkShownFile(const std::filesystem::path& path, FileCache& files, const JobControl& control);

/// Returns whether some input reads this very file.
bool readsFile(const Experiment& experiment, const std::filesystem::path& path);
/// Adds its inputs, or points those of its name at it. Returns the one worth showing. Throws Error.
std::string adoptShownFile(Experiment& experiment, const std::filesystem::path& path);

} // namespace loupe
