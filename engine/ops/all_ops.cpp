#include "engine/op_api/op.h"

// The one list of ops. Each entry names a function, in a file of its own, that adds one op or a family.
#define LOUPE_OPS(ENTRY)      \
    ENTRY(declareDilation)    \
    ENTRY(declareCast)        \
    ENTRY(declareWhere)       \
    ENTRY(declareSelect)      \
    ENTRY(declareNms)         \
    ENTRY(declareGradient)    \
    ENTRY(declareArithmetic)  \
    ENTRY(declareFunctions)   \
    ENTRY(declareAbsolute)    \
    ENTRY(declareComparisons) \
    ENTRY(declareShapeOps)    \
    ENTRY(declareIndexing)    \
    ENTRY(declareReductions)  \
    ENTRY(declareGrayscale)   \
    ENTRY(declareResize)      \
    ENTRY(declareQuantization)

namespace loupe {

#define LOUPE_DECLARE(function) void function(std::vector<Op>& ops);
LOUPE_OPS(LOUPE_DECLARE)

const std::vector<Op>& allOps() {
    static const std::vector<Op> all = [] {
        std::vector<Op> ops;
#define LOUPE_CALL(function) function(ops);
        LOUPE_OPS(LOUPE_CALL)
        return ops;
    }();
    return all;
}

} // namespace loupe
