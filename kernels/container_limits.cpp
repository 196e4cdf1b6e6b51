#include "kernels/container_limits.h"

#include <fstream>

namespace loupe {
namespace {

/// Returns nothing for a file that is absent, and for "max" and -1, which mean no limit.
std::optional<double> limitIn(const std::filesystem::path& file, int place = 0) {
    std::ifstream stream(file);
    double number = 0;
    for (int skipped = 0; skipped <= place; ++skipped) stream >> number;
    return stream && number > 0 ? std::optional(number) : std::nullopt;
}

template <class Number>
void tighten(std::optional<Number>& limit, std::optional<double> given, std::optional<double> per = 1) {
    if (given && per && (!limit || *given / *per < static_cast<double>(*limit)))
        limit = static_cast<Number>(*given / *per);
}

} // namespace

ContainerLimits containerLimits(const std::filesystem::path& root) {
    ContainerLimits limits;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string id, controllers, group;
         getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, group);) {
        // A container sees its own group at the top, whatever name the line gives it.
        for (auto inside = std::filesystem::path(group).relative_path();; inside = inside.parent_path()) {
            const std::filesystem::path folder = root / "sys/fs/cgroup" / controllers / inside;
            tighten(limits.bytes, limitIn(folder / "memory.max"));
            tighten(limits.bytes, limitIn(folder / "memory.limit_in_bytes"));
            tighten(limits.cores, limitIn(folder / "cpu.max"), limitIn(folder / "cpu.max", 1));
            tighten(limits.cores, limitIn(folder / "cpu.cfs_quota_us"),
                    limitIn(folder / "cpu.cfs_period_us"));
            if (inside.empty()) break;
        }
    }
    return limits;
}

} // namespace loupe
