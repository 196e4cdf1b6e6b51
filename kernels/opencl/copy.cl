// This defines two kernels for each element size, named by its bytes.
#define MOVES(bytes, Bits)                                                                              \
    kernel void copy_##bytes(PACKED_WALK(walk), int first, global const Bits* x, global Bits* result) { \
        UNPACK_WALK(walk);                                                                              \
        ITEM(i, walk.count);                                                                            \
        result[i] = x[first + walk_offsets(&walk, i).x];                                                \
    }                                                                                                   \
    kernel void gather_##bytes(int count, int extent, int inner, int picks, global const Bits* x,       \
                               global const long* indices, global Bits* result) {                       \
        ITEM(i, count);                                                                                 \
        const int row = i / inner;                                                                      \
        result[i] = x[(row / picks * extent + indices[row % picks]) * inner + i % inner];               \
    }

MOVES(1, uchar)
MOVES(2, ushort)
MOVES(4, uint)
MOVES(8, ulong)
MOVES(16, ulong2)
