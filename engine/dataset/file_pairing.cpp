#include "engine/dataset/file_pairing.h"

#include <algorithm>

#include "engine/io/images/folder.h"
#include "engine/io/text/cells.h"

namespace loupe {

namespace fs = std::filesystem;

std::string extensionOf(const fs::path& path) {
    const std::string name = path.filename().string();
    return lowered(name.substr(std::min(name.rfind('.'), name.size())));
}

const Words& boxExtensions() {
    static const Words extensions{".csv", ".tsv", ".txt", ".xml", ".json"};
    return extensions;
}

std::vector<fs::path> filesEndingIn(const fs::path& folder, const Words& extensions) {
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        std::error_code brokenLink;
        if (!entry->path().filename().string().starts_with('.') && entry->is_regular_file(brokenLink) &&
            std::ranges::count(extensions, extensionOf(entry->path())) > 0)
            files.push_back(entry->path());
    }
    if (error) fail("{}: cannot list the folder: {}", folder.string(), error.message());
    std::ranges::sort(files, naturallyBefore, [](const fs::path& path) { return path.filename().string(); });
    return files;
}

std::optional<fs::path> namesake(const fs::path& file, const fs::path& folder, const Words& extensions) {
    for (const std::string& extension : extensions) {
        for (const fs::path& stem : {file.stem(), file.filename()}) {
            const fs::path path = folder / (stem.string() + extension);
            std::error_code unreadable;
            if (fs::is_regular_file(path, unreadable)) return path;
        }
    }
    return std::nullopt;
}

std::vector<fs::path> foldersOfLabels(const fs::path& images) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(images));
    std::vector<fs::path> folders{folder, folder.parent_path() / "labels"};
    if (folder.parent_path().filename() == "images")
        folders.push_back(folder.parent_path().parent_path() / "labels" / folder.filename());
    return folders;
}

FileInput inPlaceOf(const FileInput& former, const fs::path& file) {
    const bool alike = extensionOf(former.path) == extensionOf(file) ||
                       (hasImageExtension(former.path.string()) && hasImageExtension(file.string()));
    return {fs::absolute(file), alike ? former.options : Settings{}};
}

} // namespace loupe
