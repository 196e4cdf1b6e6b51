#include "ui/ops/code_map.h"

#include "ui/common/text.h"
#include "ui/layers/picture_layer.h"

namespace loupe {

std::vector<Index> countCodes(const Tensor& tensor, std::size_t codes) {
    std::vector<Index> counts(codes);
    for (const std::uint8_t code : tensor.values<std::uint8_t>()) ++counts.at(code);
    return counts;
}

std::vector<Pane> codeMapPanes(PaneBuilder& builder, const Step& step, const CodeMap& map,
                               const Reference& beside) {
    const Reference codes{step.name, map.output};
    const auto picture = builder.pictureOf(codes, {.slice = builder.view.slice, .codes = map.colours});
    if (!picture) return {};
    const Tensor* result = builder.result.find({step.name});
    Pane pane{.title = qt(codes.text()), .subtitle = map.subtitle, .source = {step.name}};
    pane.add<PictureLayer>(picture);
    pane.add<PixelPickLayer>(picture->plane);
    pane.add<CodeLegendLayer>(map.legend,
                              result && result->shape() == picture->plane.shape
                                  ? std::make_shared<const Picture>(Picture{*result, picture->plane})
                                  : nullptr);
    return {builder.paneOf(beside), pane};
}

} // namespace loupe
