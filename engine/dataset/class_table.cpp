#include "engine/dataset/class_table.h"

namespace loupe {

void ClassTable::adopt(BoxSet& set) {
    std::map<Index, Index> renumbered;
    for (const auto& [own, name] : set.classNames) renumbered[own] = idOf(name, own);
    for (BoxRecord& box : set.boxes) {
        if (const auto named = renumbered.find(box.classId); named != renumbered.end())
            box.classId = named->second;
    }
    set.classNames = names_;
}

Index ClassTable::idOf(const std::string& name, Index preferred) {
    if (const auto known = ids_.find(name); known != ids_.end()) return known->second;
    Index id = names_.contains(preferred) ? 0 : preferred;
    while (names_.contains(id)) ++id;
    names_[id] = name;
    return ids_[name] = id;
}

} // namespace loupe
