// Returns the first and last output that can send a gradient to an input. Near an edge, mirrored taps and
// empty windows arrive from beyond it.
static inline int2 outputs_reaching(Axis axis, int input) {
    const int overhang = position(axis, axis.output - 1, axis.taps - 1) + 1 - axis.input;
    const int reach = input + axis.padding;
    const int first = (max(0, reach - (axis.taps - 1) * axis.dilation) + axis.stride - 1) / axis.stride;
    const int last = min(axis.output - 1, reach / axis.stride);
    return (int2)(input < axis.padding ? 0 : first, input >= axis.input - overhang ? axis.output - 1 : last);
}

// Each input gathers from the outputs that it won, in their order, so no atomics are needed.
kernel void input_gradient(int count, PACKED(g), PACKED(region), int empty_windows_count,
                           global const int* winners, global const T* gradient, global T* result) {
    UNPACK(Geometry, g);
    UNPACK(Region, region);
    ITEM(item, count);
    const int4 at = element_in(region, g.channels, item);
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
    result[((at.x * g.rows.input + at.y) * g.columns.input + at.z) * g.channels + at.w] = sum;
}

// Does the same for a vector of inputs away from the edges, where each tap names one output. The stride must
// be 1.
kernel void input_gradient_inside(int count, PACKED(g), PACKED(region), int empty_windows_count,
                                  global const int* winners, global const T* gradient, global T* result) {
    UNPACK(Geometry, g);
    UNPACK(Region, region);
    ITEM(item, count);
    const int3 at = vector_in(region, g.channels, item);
    const int when_empty = empty_windows_count ? reorder(g, 0) : -1;
    VECTOR(T) sum = 0;
    for (int i = g.rows.taps - 1; i >= 0; --i) {
        const int row = at.x * g.rows.output + at.y + g.rows.padding - i * g.rows.dilation;
        for (int j = g.columns.taps - 1; j >= 0; --j) {
            const int output =
                (row * g.columns.output + g.columns.padding - j * g.columns.dilation) * g.channels + at.z;
            const VECTOR(int) winner = LOAD_VECTOR(winners + output);
            const VECTOR(int) won = (winner < 0 ? when_empty : winner) == reorder(g, i * g.columns.taps + j);
            sum = CONVERT(Bits)(won) ? sum + LOAD_VECTOR(gradient + output) : sum;
        }
    }
    STORE_VECTOR(sum, result + (at.x * g.rows.input + at.y) * g.columns.input * g.channels + at.z);
}

// Each work-item takes one channel of one block of pixels, and it alone writes those sums.
kernel void filter_partials(int count, PACKED(g), int empty_windows_count, int pixels, int block_pixels,
                            global const int* winners, global const T* gradient, global T* partials) {
    UNPACK(Geometry, g);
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
