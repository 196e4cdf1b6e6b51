#pragma once

#include "engine/words.h"

namespace loupe::evaluation {

/// A finding is something about the files that may make the score mislead.
struct DatasetFinding {
    std::string code;
    std::string message;
    /// It is a value of `--classes` that would mend it, if there is one.
    std::string classRule;
};

struct Remarks {
    std::vector<DatasetFinding> findings;
    /// These say what was taken for granted.
    Words notes;

    void add(const Remarks& more) {
        findings.insert(findings.end(), more.findings.begin(), more.findings.end());
        notes.insert(notes.end(), more.notes.begin(), more.notes.end());
    }
};

} // namespace loupe::evaluation
