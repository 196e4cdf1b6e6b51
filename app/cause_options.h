#pragma once

#include "app/command.h"
#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/compare/difference.h"

// The verbs compare, diagnose and shrink share these.
namespace loupe {

/// Declares --atol, --rtol and --box-tolerance.
class ToleranceOptions {
public:
    explicit ToleranceOptions(Command& command);
    /// Throws Error.
    Tolerance tolerance() const;

private:
    std::string atol_, rtol_, box_;
};

/// Reads the values of --with, of which there may be several only if all are settings. Throws Error.
CompareTarget targetFrom(const Words& withs);

/// Shows a percentage on standard error while it lives, if that is a terminal.
class ProgressLine {
public:
    explicit ProgressLine(std::string doing);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    JobControl control();

private:
    std::string doing_;
    int shown_ = -1;
};

} // namespace loupe
