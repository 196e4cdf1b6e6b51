#pragma once

#include <filesystem>

// Bundles are unpacked into the user's data folder. A folder there goes once it is out of use, unless a saved
// experiment reads from it.
namespace loupe {

/// Returns the folder for the bundle of this name, holds it until the program ends, and prunes the others.
/// Throws Error.
std::filesystem::path takeUnpackedFolder(const std::string& name);

/// If the file was unpacked from a bundle, its folder is never pruned from now on.
void keepIfUnpacked(const std::filesystem::path& file);

} // namespace loupe
