#pragma once

#include "engine/graph/experiment.h"

// Reordering and bypassing only rewire, so nothing that runs an experiment needs to know of them. Each
// function throws Error before it changes anything.
namespace loupe {

/// Moves an input among the inputs, or a step among the steps, by so many places. Two steps of which one
/// feeds the other change places in their chain, as an opening becomes a closing.
void moveNode(Experiment& experiment, const std::string& name, int places);

/// The readers of a bypassed step read what it reads. It still runs, so that its effect can be looked at.
void setBypassed(Experiment& experiment, const std::string& step, bool bypassed);
bool isBypassed(const Step& step);

/// Bypasses nest, so all are undone around any other change to the wiring, and those left in `bypassed` are
/// then made again.
void withPlainWiring(Experiment& experiment, const std::function<void(Experiment&, Words& bypassed)>& change);

/// Keeps the record of who read a bypassed step true when one of them is renamed.
void renameInBypasses(Experiment& experiment, const std::string& name, const std::string& newName);

} // namespace loupe
