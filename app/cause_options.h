#pragma once

#include "app/command.h"
#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/compare/difference.h"

// What compare, diagnose and shrink share.
namespace loupe {

/// --atol, --rtol and --box-tolerance.
class ToleranceOptions {
public:
    explicit ToleranceOptions(Command& command);
    /// Throws Error.
    Tolerance tolerance() const;

private:
    std::string atol_, rtol_, box_;
};

/// The values of --with, of which there may be several only if all are settings. Throws Error.
CompareTarget targetFrom(const Words& withs);

/// A percentage on standard error while it lives, if that is a terminal.
class ProgressLine {
public:
    explicit ProgressLine(std::string doing);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    WorkControl control();

private:
    std::string doing_;
    int shown_ = -1;
};

} // namespace loupe
