#pragma once

#include <string>

namespace loupe {

/// A destination says what a file becomes once it is read.
struct Destination {
    enum class Kind {
        NewInput,
        Replacement,
        /// The file holds what the user's own code gave for the selected step.
        OwnResult,
    };

    static Destination replacing(std::string input) { return {Kind::Replacement, std::move(input)}; }
    static Destination ownResult() { return {Kind::OwnResult, {}}; }

    bool isNewInput() const { return kind == Kind::NewInput; }
    bool operator==(const Destination&) const = default;

    Kind kind = Kind::NewInput;
    /// Only a replacement names an input.
    std::string input;
};

} // namespace loupe
