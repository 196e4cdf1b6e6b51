#include "engine/io/boxes/image_list.h"

#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// Digits do not count as an extension: "cat.1" and "cat.2" are two images.
std::string_view stem(std::string_view path) {
    const std::string_view name = baseName(path);
    const std::size_t dot = name.rfind('.');
    return dot == name.npos || integerIn(name.substr(dot + 1)) ? name : name.substr(0, dot);
}

/// Returns whether one path ends in the other, counting whole folder names only.
bool sameEnding(std::string_view a, std::string_view b) {
    if (a.size() < b.size()) std::swap(a, b);
    return !b.empty() && a.ends_with(b) &&
           (a.size() == b.size() || baseName(a.substr(0, a.size() - b.size())).empty());
}

} // namespace

std::string_view baseName(std::string_view path) {
    return path.substr(path.find_last_of("/\\") + 1);
}

std::optional<std::int64_t> numberInName(std::string_view name) {
    if (numberInText(name)) return integerIn(name);
    const std::string_view text = stem(name);
    const std::string_view digits = text.substr(text.find_last_of("_-") + 1);
    return digits.size() == text.size() || digits.size() >= 4 ? integerIn(digits) : std::nullopt;
}

std::uint32_t ImageList::add(std::string_view id) {
    if (!images_.empty() && images_[latest_].id == id) return latest_;
    const auto [entry, added] = byId_.try_emplace(std::string(id), images_.size());
    if (added) images_.push_back({entry->first, {}});
    return latest_ = entry->second;
}

Setting ImageList::option(std::uint32_t image) const {
    const std::string& id = images_[image].id;
    const auto number = integerIn(id);
    return number && std::to_string(*number) == id ? Setting(*number) : Setting(id);
}

std::string ImageList::label(std::uint32_t image) const {
    const std::string& fileName = images_[image].fileName;
    return fmt::format("{} {}{}", areFrames ? "frame" : "image", images_[image].id,
                       fileName.empty() ? "" : " (" + fileName + ")");
}

std::vector<std::uint32_t> ImageList::matches(const std::string& wanted) const {
    if (const auto exact = byId_.find(wanted); exact != byId_.end()) return {exact->second};
    const auto number = numberInName(wanted);
    // The closest kind of match wins.
    const std::function<bool(const Image&, std::string_view)> kinds[] = {
        [&](const Image&, std::string_view name) { return name == wanted; },
        [&](const Image&, std::string_view name) { return sameEnding(name, wanted); },
        [&](const Image&, std::string_view name) { return baseName(name) == baseName(wanted); },
        [&](const Image&, std::string_view name) {
            return !integerIn(wanted) &&
                   (name == stem(wanted) || stem(name) == wanted || stem(name) == stem(wanted));
        },
        [&](const Image& image, std::string_view) {
            return number && integerIn(image.id) == number && (image.fileName.empty() || integerIn(wanted));
        },
        [&](const Image& image, std::string_view name) {
            return !integerIn(image.id) && stem(name) == wanted;
        },
    };
    std::vector<std::uint32_t> found;
    for (const auto& isMatch : kinds) {
        for (std::uint32_t i = 0; i < images_.size(); ++i) {
            const Image& image = images_[i];
            if (isMatch(image, image.fileName.empty() ? image.id : image.fileName)) found.push_back(i);
        }
        if (!found.empty()) break;
    }
    return found;
}

std::string ImageList::someNames() const {
    Words names;
    for (std::size_t i = 0; i < size() && i < 10; ++i) names.push_back(images_[i].id);
    return firstFew(names, size());
}

Reading ImageList::readingOf(std::uint32_t image, const FileOptions& options) const {
    return options.reading("Boxes of " + label(image), {{"image", option(image)}});
}

std::optional<std::uint32_t> ImageList::choose(FileOptions& options) const {
    const std::optional<std::string> wanted = options.word("image");
    const std::string count = counted(Index(size()), areFrames ? "frame" : "image");
    if (!wanted && size() == 1) return 0;
    std::vector<Reading> readings;
    if (!wanted) {
        for (std::uint32_t i = 0; i < size() && i < mostReadings; ++i)
            readings.push_back(readingOf(i, options));
        throw AmbiguousFile(
            fmt::format("it has boxes for {}; set the option \"image\" to one of {}", count, someNames()),
            std::move(readings));
    }

    const std::vector<std::uint32_t> found = matches(*wanted);
    if (found.size() == 1) return found[0];
    if (found.size() > 1) {
        for (std::size_t i = 0; i < found.size() && i < mostReadings; ++i)
            readings.push_back(readingOf(found[i], options));
        throw AmbiguousFile(fmt::format("{} matches both {} and {}; set the option \"image\" to an id",
                                        excerpt(*wanted), label(found[0]), label(found[1])),
                            std::move(readings));
    }
    if (const auto frame = numberInName(*wanted); areFrames && frame >= 1) {
        for (const Image& image : images_) {
            if (integerIn(image.id) > frame) return std::nullopt;
        }
    }
    throw AbsentImage(fmt::format("the option \"image\" is {}, but its {}: {}", excerpt(*wanted),
                                  count + (size() == 1 ? " is" : " are"), someNames()));
}

} // namespace loupe::io
