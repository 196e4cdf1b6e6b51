// Candidates are sorted, then settled a block at a time, so memory stays linear in their number.
// T is the precision of the IoU; with HALF each operation is rounded to float16. BLOCK is a multiple of 32.

// The orders of BoxFormat, EmptyBoxes and Fate.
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
    float score_threshold;
    float class_offset; // 0 for none.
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

// One pass of a bitonic sort.
kernel void sort_pass(int pairs, int run, int distance, global ulong* keys) {
    ITEM(pair, pairs);
    const int low = 2 * pair - (pair & (distance - 1));
    const ulong a = keys[low];
    const ulong b = keys[low + distance];
    const bool rising = (low & run) == 0;
    keys[low] = rising ? min(a, b) : max(a, b);
    keys[low + distance] = rising ? max(a, b) : min(a, b);
}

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

kernel void make_candidates(Rules rules, global const ulong* keys, global const float* boxes,
                            global const long* classes, global Candidate* candidates, global Tally* tally,
                            global uchar* fates, global long* suppressors, global float* overlaps) {
    ITEM(rank, rules.count);
    const int index = box_in(rules, keys[rank]);
    const bool competes = keys[rank] >> 32 != NOT_A_CANDIDATE;
    const bool is_last = rank + 1 == rules.count || keys[rank + 1] >> 32 == NOT_A_CANDIDATE;
    if (competes && is_last) tally->candidates = min(rank + 1, rules.max_candidates);
    candidates[rank] = make_candidate(rules, boxes, classes, index);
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

// For each candidate of a block: the rank of the first suppressor from earlier blocks, or else a bit for
// each earlier candidate of its own block that would remove it.
kernel void find_overlaps(Rules rules, T suppress_above, int first, global const Candidate* candidates,
                          global const Tally* tally, global const int* suppressor_ranks,
                          global int* removed_by, global uint* masks) {
    ITEM(i, clamp(tally->candidates - first, 0, BLOCK));
    const Candidate box = candidates[first + i];
    const int known = tally->suppressors;
    for (int k = 0; k < known; ++k) {
        if (removes(rules, suppress_above, candidates[suppressor_ranks[k]], box)) {
            removed_by[i] = suppressor_ranks[k];
            return;
        }
    }
    removed_by[i] = -1;
    for (int word = 0; word <= i / 32; ++word) {
        uint bits = 0;
        for (int bit = 0; bit < min(32, i - 32 * word); ++bit) {
            bits |= (uint)removes(rules, suppress_above, candidates[first + 32 * word + bit], box) << bit;
        }
        masks[i * WORDS + word] = bits;
    }
}

// The greedy pass over one block, which has to go in order.
kernel void settle_block(Rules rules, int first, global const Candidate* candidates,
                         global const int* removed_by, global const uint* masks, global Tally* shared_tally,
                         global int* suppressor_ranks, global long* kept, global uchar* fates,
                         global long* suppressors, global float* overlaps) {
    ITEM(only, 1);
    Tally tally = *shared_tally;
    uint active[WORDS] = {0};
    for (int i = 0; i < min(BLOCK, tally.candidates - first) && tally.kept < rules.max_outputs; ++i) {
        int by = removed_by[i];
        for (int word = 0; word <= i / 32 && by < 0; ++word) {
            const uint hits = masks[i * WORDS + word] & active[word];
            if (hits != 0) by = first + 32 * word + 31 - (int)clz(hits & (0 - hits));
        }
        const Candidate box = candidates[first + i];
        fates[box.index] = by < 0 ? KEPT : SUPPRESSED;
        if (by < 0) {
            kept[tally.kept++] = box.index;
        } else {
            suppressors[box.index] = candidates[by].index;
            overlaps[box.index] = (float)intersection_over_union(rules, candidates[by], box);
        }
        if (by < 0 || rules.removed_boxes_suppress) {
            active[i / 32] |= 1U << i % 32;
            suppressor_ranks[tally.suppressors++] = first + i;
        }
    }
    *shared_tally = tally;
}
