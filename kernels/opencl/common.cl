// This file is put before every program.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// T is the element type, where a program has one, and Bits the unsigned type of its size. Signed overflow is
// undefined, so integers add as WRAPPING.
#ifdef FLOATS
#define WRAPPING T
#endif

// Declares this work-item's index, and ends the spare items of the last group.
#define ITEM(name, count)                   \
    const int name = (int)get_global_id(0); \
    if (get_global_id(0) >= (size_t)(count)) return

// Where a kernel's items are work-groups, these give the group's index and a loop that its members share.
#define GROUP_INDEX ((int)(get_global_id(0) / get_local_size(0)))
#define FOR_GROUP(name, count) for (int name = get_local_id(0); name < (count); name += get_local_size(0))

// Loops over one chunk of `length` among `count` elements.
#define FOR_CHUNK(i, chunk) for (int i = (chunk)*length, end = i + min(length, count - i); i < end; ++i)

// Vectors have the WIDTH that suits the device. Every buffer has room for a whole last one.
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define VECTOR(type) JOIN(type, WIDTH)
#define CONVERT(type) JOIN(convert_, VECTOR(type))
#define AS(type) JOIN(as_, VECTOR(type))
#define LOAD_VECTOR(from) VECTOR(vload)(0, from)
#define STORE_VECTOR(value, to) VECTOR(vstore)(value, 0, to)

typedef struct {
    int count;
    int rank;
    int extents[8];
    int strides[3][8];
} Walk;

// Returns where an element of the result is found in each operand.
static inline int3 walk_offsets(const Walk* walk, int element) {
    int3 offsets = 0;
    for (int axis = walk->rank - 1; axis > 0; --axis) {
        const int at = element % walk->extents[axis];
        element /= walk->extents[axis];
        offsets += at * (int3)(walk->strides[0][axis], walk->strides[1][axis], walk->strides[2][axis]);
    }
    return offsets + element * (int3)(walk->strides[0][0], walk->strides[1][0], walk->strides[2][0]);
}

// Rounds to the nearest float16 without needing the cl_khr_fp16 extension.
static inline float round_to_half(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (private half*)&bits);
    return vload_half(0, (private half*)&bits);
}
