#include "engine/export/viewed_files.h"

#include <nlohmann/json.hpp>

#include "engine/analysis/compare/compare_target.h"
#include "engine/graph/pins.h"
#include "engine/io/json.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// The file that the window would open for this view. It takes "all" and "input:NAME" for itself.
std::optional<fs::path> comparedFile(const Json& view) {
    if (!view.contains("with") || !view["with"].is_string()) return std::nullopt;
    const auto& with = view["with"].get_ref<const std::string&>();
    return with == "all" || with.starts_with("input:") ? std::nullopt : CompareTarget::fileIn(with);
}

void compareWith(Json& view, const fs::path& file) {
    view["with"] = CompareTarget{.kind = CompareTarget::Kind::File, .file = {file}}.text();
}

} // namespace

Annotations withViewedPaths(Annotations annotations, const std::function<fs::path(const fs::path&)>& change) {
    // withPinnedPaths goes by the spelling alone, and would miss a file such as "a=b.npy" that has no mark.
    if (const auto opening = annotations.find("view"); opening != annotations.end()) {
        Json view = parseJson(opening->second);
        if (const auto file = comparedFile(view)) {
            compareWith(view, *file);
            opening->second = jsonText(view);
        }
    }
    if (const auto pinned = annotations.find(pinsKey); pinned != annotations.end()) {
        Json pins = parseJson(pinned->second);
        for (Json& pin : pins) {
            if (const auto file = pin.contains("view") ? comparedFile(pin["view"]) : std::nullopt)
                compareWith(pin["view"], *file);
        }
        pinned->second = jsonText(pins);
    }
    return withPinnedPaths(std::move(annotations), change);
}

} // namespace loupe
