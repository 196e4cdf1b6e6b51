#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "engine/graph/dataset_source.h"
#include "engine/graph/figure.h"
#include "engine/graph/opened_model.h"
#include "engine/graph/view_state.h"
#include "engine/op_api/op.h"
#include "engine/setting.h"
#include "engine/tensor/tensor.h"
#include "engine/words.h"

namespace loupe {

/// How a detector fitted the image into its own input: image = (box − padding) / gain. It moves boxes for
/// drawing and exporting only, so the arithmetic being debugged stays the file's own.
struct Letterbox {
    double gain = 1;
    double padX = 0;
    double padY = 0;

    bool operator==(const Letterbox&) const = default;
};

/// Says what an edited copy of boxes stands in for, and on which data it was made.
struct EditOf {
    std::string step;
    std::string port;
    Reference standsFor;
    /// The key is an input, and the value tells its file from the others of a folder.
    std::map<std::string, std::string> files;
};

/// A file to load, or a tensor written out.
struct Source {
    /// The path is absolute. A literal has none.
    std::filesystem::path file;
    Settings options;
    std::optional<Tensor> literal;
    Annotations annotations;

    // These describe the present contents, so they do not carry over to new ones as annotations do.
    /// It names the shape that a filter was made from.
    std::optional<std::string> preset;
    std::optional<Letterbox> letterbox;
    /// Paging reached this image, which has no file of boxes, so an absent file reads as no boxes.
    std::optional<std::string> noBoxesFor;
    /// The user paired an image with a file of boxes that is not named after it. These are the two names.
    std::optional<std::pair<std::string, std::string>> pairedByHand;
    std::optional<EditOf> editOf;
    /// It holds what this tensor was when the user froze it.
    std::optional<Reference> baselineOf;
    /// It was recorded from this file and line of the user's program.
    std::optional<std::string> calledAt;
};

struct Input {
    std::string name;
    Source source;
};

/// A wire that read this output of a step until the step was bypassed.
struct BypassedWire {
    std::string reader;
    std::string port;
    std::string output;
};

struct Step {
    std::string name;
    std::string op;
    /// The key is the port.
    std::map<std::string, Reference, std::less<>> inputs;
    /// It holds only those that the user set.
    Settings attrs;
    /// It names a framework, or is empty for the default behaviour.
    std::string like;
    /// It pins the step to a backend, or is empty to follow the run's.
    std::string backend;
    Annotations annotations;

    /// Consecutive steps of one group fold into one card. A step in none has an empty name here.
    std::string group;
    /// It is set while the step is bypassed, even if nothing read it.
    std::optional<std::vector<BypassedWire>> bypassedBy;
    /// A model's steps have these, and so does one whose classes were copied out of their file for editing.
    std::map<std::int64_t, std::string> classNames;
    /// It stands for the call at this file and line of the user's program.
    std::optional<std::string> calledAt;
};

/// The step's op must exist.
const Op& opOf(const Step& step);
Signature signatureOf(const Step& step);

struct Expectation {
    Reference of;
    Source answer;
    double atol = 0;
    double rtol = 0;
};

struct Pin;

/// An experiment is a value: an edit changes a copy, which is cheap because tensors are shared.
struct Experiment {
    std::string title;
    std::vector<Input> inputs;
    /// Each reads only inputs and earlier steps.
    std::vector<Step> steps;
    std::vector<Expectation> expectations;
    Annotations annotations;

    std::string note;
    /// It is set if the steps were made from a model.
    std::shared_ptr<const OpenedModel> model;
    std::optional<DatasetSource> dataset;
    /// The window opens on it.
    ViewState view;
    /// Copies share the list until one of them changes it. Use these four through pins.h.
    std::shared_ptr<const std::vector<Pin>> pins;
    std::optional<Unreadable> unreadablePins;
    std::vector<Figure> figures;
    std::optional<Unreadable> unreadableFigures;

    const Input* findInput(std::string_view name) const;
    const Step* findStep(std::string_view name) const;
    Input* findInput(std::string_view name);
    Step* findStep(std::string_view name);
    /// Lists the inputs, then the steps.
    Words names() const;
};

inline constexpr std::size_t maxSteps = 10000;

/// Throws Error for a name that a reference could not spell: empty, or holding '.', ',' or '='.
void checkName(std::string_view name);

/// Checks names, ops, ports, attribute names and references. Throws Error with the place and the nearest
/// valid word. Values, shapes and unwired ports are checked when a step runs, and fail only that step.
void validate(const Experiment& experiment);
/// These also check references that come from outside the experiment.
void validate(const Experiment& experiment, const Reference& reference);
void validate(const Experiment& experiment, const std::vector<Reference>& references);

} // namespace loupe
