#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/ops/morphology/hooks.h"

namespace loupe::ops::morphology {
namespace {

void addWindowRules(Hypotheses& hypotheses, const Step& step, const Evidence&) {
    addValues(hypotheses, step, "window_shift",
              {"0", "1", "-1", "[1, 0]", "[0, 1]", "[-1, 0]", "[0, -1]", "[1, -1]", "[-1, 1]", "2", "-2"});
    addValues(hypotheses, step, "strides", {"1", "2", "3"});
    addValues(hypotheses, step, "dilations", {"1", "2", "3"});
    addValues(hypotheses, step, "start", {"-inf", "0"});
    const Attributes attrs = attributesOf(step);
    for (const char* name : {"strides", "dilations"}) {
        const std::vector<Index> pair = attrs.integers(name);
        if (pair.front() != pair.back())
            addValues(hypotheses, step, name, {fmt::format("[{}, {}]", pair.back(), pair.front())});
    }
}

} // namespace

DiagnoseHooks diagnoseHooks() {
    return {
        .clauses =
            {
                {"reverse_filter=true", "reverses the filter"},
                {"reverse_filter=false", "does not reverse the filter"},
                {"transpose_filter=true", "swaps the filter's rows and columns"},
                {"reverse_filter_channels=true", "has the filter's channels in reverse order"},
                {"filter_use=added", "adds the filter to the pixels"},
                {"filter_use=mask", "uses the filter as a mask"},
                {"filter_use=flat", "ignores the filter's weights"},
                {"window_shift", "shifts the filter by {}"},
                {"same_padding=half_span_first", "pads by half the span first, which shifts an even filter"},
                {"same_padding=smaller_half_first", "puts the smaller half of the padding first"},
                {"border=mirror", "mirrors the image at its border"},
                {"border=skip", "skips taps outside the image"},
                {"bool_border_is_false=true", "takes all outside the image as false"},
                {"first_tap_unwrapped=true", "wraps every sum but that of a window's first tap"},
                {"padding", "uses {} padding"},
                {"strides", "uses a stride of {}"},
                {"dilations", "spaces the taps by {}"},
                {"data_format", "reads the image as {}"},
                {"start", "starts the maximum at {}"},
                {"empty_window_gradient=true", "sends gradient from windows with no winner"},
            },
        .addHypotheses = addWindowRules,
    };
}

} // namespace loupe::ops::morphology
