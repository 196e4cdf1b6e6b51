#pragma once

#include <string>

namespace loupe {

/// Each ends a phrase such as "Box 7 is kept ...", to say on which side of a comparison.
struct SideWords {
    std::string here = "here", there = "there";
};

} // namespace loupe
