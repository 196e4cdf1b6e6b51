#pragma once

#include <list>

#include "engine/runtime/executor.h"
#include "ui/render/scene.h"

namespace loupe {

/// An experiment with what came of running it.
struct Snapshot {
    Experiment experiment;
    RunResult result;
    /// The state of its files just before the run.
    std::string stamp;
};

struct ViewRequest {
    /// An input or a step, or one of a step's extra outputs.
    Reference subject;
    ViewKind kind = ViewKind::BeforeAfter;
    PlaneChoice slice;
    /// For the Why view.
    BoxFilter boxes;
    /// What Before shows, if not what the step reads.
    std::string before;
    std::optional<ColourMap> colourMap;
    /// The values at the two ends of the colours, for each tensor whose range the user has set.
    std::map<Reference, std::pair<double, double>> ranges;
};

/// The step that an experiment's "view" names, or else its last input or step.
std::string openingSubject(const Experiment& experiment);

/// Asks for all that the view and the cards need. The Gradient view adds steps that the user never sees.
RunRequest requestFor(const Experiment& experiment, const ViewRequest& view);

/// Whether the run was asked for all that the view needs.
bool canShow(const Snapshot& snapshot, const ViewRequest& view);

/// The image that boxes are drawn on: the last one before their own input, or else the first.
const Input* backdropFor(const Snapshot& snapshot, std::string_view boxInput);

/// Turns results into scenes, and keeps the last few pictures. Heavy, and for one thread at a time.
class SceneBuilder {
public:
    explicit SceneBuilder(Index longestSide = PictureStyle{}.longestSide) : longestSide_(longestSide) {}

    /// For a snapshot that was run by `requestFor` the same view. Throws Cancelled.
    Scene build(const Snapshot& snapshot, const ViewRequest& view, const std::stop_token& stop = {});

private:
    class Job;
    Index longestSide_;
    std::list<std::pair<std::string, std::shared_ptr<const Picture>>> newestFirst_;
};

} // namespace loupe
