// Count each run of the mask, scan the counts, then let each run write its indices where they belong.

kernel void count_runs(int runs, int run_length, int size, global const uchar* mask, global int* counts) {
    ITEM(run, runs);
    const int first = run * run_length;
    int count = 0;
    for (int i = 0; i < min(run_length, size - first); ++i) count += mask[first + i] != 0;
    counts[run] = count;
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

typedef struct {
    int rank;
    int extents[8];
} Shape;

kernel void compact(int runs, int run_length, int size, Shape shape, global const uchar* mask,
                    global const int* starts, global long* indices) {
    ITEM(run, runs);
    const int first = run * run_length;
    global long* next = indices + (size_t)starts[run] * shape.rank;
    for (int i = 0; i < min(run_length, size - first); ++i) {
        if (mask[first + i] == 0) continue;
        int element = first + i;
        for (int axis = shape.rank - 1; axis >= 0; --axis) {
            next[axis] = element % shape.extents[axis];
            element /= shape.extents[axis];
        }
        next += shape.rank;
    }
}
