#include "engine/io/loader/boxes_for_image.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

std::optional<FileInput> inSameFile(FileInput boxes, const fs::path& image, const JobControl& control,
                                    std::string* failure, SharedBoxFiles& files) {
    std::string problem;
    // The folder tells apart images that share a name.
    for (const fs::path& name : {image.filename(), image.parent_path().filename() / image.filename()}) {
        boxes.options["image"] = name.string();
        try {
            files.load(boxes.path, boxes.options, control);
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
    if (failure) *failure = problem;
    return std::nullopt;
}

} // namespace

std::optional<FileInput> boxesForImage(const FileInput& boxes, const fs::path& image,
                                       std::optional<std::array<double, 2>> imageSize,
                                       const JobControl& control, std::string* failure,
                                       SharedBoxFiles* parsed) {
    SharedBoxFiles own;
    SharedBoxFiles& files = parsed ? *parsed : own;
    FileInput next = boxes;
    if (imageSize && next.options.contains("size"))
        next.options["size"] = std::vector{(*imageSize)[0], (*imageSize)[1]};
    const bool shared = next.options.contains("image");
    if (auto found = shared ? inSameFile(next, image, control, failure, files) : std::nullopt) return found;

    // The labels of a.jpg may be in a.txt or in a.jpg.txt.
    for (const fs::path& stem : {image.stem(), image.filename()}) {
        FileInput sibling{boxes.path.parent_path() / (stem.string() + boxes.path.extension().string()),
                          next.options};
        sibling.options.erase("image");
        std::error_code error;
        if (!fs::is_regular_file(sibling.path, error)) continue;
        // An image with no objects has an empty label file.
        return fs::is_empty(sibling.path, error) ? std::nullopt : std::optional(sibling);
    }
    return shared ? std::nullopt : inSameFile(next, image, control, failure, files);
}

} // namespace loupe
