#include "engine/edit/shown_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "engine/edit/edits.h"
#include "engine/io/read_file.h"

namespace loupe {
namespace {

constexpr std::uintmax_t mostShownBytes = (std::uintmax_t{1} << 30) + (1 << 20);

std::string variableOr(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

bool holdsBoxes(const std::filesystem::path& path) {
    return path.extension() == ".npz";
}

Source pictureIn(const std::filesystem::path& path) {
    return {path, holdsBoxes(path) ? Settings{{"key", "image"}} : Settings{}};
}

Source boxesIn(const std::filesystem::path& path) {
    return {path, {{"box_format", "xyxy"}}};
}

/// Undoes the writer's escapes, and replaces what a name may not hold.
std::string nameOfShown(const std::filesystem::path& path) {
    const std::string stem = path.stem().string();
    std::string name;
    for (std::size_t i = 0; i < stem.size(); ++i) {
        unsigned char code = stem[i];
        const char* digits = stem.data() + i + 1;
        if (code == '%' && i + 2 < stem.size() &&
            std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2)
            i += 2;
        name += code < ' ' || code == '.' || code == ',' || code == '=' ? '_' : static_cast<char>(code);
    }
    return printable(name);
}

} // namespace

std::filesystem::path inboxFolder() {
    const std::string chosen = variableOr("TENSORLOUPE_INBOX"), runtime = variableOr("XDG_RUNTIME_DIR");
    if (!chosen.empty()) return (std::filesystem::absolute(chosen) / "").lexically_normal().parent_path();
    return runtime.empty() ? fmt::format("/tmp/tensorloupe-inbox-{}", geteuid())
                           : runtime + "/tensorloupe-inbox";
}

void preparePrivateFolder(const std::filesystem::path& folder) {
    const bool isChosen = !variableOr("TENSORLOUPE_INBOX").empty();
    std::error_code seenBelow;
    std::filesystem::create_directories(folder.parent_path(), seenBelow);
    mkdir(folder.c_str(), 0700);
    struct stat status {};
    if ((isChosen ? stat : lstat)(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() || (status.st_mode & (isChosen ? 002 : 077)) != 0)
        fail("{} is not a private folder of yours", folder.string());
}

bool isShownFile(const std::filesystem::path& path) {
    return !path.filename().string().starts_with('.') && (path.extension() == ".npy" || holdsBoxes(path));
}

void checkShownFile(const std::filesystem::path& path, FileCache& files, const JobControl& control) {
    within(path.string(), [&] {
        std::error_code gone;
        if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, gone)))
            fail("it is not a plain file");
        const InputFile file(path);
        if (file.size() > mostShownBytes) fail("it is over the limit of 1 GiB");
        // Other files are told by their contents, but nothing else belongs here.
        if (!file.head(4).starts_with(holdsBoxes(path) ? "PK" : "\x93NUM"))
            fail("it is not a {} file", path.extension().string());
    });
    files.load(path, pictureIn(path).options, control);
    if (holdsBoxes(path)) files.load(path, boxesIn(path).options, control);
}

bool readsFile(const Experiment& experiment, const std::filesystem::path& path) {
    return std::ranges::any_of(experiment.inputs,
                               [&](const Input& input) { return input.source.file == path; });
}

std::string adoptShownFile(Experiment& experiment, const std::filesystem::path& path) {
    const auto isInInbox = [&](const Input& input) {
        return input.source.file.parent_path() == path.parent_path();
    };
    std::string picture, boxes;
    for (const Input& input : experiment.inputs) {
        if (isInInbox(input) && input.source.file.stem() == path.stem())
            (input.source.options.contains("box_format") ? boxes : picture) = input.name;
    }
    // Writers delete their oldest files beyond this many, so a loop that numbers its names leaves no trail.
    Words pictures;
    for (const Input& input : experiment.inputs) {
        if (isInInbox(input) && !input.source.options.contains("box_format")) pictures.push_back(input.name);
    }
    if (picture.empty() && pictures.size() >= mostShownNames) {
        const std::filesystem::path oldest = experiment.findInput(pictures.front())->source.file;
        for (const Input& input : std::vector(experiment.inputs)) {
            if (input.source.file == oldest && readersOf(experiment, input.name).empty())
                removeNode(experiment, input.name);
        }
    }

    const auto put = [&](std::string& name, const std::string& stem, const Source& source) {
        name.empty() ? void(name = addInput(experiment, stem, source))
                     : replaceInput(experiment, name, source);
    };
    put(picture, nameOfShown(path), pictureIn(path));
    if (!holdsBoxes(path) && !boxes.empty() && readersOf(experiment, boxes).empty())
        removeNode(experiment, boxes);
    if (holdsBoxes(path)) put(boxes, picture + " boxes", boxesIn(path));
    return holdsBoxes(path) ? boxes : picture;
}

} // namespace loupe
