#pragma once

#include <filesystem>

namespace loupe {

/// Keeps what an earlier batch left in a folder apart from the new results, until each is replaced.
class EarlierResults {
public:
    explicit EarlierResults(const std::filesystem::path& out) : folder_(out / ".earlier") {}
    EarlierResults(const EarlierResults&) = delete;
    EarlierResults& operator=(const EarlierResults&) = delete;
    /// Removes its folder if nothing is left there.
    ~EarlierResults();

    /// Moves the file there, if there is one and no guard has it. Throws Error.
    void setAside(const std::filesystem::path& result) const;
    void discard(const std::filesystem::path& result) const;

private:
    std::filesystem::path folder_;
};

} // namespace loupe
