// Each work-item makes one sum, and adds its terms in order.
kernel void sum_blocks(int count, int extent, int inner, int blocks, int block_length, int multiplies,
                       global const T* x, global T* sums) {
    ITEM(i, count);
    const int block = i / inner;
    const int first = block % blocks * block_length;
    global const T* line = x + ((size_t)(block / blocks) * extent + first) * inner + i % inner;
    WRAPPING sum = multiplies;
    for (int k = 0; k < min(block_length, extent - first); ++k) {
        const WRAPPING term = (WRAPPING)line[(size_t)k * inner];
        sum = multiplies ? sum * term : sum + term;
    }
    sums[i] = (T)sum;
}

kernel void find_maxima(int count, int extent, int inner, int smallest, global const T* x, global T* values,
                        global long* indices) {
    ITEM(i, count);
    global const T* line = x + (size_t)(i / inner) * extent * inner + i % inner;
    int best = 0;
    T extreme = line[0];
    for (int k = 1; k < extent; ++k) {
        const T value = line[(size_t)k * inner];
        if (smallest ? value >= extreme : value <= extreme) continue;
#ifdef FLOATS
        if (isnan(extreme)) break;
#endif
        best = k;
        extreme = value;
    }
    values[i] = extreme;
    indices[i] = best;
}
