#pragma once

#include "ui/render/scene.h"

namespace loupe {

/// Holds a pick with what it was made on, so that in a later scene it means the same box or nothing.
class HeldPick {
public:
    HeldPick() = default;
    HeldPick(const Scene& scene, Pick pick);

    Pick carriedTo(const Scene& scene) const;

private:
    Pick pick_;
    std::string subject_, stamp_;
    std::set<std::string> files_;
    Index boxes_ = 0;
};

/// Drops what the scene does not have. A box whose numbers are known is looked for by those.
Pick fittedTo(const Scene& scene, Pick pick);

} // namespace loupe
