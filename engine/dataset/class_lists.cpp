#include "engine/dataset/class_lists.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <ranges>
#include <sstream>

#include "engine/dataset/file_pairing.h"
#include "engine/io/read_file.h"
#include "engine/io/text/cells.h"
#include "engine/io/text/encoding.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view cocoNames =
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,stop "
    "sign,parking meter,bench,"
    "bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,backpack,umbrella,handbag,tie,suitcase,frisbee,"
    "skis,snowboard,"
    "sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,wine "
    "glass,cup,fork,knife,spoon,"
    "bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,potted "
    "plant,bed,dining table,"
    "toilet,tv,laptop,mouse,remote,keyboard,cell "
    "phone,microwave,oven,toaster,sink,refrigerator,book,clock,vase,scissors,"
    "teddy bear,hair drier,toothbrush";
/// COCO's ids run from 1 to 90, and these have no class.
constexpr std::array unusedCocoIds{12, 26, 29, 30, 45, 66, 68, 69, 71, 83};
constexpr std::string_view vocNames =
    "aeroplane,bicycle,bird,boat,bottle,bus,car,cat,chair,cow,dining table,dog,horse,motorbike,person,potted "
    "plant,sheep,sofa,train,tv monitor";

ClassNames numberedFrom(Index first, std::string_view names, bool skipsUnusedIds = false) {
    ClassNames numbered;
    int id = 1;
    for (const auto name : std::views::split(names, ',')) {
        while (skipsUnusedIds && std::ranges::count(unusedCocoIds, id) > 0) ++id;
        numbered[first + id++ - 1] = {name.begin(), name.end()};
    }
    return numbered;
}

ClassNames namesInYaml(const std::string& text) try {
    const YAML::Node root = YAML::Load(text);
    ClassNames names;
    if (!root.IsMap() || !root["names"]) return names;
    for (const auto& entry : root["names"]) {
        const bool isList = root["names"].IsSequence();
        names.emplace(isList ? std::ssize(names) : entry.first.as<Index>(),
                      io::canonicalName(isList ? entry.as<std::string>() : entry.second.as<std::string>()));
    }
    return names;
} catch (const YAML::Exception& error) {
    fail("line {}: expected YAML with a list of names, or a name for each number: {}", error.mark.line + 1,
         error.msg);
}

ClassNames namesInLines(std::string text) {
    if (text.find('\n') == text.npos) std::ranges::replace(text, '\r', '\n');
    std::istringstream lines(text);
    ClassNames names;
    Index number = 0;
    for (std::string line; std::getline(lines, line); ++number) {
        if (!trimmed(line).empty()) names[number] = io::canonicalName(trimmed(line));
    }
    return names;
}

} // namespace

ClassNames classNamesInFile(const fs::path& path) {
    const std::string bytes = readWholeFile(path);
    return within(path.string(), [&] {
        Words notes;
        const std::string text = io::decodeText(bytes, notes), extension = extensionOf(path);
        ClassNames names =
            extension == ".yaml" || extension == ".yml" ? namesInYaml(text) : namesInLines(text);
        if (names.empty()) fail("there are no names in it");
        return names;
    });
}

std::optional<UsualClasses> usualClasses(Index count) {
    if (count == 80 || count == 81) return UsualClasses{"COCO", numberedFrom(count - 80, cocoNames)};
    if (count == 90 || count == 91) return UsualClasses{"COCO", numberedFrom(count - 90, cocoNames, true)};
    if (count == 20 || count == 21) return UsualClasses{"Pascal VOC", numberedFrom(count - 20, vocNames)};
    return std::nullopt;
}

const std::vector<Index>& cocoCategoryIds() {
    static const std::vector<Index> ids = [] {
        std::vector<Index> all;
        std::ranges::copy(numberedFrom(1, cocoNames, true) | std::views::keys, std::back_inserter(all));
        return all;
    }();
    return ids;
}

} // namespace loupe
