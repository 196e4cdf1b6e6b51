#pragma once

#include <filesystem>
#include <optional>

namespace loupe {

/// These are the tightest limits of the process's control groups and those above them.
struct ContainerLimits {
    std::optional<std::size_t> bytes;
    std::optional<double> cores;
};

/// Reads versions 1 and 2 of control groups, from proc and sys under `root`.
ContainerLimits containerLimits(const std::filesystem::path& root = "/");

} // namespace loupe
