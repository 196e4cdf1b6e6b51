#include "app/cause_options.h"

#include <unistd.h>

#include "engine/io/json.h"

namespace loupe {
namespace {

std::optional<double> toleranceIn(std::string_view flag, const std::string& text) {
    if (text.empty()) return std::nullopt;
    const std::optional<double> number = numberIn(parseSetting(text.starts_with('.') ? '0' + text : text));
    if (!number || *number < 0) fail("{} must be a number from 0 up, got \"{}\"", flag, text);
    return number;
}

} // namespace

ToleranceOptions::ToleranceOptions(Command& command) {
    command.option("--atol", "X", atol_, "Values agree within atol + rtol × |theirs|.");
    command.option("--rtol", "X", rtol_, "See --atol.");
    command.option("--box-tolerance", "X", box_, "How far a coordinate may be off, for boxes from a file.");
}

Tolerance ToleranceOptions::tolerance() const {
    return {toleranceIn("--atol", atol_).value_or(0), toleranceIn("--rtol", rtol_).value_or(0),
            toleranceIn("--box-tolerance", box_)};
}

CompareTarget targetFrom(const Words& withs) {
    if (withs.empty()) fail("--with is required: a backend, a framework, a precision or STEP.ATTR=VALUE");
    return within("--with", [&] {
        CompareTarget against = CompareTarget::parse(withs[0]);
        for (std::size_t i = 1; i < withs.size(); ++i) {
            const CompareTarget more = CompareTarget::parse(withs[i]);
            if (against.kind != CompareTarget::Kind::Changes || more.kind != CompareTarget::Kind::Changes)
                fail("only STEP.ATTR=VALUE may be given more than once");
            against.settings.insert(against.settings.end(), more.settings.begin(), more.settings.end());
        }
        return against;
    });
}

ProgressLine::ProgressLine(std::string doing) : doing_(std::move(doing)) {}

ProgressLine::~ProgressLine() {
    if (shown_ >= 0) std::fputs("\r\x1b[K", stderr);
}

JobControl ProgressLine::control() {
    if (isatty(STDERR_FILENO) == 0) return {};
    return {.progress = [this](double fraction) {
        if (const int percent = static_cast<int>(100 * fraction); percent != shown_)
            printAside("\r{} {}%\x1b[K", doing_, shown_ = percent);
    }};
}

} // namespace loupe
