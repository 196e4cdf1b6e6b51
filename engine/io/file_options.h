#pragma once

#include <set>

#include "engine/io/load.h"

namespace loupe::io {

/// Holds a file's checked options, and remembers which were asked for, so that none is silently ignored.
class FileOptions {
public:
    /// Throws Error for an unknown name, or a value that the option cannot take.
    explicit FileOptions(Settings settings);

    /// These two do not mark the option as used.
    bool has(std::string_view name) const { return settings_.contains(name); }
    bool is(std::string_view name, std::string_view value) const;

    bool wasUsed(std::string_view name) const { return used_.contains(name); }
    /// Returns options with other values, of which the same names count as used. Throws Error.
    FileOptions withValues(Settings settings) const;

    std::optional<bool> flag(std::string_view name);
    std::optional<std::string> word(std::string_view name);
    std::optional<Index> count(std::string_view name);
    std::optional<DType> dtype();
    /// One extent may be -1.
    std::optional<Shape> shape();
    std::optional<std::array<double, 2>> size();
    /// Returns whether the option has this value, and marks it as used if so.
    bool useIfEquals(std::string_view name, std::string_view value);

    /// Returns a reading that has these options, with `changes` added or replacing them.
    Reading reading(std::string label, Settings changes) const;
    /// Throws Error for an option that the reader of `format` had no use for.
    void rejectUnused(std::string_view format) const;

private:
    const Setting* use(std::string_view name);

    Settings settings_;
    std::set<std::string, std::less<>> used_;
};

} // namespace loupe::io
