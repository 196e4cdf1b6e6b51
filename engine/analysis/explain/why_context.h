#pragma once

#include "engine/analysis/explain/explanation.h"
#include "engine/analysis/runs.h"
#include "engine/op_api/call.h"

namespace loupe {

/// Returns the element of an operand that is broadcast to `at`.
Shape broadcastIndex(const Shape& operand, const Shape& at);
/// Returns zeros, with one element set.
Tensor oneHot(const Shape& shape, Index flat, double value = 1);

/// An op's Why works through this. It has the step in question, its tensors, and somewhere to try things out.
class WhyContext {
public:
    WhyContext(const Executor& executor, RunRequest request, Explanation& explanation, std::stop_token stop);

    const Experiment& experiment() const { return request_.experiment; }
    const Step& step() const { return *experiment().findStep(answer.element.tensor.name); }
    Attributes attrs() {
        return attributesOf(step(), [this](const Reference& source) { return tensor(source); });
    }
    const Shape& at() const { return answer.element.at; }

    /// Throws Error if any of them is missing.
    RunResult fetch(const std::vector<Reference>& references);
    Tensor tensor(const Reference& reference);
    Tensor input(const std::string& port) { return tensor(step().inputs.at(port)); }
    Tensor output(const std::string& name = "") { return tensor({step().name, name}); }
    /// Throws Error unless `at` is an index of that shape.
    void checkIndex(const Shape& shape) const;

    Link link(std::string role, const Reference& reference, const Shape& at);
    Link linkInput(std::string role, const std::string& port, const Shape& at) {
        return link(std::move(role), step().inputs.at(port), at);
    }

    /// Returns these steps alone, with all else that they read written out as inputs.
    Experiment isolate(const std::vector<const Step*>& steps);
    /// Returns what `reference` is called in such an experiment, if it is one of those inputs.
    static std::string isolatedName(const Reference& reference);
    /// Runs an experiment of the explainer's own making on cpu, out of the way of the user's cached results.
    Tensor runAside(const Experiment& trial, const Reference& wanted);
    /// The same for several tensors, any of which may be missing.
    RunResult tryAside(const Experiment& trial, const std::vector<Reference>& wanted);

    template <class... Args>
    void say(fmt::format_string<Args...> format, Args&&... args) {
        answer.sentences.push_back(fmt::format(format, std::forward<Args>(args)...));
    }

    template <class Facts>
    void setFacts(Facts facts) {
        answer.facts = std::make_shared<const Facts>(std::move(facts));
    }

    Explanation& answer;

private:
    const Executor& executor_;
    RunRequest request_;
    std::stop_token stop_;
    std::map<Reference, Tensor> fetched_;
    const Executor trials_ = executor_.forTrials();
};

} // namespace loupe
