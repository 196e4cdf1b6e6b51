#include "engine/io/folder.h"

#include <algorithm>

#include "engine/io/text/cells.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// Sorts as plain text: each run of digits loses its zeros and gains its length.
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

std::optional<FileInput> inSameFile(FileInput boxes, const fs::path& image, const LoadControl& control,
                                    std::string* damage) {
    std::string problem;
    // The folder tells apart images that share a name.
    for (const fs::path& name : {image.filename(), image.parent_path().filename() / image.filename()}) {
        boxes.options["image"] = name.string();
        try {
            loadFile(boxes.path, boxes.options, control);
            return boxes;
        } catch (const AbsentImage&) {
            return std::nullopt;
        } catch (const AmbiguousFile& error) {
            problem = error.what();
        } catch (const Error& error) {
            problem = error.what();
            break;
        }
    }
    if (damage) *damage = problem;
    return std::nullopt;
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

std::optional<FileInput> boxesForImage(const FileInput& boxes, const fs::path& image,
                                       std::optional<std::array<double, 2>> imageSize,
                                       const LoadControl& control, std::string* damage) {
    FileInput next = boxes;
    if (imageSize && next.options.contains("size"))
        next.options["size"] = std::vector{(*imageSize)[0], (*imageSize)[1]};
    const bool shared = next.options.contains("image");
    if (auto found = shared ? inSameFile(next, image, control, damage) : std::nullopt) return found;

    // a.txt, or a.jpg.txt.
    for (const fs::path& stem : {image.stem(), image.filename()}) {
        FileInput sibling{boxes.path.parent_path() / (stem.string() + boxes.path.extension().string()),
                          next.options};
        sibling.options.erase("image");
        std::error_code error;
        if (!fs::is_regular_file(sibling.path, error)) continue;
        // An image with no objects has an empty label file.
        return fs::is_empty(sibling.path, error) ? std::nullopt : std::optional(sibling);
    }
    return shared ? std::nullopt : inSameFile(next, image, control, damage);
}

} // namespace loupe
