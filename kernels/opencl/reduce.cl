// Each work-item makes one sum, and adds its terms in order.
kernel void sum_blocks(int count, int extent, int inner, int blocks, int block_length, global const T* x,
                       global T* sums) {
    ITEM(i, count);
    const int block = i / inner;
    const int first = block % blocks * block_length;
    global const T* line = x + ((size_t)(block / blocks) * extent + first) * inner + i % inner;
    WRAPPING sum = 0;
    for (int k = 0; k < min(block_length, extent - first); ++k) sum += (WRAPPING)line[(size_t)k * inner];
    sums[i] = (T)sum;
}
