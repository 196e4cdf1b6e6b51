#pragma once

#include "engine/graph/steps.h"
#include "ui/layers/legend_layers.h"
#include "ui/scene/pane_builder.h"

namespace loupe {

/// A map gives this colour to the elements to which nothing happened.
inline constexpr QColor plainCodeColour{0x2a, 0x2e, 0x36};

/// A code map shows an extra output of small whole numbers in colours, with a legend.
struct CodeMap {
    std::string output;
    QString subtitle;
    CodeColours colours;
    std::vector<LegendKey> legend;
};

/// Returns how many elements hold each code from 0 to `codes` - 1, in a tensor of bytes.
std::vector<Index> countCodes(const Tensor& tensor, std::size_t codes);

/// Returns a pane of the tensor `beside` and then one of the map, or none if the map has no elements.
std::vector<Pane> codeMapPanes(PaneBuilder& builder, const Step& step, const CodeMap& map,
                               const Reference& beside);

} // namespace loupe
