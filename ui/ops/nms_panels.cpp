#include "ui/ops/box_tool.h"
#include "ui/ops/round_bar.h"
#include "ui/ops/threshold_plot.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

template <class Widget>
QWidget* makeTool(const ToolContext& context) {
    return new Widget(context);
}

} // namespace

OpPanels nmsPanels() {
    return {.tools = {{ToolPlace::AbovePicture, makeTool<BoxTool>},
                      {ToolPlace::BelowPicture, makeTool<RoundBar>},
                      {ToolPlace::WhyPanel, makeTool<ThresholdPlot>}}};
}

} // namespace loupe
