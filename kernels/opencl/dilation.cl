// T is the type that sums are compared in. With HALF or BRAIN, elements are stored as float16 or bfloat16.

typedef struct {
    int input;
    int output;
    int taps;
    int stride;
    int dilation;
    int padding;
    int mirrored;
} Axis;

typedef struct {
    Axis rows;
    Axis columns;
    int channels;
    int reversed;
} Geometry;

static inline int position(Axis axis, int output, int tap) {
    return output * axis.stride - axis.padding + tap * axis.dilation;
}

// The element that a position reads, or -1 for none.
static inline int source(Axis axis, int at) {
    if (at >= 0 && at < axis.input) return at;
    if (!axis.mirrored || axis.input == 0) return -1;
    const uint period = 2 * (uint)axis.input;
    const uint folded = (uint)(at < 0 ? -1 - at : at) % period;
    return folded < axis.input ? folded : period - 1 - folded;
}

// Between a tap's place in the window and its place in the filter, either way.
static inline int reorder(Geometry g, int tap) {
    return g.reversed ? g.rows.taps * g.columns.taps - 1 - tap : tap;
}

// Image, row, column and channel.
static inline int4 coordinates(int element, int rows, int columns, int channels) {
    const int pixel = element / channels;
    return (int4)(pixel / columns / rows, pixel / columns % rows, pixel % columns, element % channels);
}

#if defined(HALF)
#define Stored half
#define LOAD(data, i) vload_half(i, data)
#define STORE(data, i, value) vstore_half_rte(value, i, data)
#define ROUND(sum) round_to_half(sum)
#elif defined(BRAIN)
#define Stored ushort
#define LOAD(data, i) as_float((uint)data[i] << 16)
#define STORE(data, i, value) data[i] = (ushort)(as_uint(value) >> 16)
static inline float round_to_brain(float sum) {
    const uint bits = as_uint(sum);
    return sum != sum ? sum : as_float((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}
#define ROUND(sum) round_to_brain(sum)
#else
#define Stored T
#define LOAD(data, i) data[i]
#define STORE(data, i, value) data[i] = (value)
#define ROUND(sum) (sum)
#endif

// Erosion is a dilation between two flips: negation for floats, and `flip` as a mask for integers, since
// ~(x - f) is ~x + f. The mask also gives signed integers the order of unsigned ones.
#ifdef FLOATS
#define FLIP(value) (flip != 0 ? -(value) : (value))
#define WINS_BY_DEFAULT false
#else
#define FLIP(value) ((T)((value) ^ flip))
#define WINS_BY_DEFAULT (winner < 0)
#endif

kernel void dilate(int count, Geometry g, int flat, int wants_winners, ulong flip, ulong start_bits,
                   global const Stored* x, global const Stored* filter, global Stored* y, global int* winners,
                   global int* ties) {
    ITEM(element, count);
    const int4 at = coordinates(element, g.rows.output, g.columns.output, g.channels);
    const union {
        ulong bits;
        T value;
    } start = {start_bits};

    T best = start.value;
    int winner = -1;
    int tied = 0;
    for (int i = 0; i < g.rows.taps; ++i) {
        const int row = source(g.rows, position(g.rows, at.y, i));
        if (row < 0) continue;
        const int row_start = (at.x * g.rows.input + row) * g.columns.input * g.channels + at.w;
        for (int j = 0; j < g.columns.taps; ++j) {
            const int column = source(g.columns, position(g.columns, at.z, j));
            const int tap = reorder(g, i * g.columns.taps + j);
            const int entry = tap * g.channels + at.w;
            if (column < 0 || (flat && ((global const uchar*)filter)[entry] == 0)) continue;

            T sum = FLIP(LOAD(x, row_start + column * g.channels));
            if (!flat) sum = ROUND((T)(sum + LOAD(filter, entry)));
            const bool wins = sum > best || WINS_BY_DEFAULT;
            tied = wins ? 1 : tied + (sum == best);
            winner = wins ? tap : winner;
            best = wins ? sum : best;
        }
    }
    STORE(y, element, FLIP(best));
    if (wants_winners) {
        winners[element] = winner;
        ties[element] = winner < 0 ? 0 : tied;
    }
}

#if defined(FLOATS) && !defined(HALF) && !defined(BRAIN)

// The first and last output that can send a gradient to an input. Near an edge, mirrored taps and empty
// windows arrive from beyond it.
static inline int2 outputs_reaching(Axis axis, int input) {
    const int overhang = position(axis, axis.output - 1, axis.taps - 1) + 1 - axis.input;
    const int reach = input + axis.padding;
    const int first = (max(0, reach - (axis.taps - 1) * axis.dilation) + axis.stride - 1) / axis.stride;
    const int last = min(axis.output - 1, reach / axis.stride);
    return (int2)(input < axis.padding ? 0 : first, input >= axis.input - overhang ? axis.output - 1 : last);
}

// Each input gathers from the outputs that it won, in their order, so no atomics are needed.
kernel void input_gradient(int count, Geometry g, int empty_windows_count, global const int* winners,
                           global const T* gradient, global T* result) {
    ITEM(element, count);
    const int4 at = coordinates(element, g.rows.input, g.columns.input, g.channels);
    const int2 rows = outputs_reaching(g.rows, at.y);
    const int2 columns = outputs_reaching(g.columns, at.z);
    T sum = 0;
    for (int row = rows.x; row <= rows.y; ++row) {
        for (int column = columns.x; column <= columns.y; ++column) {
            const int output = ((at.x * g.rows.output + row) * g.columns.output + column) * g.channels + at.w;
            const int tap = reorder(g, winners[output]);
            const bool won =
                winners[output] >= 0
                    ? source(g.rows, position(g.rows, row, tap / g.columns.taps)) == at.y &&
                          source(g.columns, position(g.columns, column, tap % g.columns.taps)) == at.z
                    : empty_windows_count && max(0, position(g.rows, row, 0)) == at.y &&
                          max(0, position(g.columns, column, 0)) == at.z;
            if (won) sum += gradient[output];
        }
    }
    result[element] = sum;
}

// One work-item for each block of pixels and channel. It alone writes that block's sums for that channel.
kernel void filter_partials(int count, Geometry g, int empty_windows_count, int pixels, int block_pixels,
                            global const int* winners, global const T* gradient, global T* partials) {
    ITEM(item, count);
    const int block = item / g.channels;
    const int channel = item % g.channels;
    const int taps = g.rows.taps * g.columns.taps;
    global T* sums = partials + (size_t)block * taps * g.channels + channel;
    for (int tap = 0; tap < taps; ++tap) sums[tap * g.channels] = 0;

    const int first = block * block_pixels;
    for (int i = 0; i < min(block_pixels, pixels - first); ++i) {
        const int output = (first + i) * g.channels + channel;
        const int tap = winners[output] < 0 && empty_windows_count ? reorder(g, 0) : winners[output];
        if (tap >= 0) sums[tap * g.channels] += gradient[output];
    }
}

kernel void filter_totals(int entries, int blocks, global const T* partials, global T* result) {
    ITEM(entry, entries);
    T sum = 0;
    for (int block = 0; block < blocks; ++block) sum += partials[(size_t)block * entries + entry];
    result[entry] = sum;
}

#endif
