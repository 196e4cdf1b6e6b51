#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/runtime/executor.h"

// An explanation says why one element holds what it does, in words and in numbers for a picture.
namespace loupe {

/// This is one element of a tensor. For a step that keeps boxes it is one of them, indexed as the scores are.
struct Element {
    Reference tensor;
    Shape at;

    /// Returns text such as "grown[12,40,0]".
    std::string text() const;
    bool operator==(const Element&) const = default;
};

/// This is another element that played a part, which can be explained in turn.
struct Link {
    /// The role is a few words, such as "winning pixel" or "condition".
    std::string role;
    Element element;
    std::string value;
    /// This joins the element to the value in a sentence.
    std::string verb = "is";
};

/// An op derives from this to hold the numbers behind its explanation, from which the window draws a diagram.
struct OpFacts {
    virtual ~OpFacts() = default;
    virtual nlohmann::ordered_json json() const = 0;
    /// Returns a diagram for a terminal, or nothing.
    virtual std::string picture() const { return {}; }
};

struct Explanation {
    Element element;
    /// This is empty for an input.
    std::string op;
    std::string value;
    /// The first is the answer in brief.
    Words sentences;
    std::vector<Link> links;
    std::shared_ptr<const OpFacts> facts;

    /// Returns null unless the facts are of that type.
    template <class Facts>
    const Facts* factsAs() const {
        return dynamic_cast<const Facts*>(facts.get());
    }
};

/// Runs what it needs, so it belongs on the executor's thread. Throws Error and Cancelled.
Explanation explain(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                    const Element& element, const std::stop_token& stop = {});

std::string explanationText(const Explanation& explanation);
std::string explanationJson(const Explanation& explanation);

} // namespace loupe
