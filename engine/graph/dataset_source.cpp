#include "engine/graph/dataset_source.h"

#include <nlohmann/json.hpp>

#include "engine/graph/view_state.h"
#include "engine/io/paths.h"
#include "kernels/error.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

std::string withFileMoved(const std::string& with, const std::function<fs::path(const fs::path&)>& move) {
    const ComparedWith compared = parseComparedWith(with);
    const auto* file = std::get_if<WithFile>(&compared);
    return file ? comparedWithText(WithFile{move(file->path)}) : with;
}

} // namespace

std::optional<DatasetSource> datasetSourceIn(const Json& value, const fs::path& folder) try {
    const Words keys{"truth", "options", "photos", "names", "classes", "with"};
    // Someone's own note under this key is saved again as it came.
    for (const auto& member : value.items()) {
        if (std::ranges::count(keys, member.key()) == 0) return std::nullopt;
    }
    const auto absolute = [&](const fs::path& path) { return path.empty() ? path : tidyPath(folder / path); };
    DatasetSource dataset{.truth = absolute(value.at("truth").get<std::string>()),
                          .photos = absolute(value.value("photos", "")),
                          .classList = absolute(value.value("names", "")),
                          .classRule = value.value("classes", ""),
                          .with = withFileMoved(value.value("with", ""), absolute)};
    const Json options = value.value("options", Json::object());
    for (const auto& option : options.items())
        dataset.options[option.key()] = settingFromJson(option.value());
    return dataset;
} catch (const std::exception&) {
    return std::nullopt;
}

Json datasetSourceJson(const DatasetSource& dataset, const fs::path& folder) {
    const auto relative = [&](const fs::path& path) {
        return path.lexically_proximate(folder).generic_string();
    };
    Json object{{"truth", relative(dataset.truth)}};
    for (const auto& [name, value] : dataset.options) object["options"][name] = parseJson(settingJson(value));
    if (!dataset.photos.empty()) object["photos"] = relative(dataset.photos);
    if (!dataset.classList.empty()) object["names"] = relative(dataset.classList);
    if (!dataset.classRule.empty()) object["classes"] = dataset.classRule;
    if (!dataset.with.empty()) object["with"] = withFileMoved(dataset.with, relative);
    return object;
}

} // namespace loupe
