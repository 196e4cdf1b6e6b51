// The kernels pack the mask into words, scan their counts of bits, then write each index where it belongs.

static inline uint pack_16(uchar16 bytes) {
    const uchar16 bits =
        as_uchar16(bytes != (uchar)0) & (uchar16)(1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128);
    const ulong2 sums = as_ulong2(bits) * 0x0101010101010101UL >> 56;
    return (uint)(sums.x | sums.y << 8);
}

kernel void pack_words(int count, int size, global const uchar16* mask, global uint* words,
                       global int* counts) {
    ITEM(i, count);
    uint word = pack_16(mask[2 * i]) | pack_16(mask[2 * i + 1]) << 16;
    if (size - 32 * i < 32) word &= (1U << (size - 32 * i)) - 1;
    words[i] = word;
    counts[i] = popcount(word);
}

// Replaces each count with the sum of those before it in its run, and gives each run's total.
kernel void scan_runs(int runs, int run_length, int size, global int* counts, global int* totals) {
    ITEM(run, runs);
    const int first = run * run_length;
    int total = 0;
    for (int i = 0; i < min(run_length, size - first); ++i) {
        const int count = counts[first + i];
        counts[first + i] = total;
        total += count;
    }
    totals[run] = total;
}

kernel void add_run_starts(int size, int run_length, global int* counts, global const int* starts) {
    ITEM(i, size);
    counts[i] += starts[i / run_length];
}

// This must match Divisor in kernels/divisor.h.
typedef struct {
    uint value;
    uint shift;
    ulong multiplier;
} Divisor;

// On a GPU an item has one bit, so that neighbours write side by side. Otherwise it has a word.
kernel void compact(int count, int rank, constant Divisor* extents, global const uint* words,
                    global const int* starts, global long* indices) {
    ITEM(item, count);
#ifdef GPU
    const int word = item / 32;
    const uint own = 1U << item % 32;
    const int before = popcount(words[word] & (own - 1));
#else
    const int word = item;
    const uint own = ~0U;
    const int before = 0;
#endif
    global long* next = indices + (size_t)(starts[word] + before) * rank;
    for (uint bits = words[word] & own; bits != 0; bits &= bits - 1, next += rank) {
        uint rest = 32 * word + popcount(~bits & (bits - 1));
        for (int axis = rank - 1; axis > 0; --axis) {
            const uint above = (uint)(rest * extents[axis].multiplier >> extents[axis].shift);
            next[axis] = rest - above * extents[axis].value;
            rest = above;
        }
        next[0] = rest;
    }
}
