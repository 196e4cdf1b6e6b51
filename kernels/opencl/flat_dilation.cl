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
kernel void stage(int count, Geometry g, int rows, int pitch, Staging staging, global const T* x,
                  global VECTOR(T) * table) {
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
        offered = FLIPPED(LOAD_VECTOR(pixels + first)) + FROM_BITS(staging.weight);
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
static inline VECTOR(T) maximum_at(global const T* place, int sources, global const int* shifts) {
    VECTOR(T) best = LOAD_VECTOR(place + shifts[0]);
    for (int i = 1; i < sources; ++i) {
        const VECTOR(T) next = LOAD_VECTOR(place + shifts[i]);
        best = next > best ? next : best;
    }
    return best;
}

kernel void combine(int count, int target, int sources, global const int* shifts, global T* tables) {
    ITEM(item, count);
    ((global VECTOR(T)*)(tables + target))[item] = maximum_at(tables + item * WIDTH, sources, shifts);
}

kernel void finish(int count, Geometry g, Region all, int rows, int pitch, Staging staging, int sources,
                   global const int* shifts, global const T* tables, global T* y) {
    ITEM(item, count);
    const int3 at = vector_in(all, g.channels, item);
    const VECTOR(T) best = maximum_at(tables + (at.x * rows + at.y) * pitch + at.z, sources, shifts);
    STORE_VECTOR(FLIPPED(best), y + (at.x * all.rows + at.y) * all.columns * g.channels + at.z);
}
