#include "engine/io/loader/archive.h"

#include <algorithm>

#include "engine/io/boxes/array_boxes.h"

namespace loupe::io {
namespace {

LoadedFile readMember(const Archive& archive, std::size_t index) {
    try {
        return archive.read(index);
    } catch (const AmbiguousFile&) {
        throw;
    } catch (const Error& error) {
        fail("array {}: {}", excerpt(archive.keys[index]), error.what());
    }
}

std::vector<Reading> keyReadings(const Archive& archive, const FileOptions& options) {
    std::vector<Reading> readings;
    for (std::size_t i = 0; i < archive.keys.size() && i < mostReadings; ++i) {
        readings.push_back(options.reading("The array " + archive.keys[i], {{"key", archive.keys[i]}}));
    }
    return readings;
}

} // namespace

LoadedFile readArchive(const Archive& archive, Source& source) {
    const Words& keys = archive.keys;
    if (keys.empty()) fail("the archive holds no arrays");
    const std::optional<std::string> key = source.options.word("key");
    const std::string choice =
        fmt::format("set the option \"key\" to one of {}", firstFew(keys, keys.size()));

    if (key || keys.size() == 1) {
        const std::size_t index = key ? std::ranges::find(keys, *key) - keys.begin() : 0;
        if (index == keys.size()) {
            const auto meant = likelyMeant(*key, keys);
            fail("it has no array {}; {}", excerpt(*key),
                 meant ? "did you mean " + excerpt(*meant) + "?" : choice);
        }
        LoadedFile loaded = readMember(archive, index);
        loaded.format = archive.format;
        loaded.notes.insert(loaded.notes.begin(),
                            fmt::format("array {}, of {}", excerpt(keys[index]), keys.size()));
        loaded = finishArray(std::move(loaded), source);
        for (Reading& reading : keyReadings(archive, FileOptions({}))) {
            if (settingText(reading.options["key"]) != keys[index])
                loaded.alternatives.push_back(std::move(reading));
        }
        return loaded;
    }

    std::vector<Reading> readings = keyReadings(archive, source.options);
    const std::string several = fmt::format("it holds {}; {}", counted(std::ssize(keys), "array"), choice);
    try {
        auto list = boxesInArrays(
            keys, [&](std::size_t i) { return readMember(archive, i).tensor; }, source);
        if (list) {
            list->format = archive.format;
            return finishBoxes(std::move(*list), source);
        }
    } catch (AmbiguousFile& ambiguous) {
        if (wantsBoxes(source.options)) throw;
        ambiguous.readings.insert(ambiguous.readings.end(), readings.begin(), readings.end());
        throw AmbiguousFile(fmt::format("{}. For one array, {}", ambiguous.what(), choice),
                            std::move(ambiguous.readings));
    }
    throw AmbiguousFile(several, std::move(readings));
}

} // namespace loupe::io
