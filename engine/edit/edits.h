#pragma once

#include "engine/graph/steps.h"

// These changes keep an experiment valid. Each throws Error before it changes anything.
namespace loupe {

Step& stepNamed(Experiment& experiment, std::string_view name);

/// Returns `stem`, or `stem2`, `stem3` and so on.
std::string unusedName(const Experiment& experiment, std::string_view stem);

/// Returns the steps that read `name`, each once.
Words readersOf(const Experiment& experiment, std::string_view name);

/// Returns what a tensor is made from: as far back along the main sources as each step between carries a
/// gradient and `passes`.
Reference originOf(const Experiment& experiment, Reference tensor,
                   const std::function<bool(const Step&)>& passes);

/// These return the name given, which is made unique.
std::string addInput(Experiment& experiment, std::string_view name, Source source);
std::string addStep(Experiment& experiment, Step step, std::string_view before = {});

/// Readers of a step's main output go on to what that step read; any other reader is left unwired.
/// Typed values that only this step read go with it.
void removeNode(Experiment& experiment, const std::string& name);

void renameNode(Experiment& experiment, const std::string& name, const std::string& newName);

/// With no `source`, it unwires the port. A typed value that loses its last reader is removed.
void rewire(Experiment& experiment, const std::string& step, const std::string& port,
            const std::optional<Reference>& source);

/// Feeds a port a typed value: in place if it has one to itself, or else as a new input. One that is read
/// only as a filter is changed in place too, since the two halves of an opening must go on sharing theirs.
void wireLiteral(Experiment& experiment, const std::string& step, const std::string& port, Source literal);

/// Unwires the ports, and the readers of the outputs, that a step has lost through a change of attributes.
void dropLostWires(Experiment& experiment, const std::string& step);

/// Keeps the name, the readers and the user's notes. Written boxes that are given new values stay boxes.
void replaceInput(Experiment& experiment, const std::string& name, Source source);

} // namespace loupe
