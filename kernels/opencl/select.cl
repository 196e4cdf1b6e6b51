// One kernel for each element size, named by its bytes.
#define SELECT(bytes, Bits)                                                                    \
    kernel void select_##bytes(Walk walk, global const uchar* condition, global const Bits* x, \
                               global const Bits* y, global Bits* result) {                    \
        ITEM(i, walk.count);                                                                   \
        const int3 at = walk_offsets(&walk, i);                                                \
        result[i] = condition[at.x] != 0 ? x[at.y] : y[at.z];                                  \
    }

SELECT(1, uchar)
SELECT(2, ushort)
SELECT(4, uint)
SELECT(8, ulong)
SELECT(16, ulong2)
