#pragma once

#include <set>
#include <string>

namespace loupe {

/// Returns a user's text as one file name that is valid on any system: no folders, and not hidden.
std::string safeFileName(std::string_view text);

/// Gives out names that differ even where letter case does not count.
class UniqueNames {
public:
    /// Returns `stem` + `ending`, or with "-2", "-3"... between them.
    std::string take(const std::string& stem, const std::string& ending = {});

private:
    std::set<std::string> taken_;
};

} // namespace loupe
