// This defines one kernel for each element size, named by its bytes.
#define SELECT(bytes, Bits)                                                                            \
    kernel void select_##bytes(PACKED_WALK(walk), global const uchar* condition, global const Bits* x, \
                               global const Bits* y, global Bits* result) {                            \
        UNPACK_WALK(walk);                                                                             \
        ITEM(i, walk.count);                                                                           \
        const int3 at = walk_offsets(&walk, i);                                                        \
        result[i] = condition[at.x] != 0 ? x[at.y] : y[at.z];                                          \
    }

SELECT(1, uchar)
SELECT(2, ushort)
SELECT(4, uint)
SELECT(8, ulong)
SELECT(16, ulong2)

// These select a vector at a time. Each operand is dense, or one value if its bit in `scalars` is set.
#define SELECT_VECTORS(bytes, Bits)                                                               \
    kernel void select_vectors_##bytes(int count, int scalars, global const uchar* condition,     \
                                       global const Bits* x, global const Bits* y,                \
                                       global VECTOR(Bits) * result) {                            \
        ITEM(i, count);                                                                           \
        result[i] = CONVERT(Bits)(OPERAND(uchar, condition, 1)) != (Bits)0 ? OPERAND(Bits, x, 2)  \
                                                                           : OPERAND(Bits, y, 4); \
    }

SELECT_VECTORS(1, uchar)
SELECT_VECTORS(2, ushort)
SELECT_VECTORS(4, uint)
SELECT_VECTORS(8, ulong)
