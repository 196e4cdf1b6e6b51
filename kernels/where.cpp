#include "kernels/where.h"

#include "kernels/error.h"

namespace loupe {

std::size_t whereResultBytes(const WhereParams& params, Index count) {
    const Index elements = count * std::ssize(params.shape);
    if (elements > maxElements) {
        fail("{} indices of rank {} are over the limit of 2,147,483,647 elements", count,
             params.shape.size());
    }
    return elements * sizeof(Index);
}

} // namespace loupe
