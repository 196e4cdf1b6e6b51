#include "engine/analysis/diagnose/mappings.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/diagnose/box_rewriting.h"
#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/boxes/photo_mapping.h"

namespace loupe {

using relations::Line;

Mappings::Mappings(const Experiment& experiment, const Step& listing)
    : listing_(listing), attrs_(attributesOf(listing)) {
    std::vector<Suspects> ways{{}};
    for (const Suspect& rule : rulesOf(experiment, listing)) {
        const auto setsTheSame = [&](const Suspect& other) {
            return other.change.settings.front().target == rule.change.settings.front().target;
        };
        for (std::size_t i = 0, count = ways.size(); i < count; ++i) {
            if (std::ranges::none_of(ways[i], setsTheSame)) ways.push_back(ways[i] + Suspects{rule});
        }
    }
    std::ranges::stable_sort(ways, {}, &Suspects::size);
    for (const Suspects& way : ways)
        settings_.emplace_back(way,
                               attributesOf(*amended(experiment, amendmentOf(way)).findStep(listing.name)));
}

std::vector<Mapping> Mappings::bySettings(const std::optional<PhotoPlacement>& placement) const {
    std::vector<Mapping> mappings;
    for (const auto& [suspects, attrs] : settings_)
        mappings.push_back({suspects, PhotoMapping(attrs, placement)});
    return mappings;
}

Corners Mappings::fedCorners(const BoxNumbers& numbers,
                             const std::optional<PhotoPlacement>& placement) const {
    const PhotoPlacement unmoved{.fedSize = placement.value_or(PhotoPlacement{}).fedSize};
    return unmoved.toPhoto(cornersOf(numbers, attrs_.word("box_format")), attrs_.is("units", "fractions"));
}

std::vector<Mapping> Mappings::byLines(const std::array<Line, 2>& lines,
                                       const std::optional<PhotoPlacement>& placement,
                                       const std::string& clause) const {
    const std::string& format = attrs_.word("box_format");
    std::vector<double> scales, offsets;
    for (std::size_t i = 0; i < 4; ++i) {
        const std::size_t axis = (i + (format == "yxyx" ? 1 : 0)) % 2;
        const bool isSize = i >= 2 && format.ends_with("wh");
        const double unit = attrs_.is("units", "fractions") ? placement.value().fedSize[axis] : 1;
        scales.push_back(lines[axis].scale);
        offsets.push_back(isSize ? 0 : lines[axis].offset / unit);
    }
    const StepRecipe write = [=](StepWriter& writer, const Reference& x) {
        const Reference scaled =
            writer.combine("multiply", x, Tensor::ofNumbers(DType::Float32, {4}, scales));
        return std::ranges::count(offsets, 0) == 4
                   ? scaled
                   : writer.combine("add", scaled, Tensor::ofNumbers(DType::Float32, {4}, offsets));
    };
    const Suspect moved{
        {{changeOf(listing_, "subtract_padding", "false"), changeOf(listing_, "undo_scale", "false")},
         {{listing_.name, "boxes", "boxes " + relations::linesRelation(lines).phrase, write}}},
        clause};
    std::vector<Mapping> mappings;
    for (const bool clips : {attrs_.flag("clip"), !attrs_.flag("clip")}) {
        Suspects suspects{moved};
        if (clips != attrs_.flag("clip"))
            suspects.push_back({{{changeOf(listing_, "clip", clips ? "true" : "false")}},
                                clips ? "clips boxes to the photo" : "does not clip boxes to the photo"});
        mappings.push_back({suspects, [=, this](const BoxNumbers& numbers) {
                                Corners box = fedCorners(numbers, placement);
                                for (std::size_t i = 0; i < box.size(); ++i) {
                                    box[i] = box[i] * lines[i % 2].scale + lines[i % 2].offset;
                                    if (clips && placement)
                                        box[i] = std::clamp(box[i], 0.0, placement->photoSize[i % 2]);
                                }
                                return box;
                            }});
    }
    return mappings;
}

std::vector<Mapping> Mappings::rewritten(const Mapping& mapping,
                                         const std::optional<PhotoPlacement>& placement) const {
    std::vector<std::pair<std::string, BoxRewriting>> ways{
        {"x y width height", fromFormatTo("xyxy", "xywh")},
        {"centre and size", fromFormatTo("xyxy", "cxcywh")},
        {"y1 x1 y2 x2", fromFormatTo("xyxy", "yxyx")}};
    if (placement)
        ways.emplace_back("fractions of the photo", [size = placement->photoSize](const Corners& box) {
            return Corners{box[0] / size[0], box[1] / size[1], box[2] / size[0], box[3] / size[1]};
        });
    std::vector<Mapping> mappings;
    for (const auto& [name, rewriting] : ways) {
        // The answer is listed again, so that the step of its name still has scores and classes.
        const StepRecipe write = [op = listing_.op, rewrite = rewriting](StepWriter& writer,
                                                                         const Reference& boxes) {
            return writer.add(op, {{"boxes", stepsOfRewriting(rewrite)(writer, boxes)},
                                   {"scores", {boxes.name, "scores"}},
                                   {"classes", {boxes.name, "classes"}}});
        };
        mappings.push_back(
            {mapping.suspects + Suspects{{{{}, {{listing_.name, {}, "boxes as " + name, write}}},
                                          "gives its boxes as " + name}},
             [rewrite = rewriting, first = mapping.apply](const BoxNumbers& numbers) {
                 return rewrite(first(numbers));
             }});
    }
    return mappings;
}

std::vector<Mapping> Mappings::byMistakenFits(const PhotoPlacement& placement) const {
    const double ratio = std::min(placement.fedSize[0] / placement.photoSize[0],
                                  placement.fedSize[1] / placement.photoSize[1]);
    const auto centredPadding = [&](std::size_t axis) {
        return (placement.fedSize[axis] - placement.photoSize[axis] * ratio) / 2;
    };
    const std::pair<const char*, std::function<Line(std::size_t)>> mistakes[] = {
        {"scales boxes back as if the photo had been stretched",
         [&](std::size_t axis) { return Line{placement.photoSize[axis] / placement.fedSize[axis]}; }},
        {"swaps the photo's width and height when it scales boxes back",
         [&](std::size_t axis) { return Line{placement.photoSize[1 - axis] / placement.fedSize[axis]}; }},
        {"scales boxes back as if the photo had been letterboxed from the top left",
         [&](std::size_t) { return Line{1 / ratio}; }},
        {"takes boxes back as if the photo had been centred in a letterbox",
         [&](std::size_t axis) {
             return Line{1 / ratio, -centredPadding(axis) / ratio};
         }},
        {"takes boxes back as if the photo had been centred in a letterbox",
         [&](std::size_t axis) {
             return Line{1 / ratio, -std::floor(centredPadding(axis)) / ratio};
         }},
        {"subtracts the padding after undoing the scale, and not before",
         [&](std::size_t axis) {
             return Line{1 / placement.scale[axis], -placement.padding[axis]};
         }},
        {"subtracts the padding of both sides",
         [&](std::size_t axis) {
             return Line{1 / placement.scale[axis], -2 * placement.padding[axis] / placement.scale[axis]};
         }},
        {"leaves boxes as fractions of the fed picture",
         [&](std::size_t axis) { return Line{1 / placement.fedSize[axis]}; }},
        {"multiplies by the scale, where it should divide",
         [&](std::size_t axis) {
             return Line{placement.scale[axis], -placement.padding[axis] * placement.scale[axis]};
         }},
    };
    std::vector<Mapping> mappings;
    for (const auto& [clause, lineAlong] : mistakes)
        std::ranges::move(byLines({lineAlong(0), lineAlong(1)}, placement, clause),
                          std::back_inserter(mappings));
    return mappings;
}

} // namespace loupe
