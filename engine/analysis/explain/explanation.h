#pragma once

#include <variant>

#include "engine/analysis/box_facts.h"
#include "engine/runtime/executor.h"
#include "kernels/cast.h"

// Why one element holds what it does: numbers for a picture, and the one wording of them.
namespace loupe {

/// One element of a tensor. For an nms step, one of its boxes, indexed as the scores are.
struct Element {
    Reference tensor;
    Shape at;

    /// "grown[12,40,0]".
    std::string text() const;
    bool operator==(const Element&) const = default;
};

/// Another element that played a part, which can be explained in turn.
struct Link {
    /// "winning pixel", "condition".
    std::string role;
    Element element;
    std::string value;
};

enum class TapState { Lost, Won, Tied, Outside, Masked };

struct TapFact {
    TapState state = TapState::Lost;
    /// Where it lies on the image, which may be outside.
    Index row = 0;
    Index column = 0;
    /// Empty where there is none: a mask has no weight, and a skipped tap has no sum.
    std::string pixel, weight, sum;
};

struct WindowFacts {
    bool erodes = false;
    Index rows = 0;
    Index columns = 0;
    /// Row-major, as they lie on the image.
    std::vector<TapFact> taps;
};

/// A value with its bits as text. An integer has all of its bits in `fraction`.
struct BitPattern {
    DType dtype = DType::Float32;
    std::string value, sign, exponent, fraction;
};

struct CastFacts {
    BitPattern before, after;
    Change change = Change::None;
    /// The target's nearest values under and over the source; empty where there is none.
    std::string below, above;
    /// What each framework gives, by its `like`.
    std::vector<std::pair<std::string, std::string>> frameworks;
};

/// "exact", "rounded", "flushed to zero".
std::string_view changeName(Change change);

struct BranchFacts {
    bool tookX = false;
    Link condition, x, y;
};

struct SuppressionFacts {
    BoxFate fate = BoxFate::Kept;
    /// The box that removed it; for a kept box, the kept neighbour that it overlaps most. Or -1.
    Index other = -1;
    double iou = 0;
    /// The share of this box that lies within the other.
    double containment = 0;
    /// The IoU less the threshold.
    double margin = 0;
    std::vector<Index> removed;

    /// The nearest value of one attribute that changes whether it is kept, found by running it.
    struct Turn {
        std::string attribute;
        Setting value;
    };
    std::optional<Turn> turn;
};

struct GradientFacts {
    /// The elements of `of` that sent it gradient, each with how much as its value.
    std::vector<Link> fedBy;

    /// Finite differences on either side. They part where a tie or a jump lies within `step`.
    struct Slopes {
        double step = 0;
        double gradient = 0;
        double left = 0;
        double right = 0;
        bool agrees = false;
        bool atTie = false;
    };
    std::optional<Slopes> slopes;
    /// For a NaN: the step whose gradient made it.
    std::string nanStep;
};

struct Explanation {
    Element element;
    /// Empty for an input.
    std::string op;
    std::string value;
    /// The first is the answer in brief.
    Words sentences;
    std::vector<Link> links;
    std::variant<std::monostate, WindowFacts, CastFacts, BranchFacts, SuppressionFacts, GradientFacts> facts;
};

/// Runs what it needs, so it belongs on the executor's thread. Throws Error and Cancelled.
Explanation explain(Executor& executor, const Experiment& experiment, const RunSettings& settings,
                    const Element& element, const std::stop_token& stop = {});

std::string explanationText(const Explanation& explanation);
std::string explanationJson(const Explanation& explanation);

} // namespace loupe
