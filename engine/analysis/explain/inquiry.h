#pragma once

#include "engine/analysis/explain/explanation.h"
#include "engine/analysis/trials.h"
#include "engine/op_api/call.h"

namespace loupe {

/// The element of an operand that is broadcast to `at`.
Shape broadcastIndex(const Shape& operand, const Shape& at);
/// Zeros, with one element set.
Tensor oneHot(const Shape& shape, Index flat, double value = 1);

/// What the explainers work with: the step in question, its tensors, and somewhere to try things out.
class Inquiry {
public:
    Inquiry(Executor& executor, RunRequest request, Explanation& explanation, std::stop_token stop);

    const Experiment& experiment() const { return request_.experiment; }
    const Step& step() const { return *experiment().findStep(answer.element.tensor.name); }
    Attributes attrs() const { return attributesOf(step()); }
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

    /// These steps alone, with all else that they read written out as inputs.
    Experiment isolate(const std::vector<const Step*>& steps);
    /// What `reference` is called in such an experiment, if it is one of those inputs.
    static std::string isolatedName(const Reference& reference);
    /// Runs an experiment of the explainer's own making on cpu, out of the way of the user's cached results.
    Tensor tryOut(const Experiment& trial, const Reference& wanted);

    template <class... Args>
    void say(fmt::format_string<Args...> format, Args&&... args) {
        answer.sentences.push_back(fmt::format(format, std::forward<Args>(args)...));
    }

    Explanation& answer;

private:
    Executor& executor_;
    RunRequest request_;
    std::stop_token stop_;
    std::map<Reference, Tensor> fetched_;
    Executor trials_ = executor_.forTrials();
};

void explainWindow(Inquiry& inquiry, bool erodes);
void explainCast(Inquiry& inquiry);
void explainSuppression(Inquiry& inquiry);
void explainGradient(Inquiry& inquiry);

} // namespace loupe
