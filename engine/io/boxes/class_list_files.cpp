#include "engine/io/boxes/class_list_files.h"

#include <algorithm>
#include <array>

#include "engine/io/text/cells.h"

namespace loupe {
namespace {

constexpr std::array classListNames{"classes.txt", "data.yaml",     "dataset.yaml",    "data.yml",
                                    "obj.names",   "classes.names", "_darknet.labels", "labels.txt"};

} // namespace

bool isClassListName(const std::filesystem::path& path) {
    return std::ranges::count(classListNames, lowered(path.filename().string())) > 0;
}

std::optional<std::filesystem::path> classListNear(const std::filesystem::path& folder) {
    for (const std::filesystem::path& place :
         {folder, folder.parent_path(), folder.parent_path().parent_path()}) {
        for (const char* name : classListNames) {
            std::error_code unreadable;
            if (std::filesystem::is_regular_file(place / name, unreadable)) return place / name;
        }
    }
    return std::nullopt;
}

} // namespace loupe
