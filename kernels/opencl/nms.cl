// Candidates are sorted, then settled a block at a time, so memory stays linear in their number.
// T is the precision of the IoU; with HALF each operation is rounded to float16. BLOCK is a multiple of 32.

// The orders are those of BoxFormat, EmptyBoxes and Fate.
enum { XYXY, YXYX, XYWH, CXCYWH };
enum { NO_OVERLAP, ARITHMETIC, FULL_OVERLAP };
enum { KEPT, SUPPRESSED, BELOW_SCORE_THRESHOLD, NOT_REACHED };

#ifdef HALF
#define ROUND(value) round_to_half(value)
#else
#define ROUND(value) (value)
#endif
#define WORDS (BLOCK / 32)
#define NOT_A_CANDIDATE 0xffffffffUL

typedef struct {
    int count;
    int first_box;
    int first_score;
    int max_outputs;
    int max_candidates;
    int format;
    int empty_boxes;
    int compares_classes;
    int reorder_corners;
    int inclusive_sizes;
    int through_distance;
    int higher_index_first;
    int removed_boxes_suppress;
    int nan_scores_first;
    int has_score_threshold;
    int zero_iou_suppresses;
    float score_threshold;
    float class_offset; // This is 0 for no offset.
} Rules;

typedef struct {
    T x1, y1, x2, y2;
    T area;
    int index;
    long group;
} Candidate;

typedef struct {
    int kept;
    int candidates;
    int suppressors;
} Tally;

static inline int box_in(Rules rules, ulong key) {
    const int low = (int)(key & 0xffffffff);
    return rules.higher_index_first ? rules.count - 1 - low : low;
}

// Keys rise as scores fall, and hold their box's index to settle ties.
kernel void make_keys(int padded, Rules rules, global const float* scores, global ulong* keys,
                      global Tally* tally) {
    ITEM(i, padded);
    if (i == 0) tally->kept = tally->candidates = tally->suppressors = 0;
    ulong rank = NOT_A_CANDIDATE;
    if (i < rules.count) {
        const float score = scores[rules.first_score + box_in(rules, i)];
        const uint bits = score == 0 ? 0 : as_uint(score);
        if (rules.has_score_threshold ? score > rules.score_threshold
                                      : rules.nan_scores_first || !isnan(score)) {
            rank = isnan(score) ? 0 : bits >> 31 != 0 ? bits : 0x7fffffff - bits;
        }
    }
    keys[i] = rank << 32 | i;
}

#define ORDER_PAIR(keys, pair, distance, rising_at)                       \
    {                                                                     \
        const int low = 2 * (pair) - ((pair) & ((distance)-1));           \
        const ulong a = keys[low], b = keys[low + (distance)];            \
        const bool swaps = (a > b) == ((((rising_at) + low) & run) == 0); \
        keys[low] = swaps ? b : a;                                        \
        keys[low + (distance)] = swaps ? a : b;                           \
    }

// Does one pass of a bitonic sort.
kernel void sort_pass(int pairs, int run, int distance, global ulong* keys) {
    ITEM(pair, pairs);
    ORDER_PAIR(keys, pair, distance, 0)
}

// Does all the passes of runs from `first_run` to `last_run` that stay within a tile of `size` keys.
#ifdef GPU
kernel void sort_tiles(int size, uint first_run, uint last_run, global ulong* keys) {
    local ulong tile[SORT_TILE];
    const int first = GROUP_INDEX * size;
    FOR_GROUP(i, size) tile[i] = keys[first + i];
    for (uint run = first_run; run <= last_run; run *= 2) {
        for (int distance = min(run, (uint)size) / 2; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            FOR_GROUP(pair, size / 2) ORDER_PAIR(tile, pair, distance, first)
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(i, size) keys[first + i] = tile[i];
}
#else
kernel void sort_tiles(int size, uint first_run, uint last_run, global ulong* keys) {
    if (get_local_id(0) != 0) return;
    const int first = GROUP_INDEX * size;
    global ulong* tile = keys + first;
    for (uint run = first_run; run <= last_run; run *= 2) {
        for (int distance = min(run, (uint)size) / 2; distance > 0; distance /= 2) {
            for (int pair = 0; pair < size / 2; ++pair) ORDER_PAIR(tile, pair, distance, first)
        }
    }
}
#endif

static inline T length_between(Rules rules, T low, T high) {
    return rules.inclusive_sizes ? ROUND(ROUND(high - low) + 1) : ROUND(high - low);
}

static inline Candidate make_candidate(Rules rules, global const float* boxes, global const long* classes,
                                       int index) {
    global const float* stored = boxes + 4 * (size_t)(rules.first_box + index);
    const T a = ROUND(stored[0]), b = ROUND(stored[1]), c = ROUND(stored[2]), d = ROUND(stored[3]);
    Candidate box = {a, b, c, d, 0, index, rules.compares_classes ? classes[index] : 0};
    if (rules.format == XYWH) {
        box.x2 = ROUND(a + c);
        box.y2 = ROUND(b + d);
    } else if (rules.format == CXCYWH) {
        box.x1 = ROUND(a - ROUND(c * 0.5f));
        box.y1 = ROUND(b - ROUND(d * 0.5f));
        box.x2 = ROUND(a + ROUND(c * 0.5f));
        box.y2 = ROUND(b + ROUND(d * 0.5f));
    }
    if (rules.class_offset != 0) {
        const T offset = ROUND((float)classes[index] * rules.class_offset);
        box.x1 = ROUND(box.x1 + offset);
        box.y1 = ROUND(box.y1 + offset);
        box.x2 = ROUND(box.x2 + offset);
        box.y2 = ROUND(box.y2 + offset);
    }
    const Candidate given = box;
    if (rules.reorder_corners && given.x2 < given.x1) box.x1 = given.x2, box.x2 = given.x1;
    if (rules.reorder_corners && given.y2 < given.y1) box.y1 = given.y2, box.y2 = given.y1;
    box.area = ROUND(length_between(rules, box.x1, box.x2) * length_between(rules, box.y1, box.y2));
    return box;
}

// Boxes can only remove each other if these touch. Rounding keeps order, so floats will do.
static inline float4 bounds_of(Rules rules, Candidate box) {
    if (rules.zero_iou_suppresses || (rules.empty_boxes == FULL_OVERLAP && box.area <= 0x1p-52f))
        return (float4)(-INFINITY, -INFINITY, INFINITY, INFINITY);
    const T extra = rules.inclusive_sizes;
    return (float4)((float)box.x1, (float)box.y1, (float)(box.x2 + extra), (float)(box.y2 + extra));
}

kernel void make_candidates(Rules rules, global float4* bounds, global const ulong* keys,
                            global const float* boxes, global const long* classes,
                            global Candidate* candidates, global Tally* tally, global uchar* fates,
                            global long* suppressors, global float* overlaps) {
    ITEM(rank, rules.count);
    const int index = box_in(rules, keys[rank]);
    const bool competes = keys[rank] >> 32 != NOT_A_CANDIDATE;
    const bool is_last = rank + 1 == rules.count || keys[rank + 1] >> 32 == NOT_A_CANDIDATE;
    if (competes && is_last) tally->candidates = min(rank + 1, rules.max_candidates);
    const Candidate box = make_candidate(rules, boxes, classes, index);
    candidates[rank] = box;
    bounds[rank] = bounds_of(rules, box);
    fates[index] = competes ? NOT_REACHED : BELOW_SCORE_THRESHOLD;
    suppressors[index] = -1;
    overlaps[index] = 0;
}

static inline T shared_length(Rules rules, T low_a, T low_b, T high_a, T high_b) {
    const T length = length_between(rules, low_a < low_b ? low_b : low_a, high_b < high_a ? high_b : high_a);
    return length > 0 ? length : 0;
}

static inline T intersection_over_union(Rules rules, Candidate a, Candidate b) {
    if (rules.empty_boxes == NO_OVERLAP && (a.area <= 0 || b.area <= 0)) return 0;
    const T total = ROUND(a.area + b.area);
    if (rules.empty_boxes == FULL_OVERLAP && total <= 0x1p-52f) return 1;
    const T shared =
        ROUND(shared_length(rules, a.x1, b.x1, a.x2, b.x2) * shared_length(rules, a.y1, b.y1, a.y2, b.y2));
    const T iou = ROUND(shared / ROUND(total - shared));
    return rules.through_distance ? 1.0f - (float)(1 - iou) : iou;
}

static inline bool removes(Rules rules, T suppress_above, Candidate earlier, Candidate box) {
    return earlier.group == box.group && intersection_over_union(rules, earlier, box) > suppress_above;
}

// Returns a bit for each lane that is true.
static inline uint bits_of(VECTOR(int) truths) {
#if WIDTH == 16
    const int16 all =
        truths & (int16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768);
    const int8 eight = all.lo | all.hi;
    const int4 four = eight.lo | eight.hi;
#else
    const int4 four = truths & (int4)(1, 2, 4, 8);
#endif
    return four.x | four.y | four.z | four.w;
}

// Suppressors are listed in rank order. Their bounds are stored a vector of each edge at a time.
#define EDGE(place, edge) (((place) / WIDTH * 4 + (edge)) * WIDTH + (place) % WIDTH)
#define NO_SUPPRESSOR INT_MAX

// Finds each candidate's first suppressor in each of SHARES parts of the list from earlier blocks.
kernel void search_earlier(Rules rules, T suppress_above, int first, global const Candidate* candidates,
                           global const float4* bounds, global const Tally* tally,
                           global const VECTOR(float) * edges, global const int* suppressor_ranks,
                           global int* removed_by) {
    ITEM(item, SHARES * BLOCK);
    const int rank = first + item % BLOCK;
    if (rank >= tally->candidates) return;
    const float4 own = bounds[rank];
    const int known = tally->suppressors;
    const int vectors = (known + WIDTH - 1) / WIDTH;
    const int share = (vectors + SHARES - 1) / SHARES;
    const int end = min(vectors, (item / BLOCK + 1) * share);
    int by = NO_SUPPRESSOR;
    for (int k = item / BLOCK * share; k < end && by == NO_SUPPRESSOR; ++k) {
        const VECTOR(int) touches = (edges[4 * k] <= own.z) & (edges[4 * k + 1] <= own.w) &
                                    (edges[4 * k + 2] >= own.x) & (edges[4 * k + 3] >= own.y);
        for (uint bits = bits_of(touches); bits != 0 && by == NO_SUPPRESSOR; bits &= bits - 1) {
            const int place = k * WIDTH + popcount(~bits & (bits - 1));
            if (place < known &&
                removes(rules, suppress_above, candidates[suppressor_ranks[place]], candidates[rank]))
                by = suppressor_ranks[place];
        }
    }
    removed_by[item] = by;
}

static inline int first_of_shares(global const int* removed_by, int i) {
    int by = NO_SUPPRESSOR;
    for (int share = 0; share < SHARES; ++share) by = min(by, removed_by[share * BLOCK + i]);
    return by;
}

// Sets, for each surviving candidate, a bit for each earlier one of its block that would remove it. A
// candidate that an earlier block removed has its own bit set instead.
kernel void search_block(Rules rules, T suppress_above, int first, global const Candidate* candidates,
                         global const float4* bounds, global const Tally* tally, global const int* removed_by,
                         global uint* masks) {
    ITEM(item, BLOCK * WORDS);
    const int i = item % BLOCK, word = item / BLOCK;
    if (first + i >= tally->candidates || word > i / 32) return;
    const bool removed = first_of_shares(removed_by, i) != NO_SUPPRESSOR;
    const float4 own = bounds[first + i];
    uint bits = removed && word == i / 32 ? 1U << i % 32 : 0;
    for (int bit = 0; bit < (removed ? 0 : min(32, i - 32 * word)); ++bit) {
        const int other = first + 32 * word + bit;
        const float4 b = bounds[other];
        if ((b.x <= own.z) & (b.y <= own.w) & (b.z >= own.x) & (b.w >= own.y))
            bits |= (uint)removes(rules, suppress_above, candidates[other], candidates[first + i]) << bit;
    }
    masks[i * WORDS + word] = bits;
}

// The greedy pass leaves this for record_block.
typedef struct {
    Tally before;
    int reached;
    uint kept[WORDS];
    uint suppressing[WORDS];
} Outcome;

// The greedy pass over one block has to go in order, so it does nothing but combine bits.
kernel void settle_block(Rules rules, int first, global const uint* masks, global Tally* shared_tally,
                         global Outcome* shared_outcome) {
    ITEM(only, 1);
    Tally tally = *shared_tally;
    Outcome outcome = {tally, 0, {0}, {0}};
    int i = 0;
    for (; i < min(BLOCK, tally.candidates - first) && tally.kept < rules.max_outputs; ++i) {
        const uint own = 1U << i % 32;
        uint hits = masks[i * WORDS + i / 32] & own;
        for (int word = 0; word <= i / 32; ++word)
            hits |= masks[i * WORDS + word] & outcome.suppressing[word];
        const bool kept = hits == 0, suppresses = kept || rules.removed_boxes_suppress;
        outcome.kept[i / 32] |= kept ? own : 0;
        outcome.suppressing[i / 32] |= suppresses ? own : 0;
        tally.kept += kept;
        tally.suppressors += suppresses;
    }
    outcome.reached = i;
    *shared_outcome = outcome;
    *shared_tally = tally;
}

static inline int count_before(global const uint* words, int i) {
    int count = popcount(words[i / 32] & ((1U << i % 32) - 1));
    for (int word = 0; word < i / 32; ++word) count += popcount(words[word]);
    return count;
}

kernel void record_block(Rules rules, int first, global const Candidate* candidates,
                         global const float4* bounds, global const int* removed_by, global const uint* masks,
                         global const Outcome* outcome, global float* edges, global int* suppressor_ranks,
                         global long* kept, global uchar* fates, global long* suppressors,
                         global float* overlaps) {
    ITEM(i, outcome->reached);
    const Candidate box = candidates[first + i];
    if (outcome->suppressing[i / 32] >> i % 32 & 1) {
        const int place = outcome->before.suppressors + count_before(outcome->suppressing, i);
        const float4 own = bounds[first + i];
        suppressor_ranks[place] = first + i;
        edges[EDGE(place, 0)] = own.x;
        edges[EDGE(place, 1)] = own.y;
        edges[EDGE(place, 2)] = own.z;
        edges[EDGE(place, 3)] = own.w;
    }
    int by = first_of_shares(removed_by, i);
    for (int word = 0; word <= i / 32 && by == NO_SUPPRESSOR; ++word) {
        const uint hits = masks[i * WORDS + word] & outcome->suppressing[word];
        if (hits != 0) by = first + 32 * word + popcount(~hits & (hits - 1));
    }
    fates[box.index] = by == NO_SUPPRESSOR ? KEPT : SUPPRESSED;
    if (by == NO_SUPPRESSOR) {
        kept[outcome->before.kept + count_before(outcome->kept, i)] = box.index;
    } else {
        suppressors[box.index] = candidates[by].index;
        overlaps[box.index] = (float)intersection_over_union(rules, candidates[by], box);
    }
}
