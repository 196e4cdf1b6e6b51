// This does the common casts a vector at a time. Every source here is exact as a float, and no arithmetic
// touches a subnormal one, so the bits are still the same on any device.

// The order is that of DType.
enum {
    BOOL,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    E4M3,
    E5M2,
    FLOAT16,
    BFLOAT16,
    FLOAT32
};

typedef VECTOR(float) Floats;
typedef VECTOR(int) Ints;
typedef VECTOR(uint) Words;

typedef struct {
    int from;
    int to;
    int nearest_integer;
    // On the way to an integer, NaN and a value above the range of int32 become these.
    int when_nan;
    int when_above;
    // The result is then clamped to this range.
    int lowest;
    int highest;
} Rules;

#define AT(type, data) ((global VECTOR(type)*)data)[i]

static inline Floats from_half(Words bits) {
    const Words magnitude = bits & 0x7fffU;
    const Words normal = (magnitude << 13) + (magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U);
    const Words subnormal = AS(uint)(CONVERT(float)(AS(int)(magnitude)) * 0x1p-24f);
    return AS(float)((magnitude < 0x400U ? subnormal : normal) | (bits & 0x8000U) << 16);
}

static inline Words to_half(Words bits) {
    const Words magnitude = bits & 0x7fffffffU;
    const Words normal = (magnitude - 0x38000000U + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
    // Adding a half rounds to a whole number of float16's smallest step.
    const Words subnormal = AS(uint)(AS(float)(magnitude) + 0.5f) - 0x3f000000U;
    const Words special = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    return (magnitude < 0x38800000U   ? subnormal
            : magnitude < 0x47800000U ? normal
                                      : special) |
           (bits >> 16 & 0x8000U);
}

static inline Words to_bfloat16(Words bits) {
    return (bits & 0x7fffffffU) > 0x7f800000U ? 0x7fc0U : (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
}

static inline Ints to_integer(Rules rules, Floats value) {
    const Floats size = AS(float)(AS(uint)(value) & 0x7fffffffU);
    if (rules.nearest_integer) {
        const Floats nudge = value < 0.0f ? -0x1p23f : 0x1p23f;
        value = size < 0x1p23f ? (value + nudge) - nudge : value;
    }
    const Ints beyond = value != value ? rules.when_nan
                        : value > 0.0f ? (Ints)(rules.when_above)
                                       : (Ints)(INT_MIN);
    const Ints whole = size < 0x1p31f ? CONVERT(int)(size < 0x1p31f ? value : 0.0f) : beyond;
    return whole < rules.lowest ? rules.lowest : whole > rules.highest ? rules.highest : whole;
}

kernel void cast_vectors(int count, PACKED(rules), global uchar* x, global uchar* y) {
    UNPACK(Rules, rules);
    ITEM(i, count);
    Floats value;
    switch (rules.from) {
        case FLOAT32: value = AT(float, x); break;
        case FLOAT16: value = from_half(CONVERT(uint)(AT(ushort, x))); break;
        case BFLOAT16: value = AS(float)(CONVERT(uint)(AT(ushort, x)) << 16); break;
        case INT8: value = CONVERT(float)(AT(char, x)); break;
        case INT16: value = CONVERT(float)(AT(short, x)); break;
        case UINT16: value = CONVERT(float)(AT(ushort, x)); break;
        default: value = CONVERT(float)(AT(uchar, x));
    }
    switch (rules.to) {
        case FLOAT32: AT(float, y) = value; break;
        case FLOAT16: AT(ushort, y) = CONVERT(ushort)(to_half(AS(uint)(value))); break;
        case BFLOAT16: AT(ushort, y) = CONVERT(ushort)(to_bfloat16(AS(uint)(value))); break;
        case BOOL: AT(uchar, y) = CONVERT(uchar)(min(AS(uint)(value) << 1, (Words)(1))); break;
        case INT32: AT(int, y) = to_integer(rules, value); break;
        case INT16:
        case UINT16: AT(ushort, y) = CONVERT(ushort)(AS(uint)(to_integer(rules, value))); break;
        default: AT(uchar, y) = CONVERT(uchar)(AS(uint)(to_integer(rules, value)));
    }
}
