#pragma once

#include <map>
#include <string>

#include "engine/boxes/box_set.h"

namespace loupe {

/// Gives the classes of many files one numbering. Each file numbers its names as it meets them, so "dog" may
/// be 0 in one and 3 in the next.
class ClassTable {
public:
    /// Renumbers the set's classes as the table has them, adding those that are new, and gives it the table's
    /// names. A new name keeps its number unless that is taken, and a class with no name always keeps its
    /// own.
    void adopt(BoxSet& set);

    const ClassNames& names() const { return names_; }

private:
    Index idOf(const std::string& name, Index preferred);

    ClassNames names_;
    std::map<std::string, Index, std::less<>> ids_;
};

} // namespace loupe
