#pragma once

#include "engine/analysis/compare/user_result.h"
#include "engine/analysis/setting_changes.h"

// A diagnosis tries hypotheses. Each is one idea, which may take several settings.
namespace loupe {

using Hypotheses = std::vector<SettingChanges>;

/// Hypotheses are drawn from an experiment that leads to `reference`, a run of it, and the user's result.
struct Evidence {
    const Experiment& experiment;
    const Reference& reference;
    const RunResult& ours;
    const UserResult& theirs;
};

/// This is one step of an experiment, with a run of that experiment.
struct StepOutcome {
    const Experiment& experiment;
    const Step& step;
    const RunResult& result;
};

/// This is a number that decides how much a step keeps, so that it can be found by bisection.
struct Threshold {
    enum class Raising { KeepsMore, KeepsFewer };

    /// This is STEP.ATTRIBUTE.
    std::string target;
    double lowest = 0;
    double highest = 1;
    Raising raising = Raising::KeepsMore;
    /// A main threshold is also searched beside each other change, and stepped through where nothing steers.
    bool isMain = false;
};

SettingChange changeOf(const Step& step, std::string_view attribute, std::string value);
/// Adds each value that the step does not already have.
void addValues(Hypotheses& hypotheses, const Step& step, std::string_view attribute, const Words& values);

/// Adds every flag, choice and likely number that the op declares, so that a new rule is searched without a
/// word here.
void addDeclaredRules(Hypotheses& hypotheses, const Step& step);

/// Returns each framework that would change a step, for that step and then for all at once.
Hypotheses frameworkHypotheses(const Experiment& experiment);
/// Returns hypotheses that each change one attribute or file option.
Hypotheses ruleHypotheses(const Evidence& evidence);
/// Returns the limits that the user's result points to, such as its length.
Hypotheses limitHypotheses(const Evidence& evidence);

/// Returns each rule that makes a failing step run, as `broadcast: rows` may do for a select.
Hypotheses repairsFor(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                      const Reference& reference, const std::stop_token& stop);

/// Returns the number strictly between the two that has the fewest digits and is nearest the middle.
double roundestBetween(double low, double high);

/// Each trial runs every later step, so a change to each step of a long chain would take quadratic time.
/// Where one change fits many steps of an op, this keeps it for those at both ends, and for all of them at
/// once. Returns whether it dropped any.
bool thinOutRepeats(Hypotheses& hypotheses, const Experiment& experiment);

} // namespace loupe
