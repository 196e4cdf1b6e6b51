// This does every cast in integer arithmetic, so the bits are the same on any device, with or without
// float64.

// The order is that of DTypeKind.
enum { BOOL, SIGNED, UNSIGNED, FLOAT };

typedef struct {
    int kind;
    int bytes; // This is the size of one part.
    int parts; // A complex number has 2.
    int exponent_bits;
    int fraction_bits;
    int has_infinity;
} Format;

typedef struct {
    int toward_zero;
    int saturate_floats;
    int via_float32;
    int nearest_integer;
    int wrap_floats;
    int wrap_integers;
    int via_integer_bits; // This is 0 for a direct cast.
    int real_part_only;
} Rules;

// A finite value is magnitude * 2^exponent.
typedef struct {
    ulong magnitude;
    int exponent;
    bool negative;
    bool infinite;
    bool nan;
} Number;

static inline ulong low_bits(int count) {
    return count >= 64 ? ~0UL : (1UL << count) - 1;
}

static inline int lowest_exponent(Format format) {
    return 2 - (1 << (format.exponent_bits - 1));
}

static inline ulong highest_finite(Format format) {
    return low_bits(8 * format.bytes - 1) - (format.has_infinity ? 1UL << format.fraction_bits : 1);
}

static inline Number decode(Format format, ulong bits) {
    const int width = 8 * format.bytes;
    Number number = {bits, 0, false, false, false};
    number.negative = (format.kind == SIGNED || format.kind == FLOAT) && (bits >> (width - 1)) != 0;
    if (format.kind != FLOAT) {
        if (number.negative) number.magnitude = (0 - bits) & low_bits(width);
        return number;
    }
    bits &= low_bits(width - 1);
    number.infinite = format.has_infinity && bits == highest_finite(format) + 1;
    number.nan = bits > highest_finite(format) && !number.infinite;
    const int above_lowest = max((int)(bits >> format.fraction_bits) - 1, 0);
    number.magnitude = bits - ((ulong)above_lowest << format.fraction_bits);
    number.exponent = above_lowest + lowest_exponent(format) - format.fraction_bits;
    return number;
}

// Returns magnitude * 2^shift modulo 2^64, truncated or rounded to nearest even.
static inline ulong scale(ulong magnitude, int shift, bool nearest) {
    if (shift >= 0) return shift >= 64 ? 0 : magnitude << shift;
    if (shift < -64) return 0;
    const ulong whole = shift == -64 ? 0 : magnitude >> -shift;
    const ulong rest = magnitude & low_bits(-shift);
    const ulong midpoint = 1UL << (-shift - 1);
    return whole + (nearest && (rest > midpoint || (rest == midpoint && (whole & 1) != 0)));
}

static inline ulong encode_float(Format format, Number number, bool toward_zero, bool saturate) {
    const ulong highest = highest_finite(format);
    const ulong overflowed = saturate ? highest : highest + 1;
    const ulong sign = (ulong)number.negative << (8 * format.bytes - 1);
    if (number.nan) return (highest + 1) | 1UL << (format.fraction_bits - 1);
    if (number.infinite) return sign | overflowed;
    if (number.magnitude == 0) return sign;

    // Count in units of the last place. A carry out of the fraction raises the exponent by itself.
    const int exponent = max(63 - (int)clz(number.magnitude) + number.exponent, lowest_exponent(format));
    const ulong units =
        scale(number.magnitude, number.exponent + format.fraction_bits - exponent, !toward_zero);
    const ulong bits = ((ulong)(exponent - lowest_exponent(format)) << format.fraction_bits) + units;
    return sign | (bits <= highest ? bits : toward_zero ? highest : overflowed);
}

// Returns the magnitude of the limit on that side of zero.
static inline ulong integer_limit(bool is_signed, int width, bool negative) {
    if (!is_signed) return negative ? 0 : low_bits(width);
    return low_bits(width - 1) + negative;
}

static inline ulong encode_integer(Format from, Format to, Rules rules, Number number) {
    bool wraps = rules.wrap_integers;
    bool huge = false;
    if (from.kind == FLOAT) {
        const bool special = number.nan || number.infinite;
        huge = special || (number.magnitude != 0 && number.exponent > (int)clz(number.magnitude));
        number.magnitude = special ? 0 : scale(number.magnitude, number.exponent, rules.nearest_integer);
        if (rules.via_integer_bits == 0) {
            if (number.nan) return 0;
            wraps = rules.wrap_floats;
        } else if (huge || number.magnitude > integer_limit(true, rules.via_integer_bits, number.negative)) {
            huge = false;
            number.negative = true;
            number.magnitude = 1UL << (rules.via_integer_bits - 1);
        }
    }
    const ulong limit = integer_limit(to.kind == SIGNED, 8 * to.bytes, number.negative);
    if (!wraps && (huge || number.magnitude > limit)) number.magnitude = limit;
    return number.negative ? 0 - number.magnitude : number.magnitude;
}

static inline ulong convert(Format from, Format to, Rules rules, ulong bits) {
    Number number = decode(from, bits);
    if (to.kind == BOOL) return number.magnitude != 0;
    if (to.kind != FLOAT) return encode_integer(from, to, rules, number);
    if (rules.via_float32 && to.bytes < 4) {
        const Format single = {FLOAT, 4, 1, 8, 23, true};
        number = decode(single, encode_float(single, number, false, false));
    }
    return encode_float(to, number, rules.toward_zero, rules.saturate_floats);
}

static inline ulong load(global const uchar* data, size_t index, int bytes) {
    if (bytes == 1) return data[index];
    if (bytes == 2) return ((global const ushort*)data)[index];
    if (bytes == 4) return ((global const uint*)data)[index];
    return ((global const ulong*)data)[index];
}

static inline void store(global uchar* data, size_t index, int bytes, ulong bits) {
    if (bytes == 1) data[index] = (uchar)bits;
    if (bytes == 2) ((global ushort*)data)[index] = (ushort)bits;
    if (bytes == 4) ((global uint*)data)[index] = (uint)bits;
    if (bytes == 8) ((global ulong*)data)[index] = bits;
}

kernel void cast(int count, PACKED(from), PACKED(to), PACKED(rules), global const uchar* x, global uchar* y) {
    UNPACK(Format, from);
    UNPACK(Format, to);
    UNPACK(Rules, rules);
    ITEM(i, count);
    ulong real = convert(from, to, rules, load(x, (size_t)i * from.parts, from.bytes));
    ulong imaginary = 0;
    if (from.parts == 2) imaginary = convert(from, to, rules, load(x, (size_t)i * 2 + 1, from.bytes));
    if (to.kind == BOOL && !rules.real_part_only) real |= imaginary;
    store(y, (size_t)i * to.parts, to.bytes, real);
    if (to.parts == 2) store(y, (size_t)i * 2 + 1, to.bytes, imaginary);
}
