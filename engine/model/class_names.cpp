#include "engine/model/class_names.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <sstream>

#include "engine/io/json.h"
#include "engine/io/read_file.h"
#include "engine/io/text/cells.h"
#include "engine/io/text/encoding.h"

namespace loupe {
namespace {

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

/// Python prints a dict or a list much as JSON does, but for its quotes and its bare keys.
ClassNames namesInPythonText(std::string_view text) {
    ClassNames names;
    std::string digits;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char quote = text[at];
        if (quote >= '0' && quote <= '9') digits += quote;
        if (quote != '\'' && quote != '"') continue;
        std::string name;
        while (++at < text.size() && text[at] != quote)
            name += text[text[at] == '\\' && at + 1 < text.size() ? ++at : at];
        names.emplace(integerIn(std::exchange(digits, {})).value_or(std::ssize(names)), name);
    }
    return names;
}

} // namespace

ClassNames classNamesIn(const ModelGraph& model) {
    for (const char* key : {"names", "class_names", "classes", "labels", "id2label"}) {
        const auto found = model.metadata.find(key);
        if (found == model.metadata.end()) continue;
        if (!Json::accept(found->second)) return namesInPythonText(found->second);
        ClassNames names;
        const Json listed = parseJson(found->second);
        for (const auto& entry : listed.items()) {
            const std::optional<Index> number = integerIn(entry.key());
            if (number && entry.value().is_string()) names[*number] = entry.value().get<std::string>();
        }
        return names;
    }
    return {};
}

ClassNames classNamesInFile(const std::filesystem::path& path) {
    Words notes;
    const std::string bytes = readWholeFile(path);
    std::string text = within(path.string(), [&] { return io::decodeText(bytes, notes); });
    if (text.find('\n') == text.npos) std::ranges::replace(text, '\r', '\n');
    std::istringstream lines(text);
    ClassNames names;
    Index number = 0;
    for (std::string line; std::getline(lines, line); ++number) {
        if (!trimmed(line).empty()) names[number] = trimmed(line);
    }
    if (names.empty()) fail("{}: there are no names in it", path.string());
    return names;
}

std::optional<UsualClasses> usualClasses(Index count) {
    if (count == 80 || count == 81) return UsualClasses{"COCO", numberedFrom(count - 80, cocoNames)};
    if (count == 90 || count == 91) return UsualClasses{"COCO", numberedFrom(count - 90, cocoNames, true)};
    if (count == 20 || count == 21) return UsualClasses{"Pascal VOC", numberedFrom(count - 20, vocNames)};
    return std::nullopt;
}

} // namespace loupe
