#include "engine/analysis/compare/result_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "engine/boxes/decisions.h"
#include "engine/graph/written_boxes.h"
#include "engine/io/json.h"
#include "engine/io/loader/load_file.h"
#include "engine/io/read_file.h"

namespace loupe {
namespace {

bool holdsNothing(const std::filesystem::path& file) {
    std::error_code unreadable;
    return std::filesystem::file_size(file, unreadable) < 16 &&
           readWholeFile(file).find_first_not_of("[] \t\r\n") == std::string::npos;
}

/// Our own JSON and COCO exports list every candidate, in the order that they load in.
std::optional<Tensor> keptRowsOfJson(const Source& source, const std::stop_token& stop) {
    const Json root = parseJson(readWholeFile(source.file));
    const auto list = root.contains("detections") ? root.find("detections") : root.find("annotations");
    const Tensor boxes = loadFile(source.file, {}, {stop}).tensor;
    if (list == root.end() || !list->is_array() || std::ssize(*list) * 4 != boxes.size()) return std::nullopt;
    std::vector<double> corners;
    for (std::size_t box = 0; box < list->size(); ++box) {
        const Json& record = (*list)[box];
        if (record.contains("fate") && record["fate"] != "kept") continue;
        for (const float corner : boxes.values<float>().subspan(4 * box, 4)) corners.push_back(corner);
    }
    return Tensor::ofNumbers(DType::Float32, {std::ssize(corners) / 4, 4}, corners);
}

} // namespace

LoadedFile loadResult(const Source& source, const std::stop_token& stop) {
    if (holdsWrittenBoxes(source)) return readWrittenBoxes(source);
    if (source.literal) return {.tensor = *source.literal};
    if (holdsNothing(source.file)) return {};
    try {
        return loadFile(source.file, source.options, {stop});
    } catch (const AmbiguousFile& doubt) {
        for (const Reading& reading : doubt.readings) {
            if (reading.options.contains("format") && reading.options.at("format") == Setting("table"))
                return loadFile(source.file, reading.options, {stop});
        }
        throw;
    }
}

std::optional<Tensor> asTable(const Source& source, const std::stop_token& stop) {
    if (source.literal || !source.options.empty()) return std::nullopt;
    try {
        return loadFile(source.file, {{"format", "table"}}, {stop}).tensor;
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::optional<Tensor> keptRowsOf(const Source& source, const std::stop_token& stop) {
    if (source.literal || !source.options.empty()) return std::nullopt;
    const std::string head = InputFile(source.file).head(std::size_t{64} << 10);
    if (head.starts_with('{') && head.find("\"fate\"") != head.npos) return keptRowsOfJson(source, stop);
    std::istringstream header(head.substr(0, head.find_first_of("\r\n")));
    Words columns;
    for (std::string name; std::getline(header, name, ',');) {
        const bool isCorner = name == "x1" || name == "y1" || name == "x2" || name == "y2";
        columns.push_back(isCorner ? name : name == "fate" ? "class" : "-");
    }
    if (std::ranges::count(columns, "class") != 1 ||
        std::ssize(columns) - std::ranges::count(columns, "-") != 5)
        return std::nullopt;
    const LoadedFile file =
        loadFile(source.file,
                 {{"columns", fmt::format("{}", fmt::join(columns, ","))}, {"class_names", true}}, {stop});
    std::vector<double> corners;
    for (Index box = 0; box < file.classes.size(); ++box) {
        const auto fate = file.classNames.find(file.classes.values<Index>()[box]);
        if (fate == file.classNames.end() || fate->second != fateName(Fate::Kept)) continue;
        for (const float corner : file.tensor.values<float>().subspan(4 * box, 4)) corners.push_back(corner);
    }
    return Tensor::ofNumbers(DType::Float32, {std::ssize(corners) / 4, 4}, corners);
}

std::string printedPrecisionNote(const Precision& printed) {
    return printed.absolute > 0
               ? fmt::format("Values were compared as far as they are printed, which is within {:.2g}.",
                             printed.absolute)
               : fmt::format(
                     "Values were compared as far as they are printed, which is within a relative {:.2g}.",
                     printed.relative);
}

std::string normalisedBoxesNote(const Source& source) {
    return fmt::format(
        "The boxes of {} are fractions of the image, and the others are in pixels. To compare them in "
        "pixels, "
        "read it with the option size=[WIDTH,HEIGHT].",
        source.file.filename().string());
}

} // namespace loupe
