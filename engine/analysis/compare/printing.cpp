#include <fmt/format.h>

#include <algorithm>

#include <cmath>
#include "engine/analysis/compare/compare.h"
#include "engine/analysis/quoting.h"
#include "engine/io/json.h"

// These print a comparison for a terminal and for a script.
namespace loupe {
namespace {

std::string listJson(const Words& items, std::string_view separator = ", ") {
    return fmt::format("[{}]", fmt::join(items, separator));
}

/// A number that is not finite is quoted.
std::string numberAsJson(double value) {
    return std::isnan(value)   ? R"("nan")"
           : std::isinf(value) ? fmt::format(R"("{}")", value)
                               : fmt::format("{}", value);
}

std::string textOrNull(const std::string& text) {
    return text.empty() ? "null" : jsonString(text);
}

std::string keptBoxesJson(const KeptBoxList& boxes) {
    Words items;
    for (const KeptBox& box : boxes) {
        Words corners;
        for (const double corner : box.corners) corners.push_back(numberAsJson(corner));
        items.push_back(fmt::format(R"({{"index": {}, "box": {}}})",
                                    box.place < 0 ? "null" : std::to_string(box.place), listJson(corners)));
    }
    return listJson(items);
}

std::string sideJson(const Tensor& tensor, const std::string& backend) {
    return fmt::format(R"({{"dtype": "{}", "shape": [{}], "backend": {}}})", nameOf(tensor.dtype()),
                       fmt::join(tensor.shape(), ", "), textOrNull(backend));
}

std::string stepJson(const StepComparison& step) {
    if (!step.error.empty()) return fmt::format(R"({{"error": {}}})", jsonString(step.error));
    std::string json = fmt::format(R"({{"differs": {}, "summary": {}, "here": {}, "there": {})", step.differs,
                                   jsonString(step.summary), sideJson(step.here, step.hereBackend),
                                   sideJson(step.there, step.thereBackend));
    if (const auto& boxes = step.boxes) {
        json += fmt::format(
            R"(, "count": {}, "boxes": {{"both": {}, "only_here": {}, "only_there": {}, "same_order": {}, "tolerance": {}, "moved": {}, "rescored": {}, "reclassed": {}}})",
            boxes->onlyHere.size() + boxes->onlyThere.size(), boxes->both.size(),
            keptBoxesJson(boxes->onlyHere), keptBoxesJson(boxes->onlyThere), boxes->sameOrder,
            boxes->tolerance ? numberAsJson(*boxes->tolerance) : "null", boxes->moved, boxes->rescored,
            boxes->reclassed);
    } else if (step.values.comparable) {
        json += fmt::format(R"(, "count": {}, "max_abs": {}, "max_rel": {}, "max_ulp": {})",
                            step.values.count, numberAsJson(step.values.largestAbsolute),
                            numberAsJson(step.values.largestRelative), numberAsJson(step.values.largestUlp));
    }
    return json + '}';
}

std::string explanationOrNull(const std::optional<Explanation>& explanation) {
    if (!explanation) return "null";
    const std::string json = explanationJson(*explanation);
    return json.substr(0, json.size() - 1);
}

std::string boxesLine(std::string_view label, const KeptBoxList& boxes) {
    constexpr std::size_t mostListed = 12;
    Words names;
    for (std::size_t i = 0; i < std::min(mostListed, boxes.size()); ++i)
        names.push_back(boxes[i].place < 0 ? fmt::format("({:.6g})", fmt::join(boxes[i].corners, ", "))
                                           : std::to_string(boxes[i].place));
    if (boxes.size() > mostListed) names.push_back(fmt::format("{} more", boxes.size() - mostListed));
    return names.empty() ? "" : fmt::format("    {}: {}\n", label, listed(names, "and"));
}

std::string explanationLines(std::string_view side, const std::optional<Explanation>& explanation) {
    if (!explanation) return {};
    return fmt::format("\n{}: {}\n  {}\n", side, explanation->value,
                       fmt::join(explanation->sentences, "\n  "));
}

std::string layersJson(const LayerComparison& comparison) {
    Words layers;
    for (const LayerSnr& layer : comparison.layers)
        layers.push_back(fmt::format(R"({{"tensor": {}, "op": {}, "snr_db": {}}})", jsonString(layer.tensor),
                                     jsonString(layer.op), numberAsJson(layer.decibels)));
    const auto& collapse = comparison.collapse;
    return fmt::format(",\n \"layers\": {},\n \"collapse\": {}", listJson(layers, ",\n  "),
                       collapse ? fmt::format(R"({{"tensor": {}, "message": {}}})",
                                              jsonString(collapse->tensor), jsonString(collapse->message))
                                : "null");
}

/// Hundreds of layers would bury the answer, so this lists those around the collapse, or else the worst.
std::string layersText(const LayerComparison& comparison) {
    const std::vector<LayerSnr>& layers = comparison.layers;
    if (layers.empty()) return {};
    const auto& collapse = comparison.collapse;
    const auto middle = collapse ? std::ranges::find(layers, collapse->tensor, &LayerSnr::tensor)
                                 : std::ranges::min_element(layers, {}, &LayerSnr::decibels);
    std::string text = fmt::format("\nOf {}, around {}:\n", counted(std::ssize(layers), "layer"),
                                   collapse ? "the collapse" : "the worst");
    for (auto layer = middle - std::min<Index>(3, middle - layers.begin());
         layer != layers.end() && layer - middle < 3; ++layer)
        text += fmt::format("{} {:>6.1f} dB  {:<14} {}\n", layer == middle ? '>' : ' ', layer->decibels,
                            layer->op, layer->tensor);
    return text + (collapse ? fmt::format("\nCollapse at {}. {}\n", collapse->tensor, collapse->message)
                            : "\nNo layer loses the signal for good.\n");
}

} // namespace

std::string comparisonText(const Comparison& comparison) {
    std::size_t width = 0;
    for (const StepComparison& step : comparison.steps) width = std::max(width, step.reference.text().size());
    std::string text;
    for (const StepComparison& step : comparison.steps) {
        text +=
            fmt::format("{:<{}}  {}\n", step.reference.text(), width,
                        comparison.repeatsFailure(step) ? "It failed for the same reason." : step.summary);
        if (step.boxes)
            text += boxesLine(comparison.isOfBaseline ? "new" : "only here", step.boxes->onlyHere) +
                    boxesLine(comparison.isOfBaseline ? "gone" : "only there", step.boxes->onlyThere);
    }
    for (const std::string& note : comparison.notes) text += fmt::format("note: {}\n", note);
    text += fmt::format("\n{}\n", comparison.headline());
    if (const RelationChain& chain = comparison.relations; !chain.empty())
        text += fmt::format("{}\n  {}\n", comparison.relationSentence(), chain.reasons());
    if (const auto& first = comparison.first)
        text += first->sentence + '\n' + explanationLines("Here", first->here) +
                explanationLines("With " + comparison.with, first->there);
    return comparison.layers ? text + layersText(*comparison.layers) : text;
}

std::string comparisonJson(const Comparison& comparison) {
    Words steps;
    for (const StepComparison& step : comparison.steps)
        steps.push_back(fmt::format("{}: {}", jsonString(step.reference.text()), stepJson(step)));
    std::string first = "null";
    if (comparison.firstStep) {
        first = fmt::format(R"({{"step": {})",
                            jsonString(comparison.steps[*comparison.firstStep].reference.name));
        if (const auto& at = comparison.first) {
            first += fmt::format(
                ",\n  \"tensor\": {}, \"at\": [{}], \"message\": {},\n  \"here\": {},\n  \"there\": {}",
                jsonString(at->element.tensor.text()), fmt::join(at->element.at, ", "),
                jsonString(at->sentence), explanationOrNull(at->here), explanationOrNull(at->there));
        }
        first += '}';
    }
    return fmt::format(
        "{{\"with\": {}, \"differs\": {},\n \"first\": {},\n \"steps\": {{{}}},\n \"relations\": {},\n "
        "\"headline\": {},\n \"notes\": {}{}}}\n",
        jsonString(comparison.with), comparison.differs, first, fmt::join(steps, ",\n  "),
        relationsJson(comparison.relations), jsonString(comparison.headline()), textsJson(comparison.notes),
        comparison.layers ? layersJson(*comparison.layers) : "");
}

std::string frameworkTableText(const FrameworkTable& table) {
    std::size_t width = 14;
    for (const FrameworkTable::Row& row : table.rows) width = std::max(width, row.title.size() + 2);
    std::string text =
        fmt::format("{:<{}}{:<7}{}\n", "framework", width, "group", "against the experiment as it is");
    std::string notes;
    for (const FrameworkTable::Row& row : table.rows) {
        text += fmt::format("{:<{}}{:<7}{}\n", row.title, width, static_cast<char>('A' + row.group),
                            !row.firstStep.empty() ? row.firstStep + ": " + row.summary
                            : row.notes.empty()    ? "the same"
                                                   : "the same, but see its note");
        for (const std::string& note : row.notes) notes += fmt::format("note: {}\n", note);
    }
    return text + notes +
           (table.groups == 1
                ? "\nAll agree on this input.\n"
                : fmt::format("\nThey give {} different results. Those of one group agree.\n", table.groups));
}

std::string frameworkTableJson(const FrameworkTable& table) {
    Words rows;
    for (const FrameworkTable::Row& row : table.rows) {
        rows.push_back(
            fmt::format(R"({{"framework": {}, "group": {}, "first_step": {}, "summary": {}, "notes": {}}})",
                        textOrNull(row.framework), row.group, textOrNull(row.firstStep),
                        textOrNull(row.summary), textsJson(row.notes)));
    }
    return fmt::format("{{\"differs\": {}, \"groups\": {},\n \"frameworks\": {}}}\n", table.groups > 1,
                       table.groups, listJson(rows, ",\n  "));
}

} // namespace loupe
