#pragma once

#include <span>

#include "engine/dataset/scored_box.h"

namespace loupe {

/// Gives the classes of many files one numbering. Each file numbers its names as it meets them, so "dog" may
/// be 0 in one and 3 in the next.
class ClassTable {
public:
    /// Renumbers boxes whose classes have these names as the table has them, adding those that are new. A new
    /// name keeps its number unless that is taken, and a class with no name always keeps its own.
    void adopt(const ClassNames& ownNames, std::span<ScoredBox> boxes);

    const ClassNames& names() const { return names_; }

private:
    Index idOf(const std::string& name, Index preferred);

    ClassNames names_;
    std::map<std::string, Index, std::less<>> ids_;
};

} // namespace loupe
