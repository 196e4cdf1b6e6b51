#pragma once

#include <set>

#include "engine/io/load.h"

namespace loupe::io {

/// A file's options, checked. It remembers which were asked for, so that none is silently ignored.
class FileOptions {
public:
    /// Throws Error for an unknown name, or a value that the option cannot take.
    explicit FileOptions(Settings settings);

    /// Looking does not count as using.
    bool has(std::string_view name) const { return settings_.contains(name); }
    bool is(std::string_view name, std::string_view value) const;

    std::optional<bool> flag(std::string_view name);
    std::optional<std::string> word(std::string_view name);
    std::optional<Index> count(std::string_view name);
    std::optional<DType> dtype();
    /// One extent may be -1.
    std::optional<Shape> shape();
    std::optional<std::array<double, 2>> size();
    /// Whether the option has this value, which then counts as used.
    bool take(std::string_view name, std::string_view value);

    /// These options with some added or replaced.
    Reading reading(std::string label, Settings changes) const;
    /// Throws Error for an option that the reader of `format` had no use for.
    void rejectUnused(std::string_view format) const;

private:
    const Setting* use(std::string_view name);

    Settings settings_;
    std::set<std::string, std::less<>> used_;
};

} // namespace loupe::io
