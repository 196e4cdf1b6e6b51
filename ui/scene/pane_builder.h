#pragma once

#include "ui/scene/picture_cache.h"
#include "ui/scene/view_request.h"

namespace loupe {

/// Makes the panes of one scene from the results of a run. It blocks, and throws Cancelled.
class PaneBuilder {
public:
    PaneBuilder(PictureCache& pictures, const Snapshot& snapshot, const ViewRequest& request,
                const std::stop_token& token);

    /// Shows a tensor as boxes, marks or values, whichever it holds, or says why it is missing.
    Pane paneOf(const Reference& reference);
    /// Returns null for a tensor that is missing or empty.
    std::shared_ptr<const Picture> pictureOf(const Reference& reference, const PictureStyle& style) {
        return pictures_.pictureOf(result, reference, style, stop);
    }

    const Experiment& experiment;
    const RunResult& result;
    const ViewRequest& view;
    const std::stop_token& stop;

private:
    std::optional<Pane> marksPane(const Step& step);
    Pane valuesPane(const Reference& reference);

    PictureCache& pictures_;
    const std::map<std::string, std::string> noBoxes_;
};

} // namespace loupe
