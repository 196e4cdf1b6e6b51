// A stable sort of keys by their high halves, a byte at a time. An item is a chunk of keys, so no two items
// share a counter.

#define DIGITS 256
#define DIGIT(key) ((int)((key) >> shift) & (DIGITS - 1))

// A few keys are quicker to place in one launch. No two are equal, and their low halves rise.
kernel void sort_by_counting(int count, global const ulong* keys, global ulong* sorted) {
    ITEM(i, count);
    const ulong own = keys[i];
    int place = 0;
    for (int other = 0; other < count; ++other) place += keys[other] < own;
    sorted[place] = own;
}

kernel void count_digits(int chunks, int length, int count, int shift, global const ulong* keys,
                         global int* counts) {
    ITEM(chunk, chunks);
    global int* own = counts + chunk * DIGITS;
    for (int digit = 0; digit < DIGITS; ++digit) own[digit] = 0;
    FOR_CHUNK(i, chunk) own[DIGIT(keys[i])] += 1;
}

// Turns each count into that of the chunks before it. The row after the last chunk gets the totals.
kernel void sum_digits(int chunks, global int* counts) {
    ITEM(digit, DIGITS);
    int before = 0;
    for (int chunk = 0; chunk < chunks; ++chunk) {
        const int own = counts[chunk * DIGITS + digit];
        counts[chunk * DIGITS + digit] = before;
        before += own;
    }
    counts[chunks * DIGITS + digit] = before;
}

kernel void place_digits(int chunks, int length, int count, int shift, global const ulong* keys,
                         global int* counts, global ulong* sorted) {
    ITEM(chunk, chunks);
    global int* next = counts + chunk * DIGITS;
    for (int digit = 0, before = 0; digit < DIGITS; ++digit) {
        next[digit] += before;
        before += counts[chunks * DIGITS + digit];
    }
    FOR_CHUNK(i, chunk) sorted[next[DIGIT(keys[i])]++] = keys[i];
}
