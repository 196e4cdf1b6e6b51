#include "engine/dataset/class_table.h"

namespace loupe {

void ClassTable::adopt(const ClassNames& ownNames, std::span<ScoredBox> boxes) {
    std::map<Index, Index> renumbered;
    for (const auto& [own, name] : ownNames) renumbered[own] = idOf(name, own);
    for (ScoredBox& box : boxes) {
        if (const auto named = renumbered.find(box.classId); named != renumbered.end())
            box.classId = named->second;
    }
}

Index ClassTable::idOf(const std::string& name, Index preferred) {
    if (names_.contains(preferred) && names_.at(preferred) == name) return preferred;
    if (const auto known = ids_.find(name); known != ids_.end()) return known->second;
    Index id = names_.contains(preferred) ? 0 : preferred;
    while (names_.contains(id)) ++id;
    names_[id] = name;
    return ids_[name] = id;
}

} // namespace loupe
