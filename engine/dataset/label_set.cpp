#include "engine/dataset/label_set.h"

#include <algorithm>

#include "engine/dataset/class_lists.h"
#include "engine/dataset/class_table.h"
#include "engine/io/boxes/parsed_boxes.h"
#include "engine/io/paths.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

struct LabelFile {
    fs::path path;
    /// It is null for a blank file, and for one that failed.
    std::shared_ptr<const io::ParsedBoxes> boxes;
    std::string error;

    void read(const Settings& options, const std::stop_token& stop) {
        try {
            boxes = parseBoxFile(path, options, {stop});
            error.clear();
        } catch (const Error& failure) {
            boxes.reset();
            error = failure.what();
        }
    }
    bool isYolo() const { return boxes && boxes->list().format.starts_with("YOLO"); }
};

/// A few large boxes read as well in other ways, so one file alone may not show what its folder holds.
void settleYoloFiles(std::vector<LabelFile>& files, Settings options, const std::stop_token& stop) {
    const auto example = std::ranges::find_if(files, &LabelFile::isYolo);
    if (example == files.end() || !options.empty()) return;
    const std::string& format = example->boxes->list().format;
    options["format"] = format == "YOLO" ? "yolo" : format == "YOLO poses" ? "yolo_pose" : "yolo_polygons";
    for (LabelFile& file : files) {
        if (!file.isYolo() && (file.boxes || !file.error.empty())) file.read(options, stop);
    }
}

Rect rectOf(const io::BoxFormat& format, const io::Box& stored) {
    Rect rect = Rect::between(format.corners(stored));
    if (format.kind != io::BoxFormat::Kind::Corners)
        rect = {rect.x, rect.y, stored[format.order[2]], stored[format.order[3]]};
    return rect;
}

void requireImageCount(std::size_t images) {
    constexpr std::size_t mostImages = 2'000'000;
    if (images > mostImages) fail("the labels cover more images than the limit of {}", grouped(mostImages));
}

class LabelCollector {
public:
    LabelCollector(const Settings& options, bool isFolder)
        : size_(io::FileOptions(options).size()), isFolder_(isFolder) {}

    void add(const LabelFile& file) {
        set.files.push_back(file.path);
        const ImageName own{file.path.stem().string()};
        if (!file.boxes) {
            set.images.push_back({.name = own, .error = file.error});
            if (file.error.empty()) set.blankFiles.push_back(file.path.filename().string());
            return;
        }
        const io::BoxList& list = file.boxes->list();
        requireImageCount(set.images.size() + list.images.size());
        io::requireBoxCount(boxes_ += list.boxes.size());
        if (set.format.empty()) set.format = list.format;
        set.hasScores |= !list.scores.empty();
        set.hasClasses |= list.classes.size() > 0;
        set.declaresClasses |= !list.annotations.empty() && !list.classes.names().empty();
        numbersAreNames_ |= list.classes.areNames();
        if (set.names.empty()) set.names = list.classes.names();
        classes_.adopt(list.classes.names(), {});
        const bool renumbers = list.classes.names() != set.names;
        if (renumbers) set.names = classes_.names();
        const bool declares = list.images.size() > 0 && list.images[0].isDeclared;
        for (std::uint32_t i = 0; i < std::max<std::size_t>(list.images.size(), 1); ++i) {
            LabelledImage& image = set.images.emplace_back(LabelledImage{own});
            if (list.images.size() > 0) {
                const io::ImageList::Image& entry = list.images[i];
                // Tools copy a label file to a new name, and leave the old one inside it.
                if (!isFolder_ || declares || list.images.size() > 1) image.name = {entry.id, entry.fileName};
                image.idIsQuoted = entry.idIsQuoted;
                image.isUndeclared = declares && !entry.isDeclared;
                image.size = entry.size;
            }
            if (i < file.boxes->byImage().size()) addBoxes(image, *file.boxes, i);
            if (renumbers) classes_.adopt(list.classes.names(), image.boxes);
        }
    }

    /// Returns whether the files' own numbers mean nothing, since they only name their classes.
    bool numbersAreNames() const { return numbersAreNames_; }

    LabelSet set;

private:
    void addBoxes(LabelledImage& image, const io::ParsedBoxes& parsed, std::uint32_t group) const {
        const io::BoxList& list = parsed.list();
        image.normalised = parsed.isNormalised();
        if (!image.size) image.size = size_;
        image.boxes.reserve(parsed.byImage()[group].size());
        for (const std::uint32_t box : parsed.byImage()[group]) {
            image.boxes.push_back({rectOf(*list.boxFormat, list.boxes[box]),
                                   list.scores.empty() ? 1 : list.scores[box],
                                   list.classes.size() == 0 ? 0 : list.classes[box]});
            if (list.annotations.size() == list.boxes.size())
                image.annotations.push_back(list.annotations[box]);
        }
    }

    const std::optional<ImageSize> size_;
    const bool isFolder_;
    std::size_t boxes_ = 0;
    ClassTable classes_;
    bool numbersAreNames_ = false;
};

/// Numbers named classes as `listed` does, and any others in alphabetical order after them.
void renumber(LabelSet& set, const ClassNames& listed) {
    ClassTable table;
    table.adopt(listed, {});
    Words sorted;
    for (const auto& [id, name] : set.names) sorted.push_back(name);
    std::ranges::sort(sorted);
    for (const std::string& name : sorted)
        table.adopt({{table.names().empty() ? 0 : table.names().rbegin()->first + 1, name}}, {});
    for (LabelledImage& image : set.images) table.adopt(set.names, image.boxes);
    set.names = table.names();
}

void nameClasses(LabelSet& set, bool numbersAreNames, const fs::path& folder, fs::path classList) {
    const bool isGiven = !classList.empty();
    if (!isGiven && set.hasClasses && (set.names.empty() || numbersAreNames))
        classList = classListNear(folder).value_or("");
    ClassNames listed;
    try {
        if (!classList.empty() && std::ranges::count(set.files, classList) == 0)
            listed = classNamesInFile(classList);
    } catch (const Error& error) {
        if (isGiven) throw;
        set.notes.push_back(fmt::format("The names of the classes could not be read: {}.", error.what()));
    }
    if (!listed.empty()) {
        set.files.push_back(classList);
        set.notes.push_back(fmt::format("The names of the classes come from {}.", classList.string()));
    }
    if (numbersAreNames) return renumber(set, listed);
    for (const auto& [id, name] : listed) set.names[id] = name;
}

} // namespace

std::vector<ImageName> LabelSet::imageNames() const {
    std::vector<ImageName> all;
    all.reserve(images.size());
    for (const LabelledImage& image : images) all.push_back(image.name);
    return all;
}

std::vector<fs::path> labelFilesIn(const fs::path& folder) {
    std::map<std::string, std::vector<fs::path>> byEnding;
    Words endings = boxExtensions();
    endings.insert(endings.end(), {".npy", ".npz"});
    for (const fs::path& file : filesEndingIn(folder, endings)) {
        const std::string name = file.filename().string();
        if (!isClassListName(file) && !name.ends_with(".loupe.json") && !name.starts_with("README"))
            byEnding[extensionOf(file)].push_back(file);
    }
    // Beside one COCO file, a lone table is more often credits or a list of splits.
    const auto commonest = std::ranges::max_element(byEnding, {}, [](const auto& entry) {
        return std::pair(entry.second.size(), entry.first == ".json");
    });
    return commonest == byEnding.end() ? std::vector<fs::path>{} : commonest->second;
}

LabelSet readLabelSet(const FileInput& source, const std::optional<fs::path>& classList,
                      const JobControl& control) {
    std::error_code unreadable;
    const bool isFolder = fs::is_directory(source.path, unreadable);
    std::vector<LabelFile> files;
    if (isFolder) {
        const std::vector<fs::path> paths = labelFilesIn(source.path);
        requireImageCount(paths.size());
        if (paths.empty())
            fail("{}: there are no {} files in this folder", source.path.string(), listed(boxExtensions()));
        for (const fs::path& path : paths) {
            throwIfCancelled(control.stop);
            files.emplace_back(LabelFile{path}).read(source.options, control.stop);
        }
        settleYoloFiles(files, source.options, control.stop);
        if (std::ranges::none_of(files, &std::string::empty, &LabelFile::error)) throw Error(files[0].error);
    } else {
        files.push_back({source.path, parseBoxFile(source.path, source.options, control)});
    }

    LabelCollector collector(source.options, isFolder);
    for (const LabelFile& file : files) collector.add(file);
    LabelSet set = std::move(collector.set);
    if (set.format.starts_with("COCO") && !source.options.contains("normalised") && !set.images.empty() &&
        set.images[0].normalised)
        set.notes.push_back(fmt::format(
            "Every box of {} lies within 0 to 1, so they are taken as fractions of the photo, where "
            "pycocotools would take pixels. The option normalised=false does that too.",
            source.path.filename().string()));
    set.isAnonymous = !isFolder && !(files[0].boxes && files[0].boxes->namesImages());
    const fs::path whole = tidyPath(source.path / "").parent_path();
    if (classList)
        nameClasses(set, collector.numbersAreNames(), isFolder ? whole : whole.parent_path(), *classList);
    return set;
}

} // namespace loupe
