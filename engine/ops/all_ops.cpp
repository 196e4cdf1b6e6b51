#include "engine/op_api/op.h"

// This is the one list of ops, in the order that users see. Each entry is a folder beside this file, whose
// function `declare` adds one op or a small family.
#define LOUPE_OPS(ENTRY) \
    ENTRY(morphology)    \
    ENTRY(cast)          \
    ENTRY(where)         \
    ENTRY(select)        \
    ENTRY(nms)           \
    ENTRY(gradient)      \
    ENTRY(arithmetic)    \
    ENTRY(division)      \
    ENTRY(functions)     \
    ENTRY(softmax)       \
    ENTRY(absolute)      \
    ENTRY(comparisons)   \
    ENTRY(shapes)        \
    ENTRY(indexing)      \
    ENTRY(picking)       \
    ENTRY(repeating)     \
    ENTRY(pad)           \
    ENTRY(concat)        \
    ENTRY(split)         \
    ENTRY(reductions)    \
    ENTRY(top_k)         \
    ENTRY(components)    \
    ENTRY(grayscale)     \
    ENTRY(resize)        \
    ENTRY(resampling)    \
    ENTRY(feeding)       \
    ENTRY(quantization)  \
    ENTRY(network)       \
    ENTRY(branch)        \
    ENTRY(grid)          \
    ENTRY(detections)

namespace loupe {

#define LOUPE_DECLARE(folder)           \
    namespace ops::folder {             \
    void declare(std::vector<Op>& ops); \
    }
LOUPE_OPS(LOUPE_DECLARE)

const std::vector<Op>& allOps() {
    static const std::vector<Op> all = [] {
        std::vector<Op> declared;
#define LOUPE_CALL(folder) ops::folder::declare(declared);
        LOUPE_OPS(LOUPE_CALL)
        return declared;
    }();
    return all;
}

} // namespace loupe
