// A flat dilation is a few passes over a padded copy of the images, each the maximum of some shifts of what
// earlier ones made. All of them lie in one buffer, as tables of one size and pitch.

#define FROM_BITS(bits) AS(T)((VECTOR(Bits))((Bits)(bits)))
#define FLIPPED(value) AS(T)(AS(Bits)(value) ^ (Bits)staging.flip)

typedef struct {
    ulong flip;
    ulong weight;
    ulong start;
} Staging;

// Fills the first table with what each pixel offers, and with the maximum's starting value outside the image.
kernel void stage(int count, PACKED(g), int rows, int pitch, PACKED(staging), global const T* x,
                  global VECTOR(T) * table) {
    UNPACK(Geometry, g);
    UNPACK(Staging, staging);
    ITEM(item, count);
    const int vectors = pitch / WIDTH;
    const int row = source(g.rows, item / vectors % rows - g.rows.padding);
    const int along = item % vectors * WIDTH;
    const int first = along - g.columns.padding * g.channels;
    const VECTOR(T) start = FROM_BITS(staging.start);
    if (row < 0) {
        table[item] = start;
        return;
    }
    global const T* pixels = x + (item / vectors / rows * g.rows.input + row) * g.columns.input * g.channels;
    VECTOR(T) offered;
    if (first >= 0 && first <= g.columns.input * g.channels - WIDTH) {
        offered = FLIPPED(LOAD_ELEMENTS(pixels + first)) + FROM_BITS(staging.weight);
    } else {
        T found[WIDTH];
        Bits inside[WIDTH];
        for (int i = 0; i < WIDTH; ++i) {
            const int column = source(g.columns, (along + i) / g.channels - g.columns.padding);
            found[i] = pixels[max(column, 0) * g.channels + (along + i) % g.channels];
            inside[i] = column >= 0;
        }
        offered =
            LOAD_VECTOR(inside) != (Bits)0 ? FLIPPED(LOAD_VECTOR(found)) + FROM_BITS(staging.weight) : start;
    }
    table[item] = offered > start ? offered : start;
}

// The earliest of equals stays, which decides between 0 and -0.
static inline void maxima_at(global const T* table, const int* places, int sources, global const int* shifts,
                             VECTOR(T) * best) {
    FOR_SPAN(k) best[k] = LOAD_ELEMENTS(table + shifts[0] + places[k]);
    for (int i = 1; i < sources; ++i) {
        FOR_SPAN(k) {
            const VECTOR(T) next = LOAD_ELEMENTS(table + shifts[i] + places[k]);
            best[k] = next > best[k] ? next : best[k];
        }
    }
}

kernel void combine(int vectors, int target, int sources, global const int* shifts, global T* tables) {
    ITEM(item, (vectors + SPAN - 1) / SPAN);
    int places[SPAN];
    FOR_SPAN(k) places[k] = min(item * SPAN + k, vectors - 1) * WIDTH;
    VECTOR(T) best[SPAN];
    maxima_at(tables, places, sources, shifts, best);
    FOR_SPAN(k) * (global VECTOR(T)*)(tables + target + places[k]) = best[k];
}

kernel void finish(int count, PACKED(g), PACKED(all), int rows, int pitch, PACKED(staging), int sources,
                   global const int* shifts, global const T* tables, global T* y) {
    UNPACK(Geometry, g);
    UNPACK(Region, all);
    UNPACK(Staging, staging);
    ITEM(item, count);
    int places[SPAN];
    const int2 at = vectors_in(all, g.channels, item, places);
    VECTOR(T) best[SPAN];
    maxima_at(tables + (at.x * rows + at.y) * pitch, places, sources, shifts, best);
    FOR_SPAN(k)
    STORE_ELEMENTS(FLIPPED(best[k]), y + (at.x * all.rows + at.y) * all.columns * g.channels + places[k]);
}
