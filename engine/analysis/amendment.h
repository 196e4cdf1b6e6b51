#pragma once

#include <functional>

#include "engine/analysis/setting_changes.h"

// An amendment changes an experiment by more than settings can: it also adds steps.
namespace loupe {

/// Adds steps at one place in an experiment, and returns each one's result.
class StepWriter {
public:
    /// The steps go before the step `before`, or last if that is empty.
    StepWriter(Experiment& experiment, std::string before)
        : experiment_(experiment), before_(std::move(before)) {}

    /// The step is named after its op.
    Reference add(const std::string& op, std::map<std::string, Reference, std::less<>> inputs,
                  Settings attrs = {}, std::string like = {});
    Reference apply(const std::string& op, const Reference& x, Settings attrs = {});
    Reference combine(const std::string& op, const Reference& x, const Tensor& y);
    Reference literal(std::string_view name, const Tensor& value);

private:
    Experiment& experiment_;
    const std::string before_;
};

/// Writes the steps that turn one tensor into another, and returns the result.
using StepRecipe = std::function<Reference(StepWriter&, const Reference&)>;

struct Insertion {
    std::string step;
    /// The new steps feed this port. With none they follow the step or input, and the last takes its name.
    std::string port;
    /// It says what they do, such as "a sigmoid".
    std::string what;
    StepRecipe write;

    /// Returns text such as "new steps before kept: sigmoid of the scores".
    std::string text() const;
};

struct Amendment {
    SettingChanges settings;
    std::vector<Insertion> insertions;

    bool empty() const { return settings.empty() && insertions.empty(); }
    /// Returns a line for each setting and insertion.
    std::string text() const;
    /// A later value for a target replaces the earlier one.
    Amendment operator+(const Amendment& more) const;
};

/// Returns a JSON list, with the step, the port and what is done for each.
std::string insertionsJson(const std::vector<Insertion>& insertions);

/// Throws Error.
Experiment amended(Experiment experiment, const Amendment& amendment);

} // namespace loupe
