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

// A launch in two dimensions then does nothing, and serves to make the driver compile the kernel.
#ifdef COMPILES_AT_LAUNCH
#define ITEMS_OF(count) (get_work_dim() == 1 ? (size_t)(count) : 0)
#else
#define ITEMS_OF(count) ((size_t)(count))
#endif

// Declares this work-item's index, and ends the spare items of the last group.
#define ITEM(name, count)                   \
    const int name = (int)get_global_id(0); \
    if (get_global_id(0) >= ITEMS_OF(count)) return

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
// These two are for global T. PoCL's vload puts narrow elements together one by one.
#if defined(T) && defined(__x86_64__)
typedef VECTOR(T) __attribute__((aligned(1))) Unaligned;
#define LOAD_ELEMENTS(from) (*(global const Unaligned*)(from))
#define STORE_ELEMENTS(value, to) (*(global Unaligned*)(to) = (value))
#else
#define LOAD_ELEMENTS LOAD_VECTOR
#define STORE_ELEMENTS STORE_VECTOR
#endif
#define FOR_SPAN(k) for (int k = 0; k < SPAN; ++k)
// Reads vector `i` of a dense operand, or spreads its one value if its bit in `scalars` is set.
#define OPERAND(type, data, bit) \
    ((scalars & bit) != 0 ? (VECTOR(type))(data[0]) : ((global const VECTOR(type)*)data)[i])

// Some drivers refuse a struct as a kernel's argument, so one travels as vectors of 64 bytes.
#define PACKED(name) int16 name##_words
#define PACKED_WALK(name) int16 name##_0, int16 name##_1, int16 name##_2
#define LANES(v) \
    v.s0, v.s1, v.s2, v.s3, v.s4, v.s5, v.s6, v.s7, v.s8, v.s9, v.sa, v.sb, v.sc, v.sd, v.se, v.sf
#define UNPACK(Type, name)                     \
    const union {                              \
        int words[16];                         \
        Type whole;                            \
    } name##_packed = {{LANES(name##_words)}}; \
    const Type name = name##_packed.whole
#define UNPACK_WALK(name)                                                             \
    const union {                                                                     \
        int words[34];                                                                \
        Walk whole;                                                                   \
    } name##_packed = {{LANES(name##_0), LANES(name##_1), name##_2.s0, name##_2.s1}}; \
    const Walk name = name##_packed.whole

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
