#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <variant>

#include "engine/graph/reference.h"
#include "engine/words.h"
#include "kernels/nms.h"

// What the window shows of an experiment, as a file or a pin keeps it. None of it changes what runs.

namespace loupe {

enum class ViewKind { BeforeAfter, Output, Why, Gradient, Difference };
enum class ColourMap { Grey, Sequential, Diverging };
enum class DifferenceMode { Map, SideBySide, Wipe };

/// Returns the words that files and the command line use, in the order of ViewKind.
const Words& viewNames();

struct WithAllFrameworks {
    bool operator==(const WithAllFrameworks&) const = default;
};
/// The result is one of the experiment's own inputs.
struct WithInput {
    std::string name;
    bool operator==(const WithInput&) const = default;
};
struct WithFile {
    std::filesystem::path path;
    bool operator==(const WithFile&) const = default;
};
/// The same steps run on another backend, like another framework, in another precision or with other
/// settings.
struct WithVariation {
    /// It is spelled as after `--with`.
    std::string text;
    bool operator==(const WithVariation&) const = default;
};
using ComparedWith = std::variant<WithAllFrameworks, WithInput, WithFile, WithVariation>;

/// Reads "all", "input:NAME", "file:PATH" or what looks like a path, and takes anything else as a variation.
ComparedWith parseComparedWith(std::string_view text);
std::string comparedWithText(const ComparedWith& with);

struct DifferenceState {
    /// It is unset until the user has chosen.
    std::optional<ComparedWith> with;
    DifferenceMode mode = DifferenceMode::Map;
    /// The divider lies at this fraction of the width.
    double wipe = 0.5;
    double atol = 0;
    double rtol = 0;
    std::optional<double> boxTolerance;

    bool operator==(const DifferenceState&) const = default;
};

/// Which two-dimensional part of a tensor is drawn.
struct SliceState {
    Index batch = 0;
    /// Left unset, three or four channels show in colour, and otherwise the first one shows.
    std::optional<Index> channel;
    /// Left unset, it is guessed from the shape.
    std::optional<bool> channelsFirst;

    bool operator==(const SliceState&) const = default;
};

/// Which boxes the Why view draws.
struct BoxFilterState {
    /// The view shows the state just after this round of suppression.
    std::optional<Index> round;
    std::optional<Fate> fate;
    std::optional<Index> classId;
    std::optional<double> scoreOver;
    /// The user has hidden these fates in the legend. They are in the order of Fate.
    std::array<bool, 4> hidden{};
    /// Left unset, candidates are grouped into objects once they are too many to tell apart.
    std::optional<bool> grouped;

    bool operator==(const BoxFilterState&) const = default;
};

/// A part of a picture, in fractions of its width and height.
struct Crop {
    double x = 0;
    double y = 0;
    double width = 1;
    double height = 1;

    bool operator==(const Crop&) const = default;
};

struct ViewState {
    /// It is an input, a step or one of a step's extra outputs.
    Reference subject;
    ViewKind kind = ViewKind::BeforeAfter;
    SliceState slice;
    BoxFilterState boxes;
    /// Before shows this input or step, in place of what the subject reads.
    std::optional<std::string> before;
    /// A pick belongs to the pane of this tensor, where the panes are not pictures of one place.
    std::optional<Reference> focus;
    std::optional<ColourMap> colourMap;
    /// These values lie at the two ends of the colours, for each tensor whose range the user has set.
    std::map<Reference, std::pair<double, double>> ranges;
    DifferenceState difference;

    Crop crop;
    /// 1 fits the whole picture.
    double zoom = 1;
    std::optional<Index> pickedBox;
    /// Its corners and score find it again if its number changes.
    std::optional<std::array<double, 5>> pickedNumbers;
    /// It holds x, then y.
    std::optional<std::array<int, 2>> pickedPixel;
    /// An experiment with labels opens on the Dataset view, unless it was left on a photo.
    bool onPhoto = false;
    /// A group is folded unless it is listed, so that a model with hundreds of steps opens as a few cards.
    std::set<std::string> unfoldedGroups;
    Annotations annotations;

    bool operator==(const ViewState&) const = default;
};

} // namespace loupe
