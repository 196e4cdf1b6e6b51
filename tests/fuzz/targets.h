#pragma once

#include <filesystem>

#include "engine/words.h"
#include "kernels/error.h"

// What the fuzzer feeds its inputs to. The suite fuzz_replay feeds them the inputs that once did harm.
namespace loupe::fuzz {

struct Target {
    std::string name;
    /// Whether the input was accepted. A refusal is an Error, so anything else that is thrown is a defect.
    bool (*feed)(std::string_view input);
    /// Good inputs to start from.
    Words (*seeds)();
};

const std::vector<Target>& targets();

/// Keeps each input cheap, and brings the limits within reach. Call it before anything allocates a tensor.
void useSmallBudget();

/// A folder of this process's own, removed at exit.
const std::filesystem::path& scratchFolder();
std::filesystem::path writeScratch(const std::string& name, std::string_view bytes);
/// The contents of the files under a folder of the checkout whose names end in one of these ways.
Words filesEndingIn(const char* folder, const Words& endings);
/// Throws std::logic_error.
void require(bool holds, std::string_view promise);

template <class Action>
bool accepted(Action action) {
    try {
        action();
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// The first byte chooses the options, and the rest is the file.
bool feedDataFile(std::string_view input);
Words arraySeeds();
Words imageSeeds();
Words textSeeds();

/// An ONNX file, or a TF.js model.json and then, after a NUL, its weights.
bool feedModel(std::string_view input);
Words modelSeeds();

/// An experiment's text, then perhaps a NUL and what would follow `--with`.
bool feedExperiment(std::string_view input);
Words experimentSeeds();

/// An archive, or else names and contents between NULs, which are zipped with true checksums.
bool feedBundle(std::string_view input);
Words bundleSeeds();

/// A byte that chooses a dtype, then what is typed in the window as a value or as a table's filter.
bool feedTypedText(std::string_view input);
Words typedSeeds();

} // namespace loupe::fuzz
