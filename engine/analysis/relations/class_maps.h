#pragma once

#include "engine/analysis/relations/relation.h"

namespace loupe {

/// This is one way in which two programs number the same classes differently.
struct ClassMap {
    Relation relation;
    /// It completes "Your code ...".
    std::string clause;
    /// It gives −1 for a class that the other numbering lacks.
    std::function<Index(Index)> apply;
};

/// Returns the offsets of one, and then the ways between COCO's 80 indices and its 91 ids.
const std::vector<ClassMap>& usualClassMaps();
ClassMap classOffset(Index by);

} // namespace loupe
