#include "engine/io/images/folder.h"

#include <algorithm>

#include "engine/io/text/cells.h"
#include "kernels/error.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// Returns a key that sorts naturally as plain text: each run of digits loses its leading zeros and is
/// prefixed with its length.
std::string naturalKey(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    std::string key;
    while (!name.empty()) {
        const std::string_view letters = name.substr(0, name.find_first_of(digits));
        name.remove_prefix(letters.size());
        std::string_view number = name.substr(0, name.find_first_not_of(digits));
        name.remove_prefix(number.size());
        key += lowered(letters);
        if (number.empty()) break;
        while (number.starts_with('0')) number.remove_prefix(1);
        key += fmt::format("{:04}{}", number.size(), number);
    }
    return key;
}

} // namespace

bool hasImageExtension(std::string_view name) {
    static const std::vector<std::string_view> extensions = split(
        ".png .jpg .jpeg .jpe .jfif .tif .tiff .bmp .dib .webp .pbm .pgm .ppm .pnm .pam .pfm .exr", " ");
    const std::size_t dot = name.rfind('.');
    return dot != name.npos && std::ranges::count(extensions, lowered(name.substr(dot))) > 0;
}

bool naturallyBefore(std::string_view a, std::string_view b) {
    return std::pair(naturalKey(a), a) < std::pair(naturalKey(b), b);
}

std::vector<fs::path> imagesInFolder(const fs::path& folder) {
    std::vector<std::pair<std::string, std::string>> keyedNames;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        std::error_code brokenLink;
        if (!name.starts_with('.') && hasImageExtension(name) && entry->is_regular_file(brokenLink)) {
            keyedNames.emplace_back(naturalKey(name), name);
        }
    }
    if (error) fail("{}: cannot list the folder: {}", folder.string(), error.message());
    std::ranges::sort(keyedNames);
    std::vector<fs::path> images;
    for (const auto& [key, name] : keyedNames) images.push_back(folder / name);
    return images;
}

} // namespace loupe
