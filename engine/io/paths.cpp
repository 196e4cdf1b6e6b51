#include "engine/io/paths.h"

namespace loupe {

std::filesystem::path tidyPath(const std::filesystem::path& path) {
    std::filesystem::path tidy;
    for (const std::filesystem::path& part : std::filesystem::absolute(path)) {
        std::error_code error;
        if (part == ".." && is_symlink(tidy, error)) {
            if (const auto target = canonical(tidy, error); !error) tidy = target;
        }
        if (part != ".") tidy = part == ".." ? tidy.parent_path() : tidy / part;
    }
    return tidy;
}

} // namespace loupe
