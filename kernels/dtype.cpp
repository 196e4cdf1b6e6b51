#include "kernels/dtype.h"

namespace loupe {

std::optional<DType> dtypeNamed(std::string_view name) {
    for (const DTypeInfo& info : allDTypes) {
        if (info.name == name) return info.dtype;
    }
    return std::nullopt;
}

} // namespace loupe
