// T is the type that sums are compared in. With HALF or BFLOAT, elements are stored as float16 or bfloat16.

#if defined(HALF)
#define Stored half
#define LOAD(data, i) vload_half(i, data)
#define STORE(data, i, value) vstore_half_rte(value, i, data)
#define ROUND(sum) round_to_half(sum)
#elif defined(BFLOAT)
#define Stored ushort
#define LOAD(data, i) as_float((uint)data[i] << 16)
#define STORE(data, i, value) data[i] = (ushort)(as_uint(value) >> 16)
static inline float round_to_bfloat16(float sum) {
    const uint bits = as_uint(sum);
    return sum != sum ? sum : as_float((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}
#define ROUND(sum) round_to_bfloat16(sum)
#else
#define Stored T
#define LOAD(data, i) data[i]
#define STORE(data, i, value) data[i] = (value)
#define ROUND(sum) (sum)
#endif

typedef struct {
    ulong flip;
    ulong start_bits;
    int flat;
    int wants_winners;
    int wants_ties;
} Rules;

// Erosion is a dilation between two flips: negation for floats, and `flip` as a mask for integers, since
// ~(x - f) is ~x + f. The mask also gives signed integers the order of unsigned ones.
#ifdef FLOATS
#define FLIP(value) (rules.flip != 0 ? -(value) : (value))
#define WINS_BY_DEFAULT(winner) 0
#else
#define FLIP(value) ((value) ^ (T)rules.flip)
#define WINS_BY_DEFAULT(winner) ((winner) < 0)
#endif

typedef struct {
    T value;
    int winner;
    int ties;
} Best;

static inline Best start_of(Rules rules) {
    const union {
        ulong bits;
        T value;
    } start = {rules.start_bits};
    const Best best = {start.value, -1, 0};
    return best;
}

static inline Best offer(Best best, Rules rules, T pixel, global const Stored* filter, int tap, int entry) {
    if (rules.flat && ((global const uchar*)filter)[entry] == 0) return best;
    const T sum = rules.flat ? pixel : ROUND((T)(pixel + LOAD(filter, entry)));
    const bool wins = sum > best.value || WINS_BY_DEFAULT(best.winner);
    best.ties = wins ? 1 : best.ties + (sum == best.value);
    best.winner = wins ? tap : best.winner;
    best.value = wins ? sum : best.value;
    return best;
}

static inline void store_best(Best best, Rules rules, int element, global Stored* y, global int* winners,
                              global int* ties) {
    STORE(y, element, FLIP(best.value));
    if (rules.wants_winners) winners[element] = best.winner;
    if (rules.wants_ties) ties[element] = best.winner < 0 ? 0 : best.ties;
}

// Handles any window, one element at a time.
kernel void dilate(int count, PACKED(g), PACKED(region), PACKED(rules), global const Stored* x,
                   global const Stored* filter, global Stored* y, global int* winners, global int* ties) {
    UNPACK(Geometry, g);
    UNPACK(Region, region);
    UNPACK(Rules, rules);
    ITEM(item, count);
    const int4 at = element_in(region, g.channels, item);
    Best best = start_of(rules);
    for (int i = 0; i < g.rows.taps; ++i) {
        const int row = source(g.rows, position(g.rows, at.y, i));
        if (row < 0) continue;
        const int row_start = (at.x * g.rows.input + row) * g.columns.input * g.channels + at.w;
        for (int j = 0; j < g.columns.taps; ++j) {
            const int column = source(g.columns, position(g.columns, at.z, j));
            if (column < 0) continue;
            const int tap = reorder(g, i * g.columns.taps + j);
            best = offer(best, rules, FLIP(LOAD(x, row_start + column * g.channels)), filter, tap,
                         tap * g.channels + at.w);
        }
    }
    const int element = ((at.x * g.rows.output + at.y) * g.columns.output + at.z) * g.channels + at.w;
    store_best(best, rules, element, y, winners, ties);
}

#if defined(FLOATS) && defined(GPU)

// A work-group reads the pixels of `tile_rows` rows of TILE_WIDTH outputs into local memory, once and
// coalesced. NaN stands for those outside the image, since it neither wins nor ties. The stride must be 1.
kernel void dilate_tiles(int tile_rows, PACKED(g), PACKED(rules), global const Stored* x,
                         global const Stored* filter, global Stored* y, global int* winners,
                         global int* ties) {
    UNPACK(Geometry, g);
    UNPACK(Rules, rules);
    local T tile[TILE_CAPACITY];
    const int length = g.columns.output * g.channels;
    const int across = (length - 1) / TILE_WIDTH + 1, down = (g.rows.output - 1) / tile_rows + 1;
    const int image = GROUP_INDEX / across / down;
    const int top = GROUP_INDEX / across % down * tile_rows;
    const uint left = GROUP_INDEX % across * TILE_WIDTH;
    const int pitch = TILE_WIDTH + (g.columns.taps - 1) * g.columns.dilation * g.channels;

    FOR_GROUP(place, (tile_rows + (g.rows.taps - 1) * g.rows.dilation) * pitch) {
        const uint along = left + place % pitch;
        const int row = source(g.rows, top + place / pitch - g.rows.padding);
        const int column = source(g.columns, (int)(along / g.channels) - g.columns.padding);
        T pixel = NAN;
        if (row >= 0 && column >= 0)
            pixel = LOAD(x, ((image * g.rows.input + row) * g.columns.input + column) * g.channels +
                                along % g.channels);
        tile[place] = FLIP(pixel);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_GROUP(place, min(tile_rows, g.rows.output - top) * TILE_WIDTH) {
        const int row = place / TILE_WIDTH;
        const uint along = left + place % TILE_WIDTH;
        if (along >= length) continue;
        const int channel = along % g.channels;
        Best best = start_of(rules);
        for (int i = 0; i < g.rows.taps; ++i) {
            local const T* pixels = tile + (row + i * g.rows.dilation) * pitch + place % TILE_WIDTH;
            for (int j = 0; j < g.columns.taps; ++j) {
                const int tap = reorder(g, i * g.columns.taps + j);
                best = offer(best, rules, pixels[j * g.columns.dilation * g.channels], filter, tap,
                             tap * g.channels + channel);
            }
        }
        store_best(best, rules, (image * g.rows.output + top + row) * length + along, y, winners, ties);
    }
}

#endif
#if !defined(HALF) && !defined(BFLOAT)

// Repeats each tap's weights for a further vector's length, in the order of the window. For floats a mask
// becomes -0, which changes nothing, and NaN, which never wins. For integers it becomes all ones and zero.
kernel void spread_weights(int count, PACKED(g), int flat, global const T* filter, global T* weights) {
    UNPACK(Geometry, g);
    ITEM(i, count);
    const int pitch = g.channels + WIDTH;
    const int entry = reorder(g, i / pitch) * g.channels + i % pitch % g.channels;
#ifdef FLOATS
    weights[i] = !flat ? filter[entry] : ((global const uchar*)filter)[entry] != 0 ? -0.0f : NAN;
#else
    weights[i] = !flat ? filter[entry] : ((global const uchar*)filter)[entry] != 0 ? ~(T)0 : 0;
#endif
}

static inline VECTOR(T) sums_of(Rules rules, global const T* pixels, VECTOR(T) weight) {
    const VECTOR(T) pixel = FLIP(LOAD_ELEMENTS(pixels));
#ifdef FLOATS
    return pixel + weight;
#else
    return rules.flat ? pixel & weight : pixel + weight;
#endif
}

// These two search consecutive outputs whose windows' columns all lie inside the image.
kernel void dilate_inside(int count, PACKED(g), PACKED(region), PACKED(rules), global const T* x,
                          global const T* spread, global T* y) {
    UNPACK(Geometry, g);
    UNPACK(Region, region);
    UNPACK(Rules, rules);
    ITEM(item, count);
    int places[SPAN], channels[SPAN];
    const int2 at = vectors_in(region, g.channels, item, places);
    VECTOR(T) best[SPAN];
    FOR_SPAN(k) best[k] = start_of(rules).value, channels[k] = places[k] % g.channels;
    for (int i = 0; i < g.rows.taps; ++i) {
        const int row = source(g.rows, position(g.rows, at.y, i));
        if (row < 0) continue;
        for (int j = 0; j < g.columns.taps; ++j) {
            const int first =
                ((at.x * g.rows.input + row) * g.columns.input + position(g.columns, 0, j)) * g.channels;
            global const T* weights = spread + (i * g.columns.taps + j) * (g.channels + WIDTH);
            FOR_SPAN(k) {
                const VECTOR(T) sum =
                    sums_of(rules, x + (first + places[k]), LOAD_ELEMENTS(weights + channels[k]));
                best[k] = sum > best[k] ? sum : best[k];
            }
        }
    }
    FOR_SPAN(k)
    STORE_ELEMENTS(FLIP(best[k]),
                   y + (at.x * g.rows.output + at.y) * g.columns.output * g.channels + places[k]);
}

kernel void explain_inside(int count, PACKED(g), PACKED(region), PACKED(rules), global const T* x,
                           global const T* spread, global T* y, global int* winners, global int* ties) {
    UNPACK(Geometry, g);
    UNPACK(Region, region);
    UNPACK(Rules, rules);
    ITEM(item, count);
    const int3 at = vector_in(region, g.channels, item);
    global const T* weights = spread + at.z % g.channels;
    VECTOR(T) best = start_of(rules).value;
    VECTOR(int) winner = -1, tied = 0;
    for (int i = 0; i < g.rows.taps; ++i) {
        const int row = source(g.rows, position(g.rows, at.y, i));
        if (row < 0) continue;
        global const T* pixels =
            x + ((at.x * g.rows.input + row) * g.columns.input - g.columns.padding) * g.channels + at.z;
        for (int j = 0; j < g.columns.taps; ++j) {
            const int tap = i * g.columns.taps + j;
            const VECTOR(T) weight = LOAD_ELEMENTS(weights + tap * (g.channels + WIDTH));
            const VECTOR(T) sum = sums_of(rules, pixels + j * g.columns.dilation * g.channels, weight);
#ifdef FLOATS
            const VECTOR(int) counts = -1;
#else
            // Mesa 22 gets a choice between two such vectors wrong.
            const VECTOR(int) counts = CONVERT(int)(weight != (T)0) | (rules.flat - 1);
#endif
            const VECTOR(int) wins = counts & (CONVERT(int)(sum > best) | WINS_BY_DEFAULT(winner));
            tied = wins ? 1 : tied - (counts & CONVERT(int)(sum == best));
            winner = wins ? reorder(g, tap) : winner;
            best = sum > best ? sum : best;
        }
    }
    const int element = (at.x * g.rows.output + at.y) * g.columns.output * g.channels + at.z;
    STORE_ELEMENTS(FLIP(best), y + element);
    STORE_VECTOR(winner, winners + element);
    if (rules.wants_ties) STORE_VECTOR(winner < 0 ? 0 : tied, ties + element);
}

#endif
