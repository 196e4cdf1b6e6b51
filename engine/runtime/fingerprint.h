#pragma once

#include "engine/tensor/tensor.h"

namespace loupe {

/// Builds a cache key from everything that a result depends on.
class Fingerprint {
public:
    Fingerprint& add(std::string_view part);
    Fingerprint& add(const Tensor& tensor);
    std::string finish() const;

private:
    std::string text_;
};

} // namespace loupe
