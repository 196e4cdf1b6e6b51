#pragma once

#include "engine/analysis/compare/difference.h"
#include "engine/runtime/executor.h"
#include "ui/render/scene.h"

// What the user wants to see, and what has to be run for it.
namespace loupe {

/// An experiment with what came of running it.
struct Snapshot {
    Experiment experiment;
    RunResult result;
    /// The state of its files just before the run.
    std::string stamp;
    /// What it was run with, for whatever runs it again.
    RunSettings settings;
    std::shared_ptr<FileCache> files;
};

enum class DifferenceMode { Map, SideBySide, Wipe };

struct DifferenceRequest {
    /// See `targetIn`. Empty until the user has chosen.
    std::string against;
    Tolerance tolerance;
    DifferenceMode mode = DifferenceMode::Map;
    double wipe = 0.5;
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
    /// The pane that a pick belongs to, where the panes are not pictures of one place.
    Reference focus;
    /// The Gradient view shows the result too, for the user to paint a seed on.
    bool seeding = false;
    DifferenceRequest difference;
    /// Elements of the subject to ring, as flat indices.
    std::vector<Index> highlighted;

    /// The same way of looking, at another input or step.
    ViewRequest turnedTo(const std::string& name) const;
};

/// The step that an experiment's "view" names, or else its last input or step.
std::string openingSubject(const Experiment& experiment);

/// Asks for all that the view and the cards need. The Gradient view adds steps that the user never sees.
RunRequest requestFor(const Experiment& experiment, const ViewRequest& view);

/// Whether the run was asked for all that the view needs.
bool canShow(const Snapshot& snapshot, const ViewRequest& view);

/// The image that boxes are drawn on: the last one before their own input, or else the first.
const Input* backdropFor(const Snapshot& snapshot, std::string_view boxInput);

/// A gradient step for each port of the step in view. A gradient step stands for the one that it is of.
std::vector<Step> gradientProbes(const Experiment& experiment, const std::string& name);

/// For files and the command line.
const Words& viewNames();
/// For people, in the same order.
QStringList viewTitles();

} // namespace loupe
