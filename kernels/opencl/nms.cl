// Greedy NMS in parallel. Candidates are ranked, and then sorted into the slots of a hashed grid, which has a
// level for each power of two in size. A box's place is its position in that second order, and a slot lists
// its boxes best first. A box is settled once the best box that overlaps it too much, and is not removed, is.

// The order is that of Fate, and then comes a box that is not settled.
enum { KEPT, SUPPRESSED, BELOW_SCORE_THRESHOLD, NOT_REACHED, WAITING };

#define NOT_A_CANDIDATE 0xffffffffUL
#define NO_BLOCKER (-1)
#define NOT_SEARCHED (-2)
// This level has one cell, for the boxes that are too large for any other.
#define TOP_LEVEL 63
#define LOW(key) ((int)((key)&0xffffffff))
#define HIGH(key) ((uint)((key) >> 32))

typedef struct {
    int kept;
    int has_waiting;
    int was_cut_short;
    uint levels[2];
} Tally;

static inline int box_in(Rules rules, ulong key) {
    return rules->higher_index_first ? rules->count - 1 - LOW(key) : LOW(key);
}

// Keys rise as scores fall, and hold their box's index to settle ties.
kernel void make_keys(Rules rules, global const float* scores, global ulong* keys, global int* firsts) {
    ITEM(i, rules->count);
    if (i < rules->slots) firsts[i] = rules->count;
    const float score = scores[rules->first_score + box_in(rules, i)];
    const uint bits = as_uint(score) << 1 == 0 ? 0 : as_uint(score);
    const bool competes = rules->has_score_threshold ? score > rules->score_threshold
                                                     : rules->nan_scores_first || !isnan(score);
    const ulong rank = !competes         ? NOT_A_CANDIDATE
                       : isnan(score)    ? 0
                       : bits >> 31 != 0 ? bits
                                         : 0x7fffffff - bits;
    keys[i] = rank << 32 | i;
}

// Puts the boxes in the order of some keys. A loop this short lets a CPU fetch many of them at once.
kernel void gather_boxes(Rules rules, int are_given, global const ulong* keys, global const STORED* boxes,
                         global const long* classes, global STORED* ordered_boxes,
                         global long* ordered_classes) {
    ITEM(i, rules->count);
    const int index = are_given ? box_in(rules, keys[i]) : LOW(keys[i]);
    const size_t width = rules->format == CXCYWHA ? 5 : 4;
    global const STORED* box = boxes + width * (index + (are_given ? rules->first_box : 0));
    vstore4(vload4(0, box), 0, ordered_boxes + width * i);
    if (width == 5) ordered_boxes[width * i + 4] = box[4];
    if (rules->compares_classes || rules->shifts_classes) ordered_classes[i] = classes[index];
}

// The half sizes in a level are below 2^(level - 30).
static inline int level_of(float half_size) {
    return clamp((int)(as_uint(half_size) >> 23 & 0xff) - 96, 0, TOP_LEVEL);
}

static inline float largest_in(int level) {
    return as_float((level + 97) << 23);
}

static inline int2 cell_at(Rules rules, int level, float2 point) {
    if (level == TOP_LEVEL) return 0;
    return convert_int2(
        floor(clamp(point * (0.25f / (largest_in(level) * rules->closeness)), -0x1p29f, 0x1p29f)));
}

// The cells of a row are neighbours in memory too.
static inline uint slot_of(Rules rules, long group, int level, int2 cell) {
    const uint row = ((uint)cell.y * 64 + level + (uint)group * 0x632be5abU) * 0x9e3779b1U;
    return (mul_hi(row, (uint)rules->slots) + (uint)cell.x) & (rules->slots - 1);
}

static inline uchar first_state(Rules rules, ulong key, int rank, float4 reach) {
    return HIGH(key) == NOT_A_CANDIDATE    ? BELOW_SCORE_THRESHOLD
           : rank >= rules->max_candidates ? NOT_REACHED
           : isnan(reach.x)                ? KEPT
                                           : WAITING;
}

// An item takes RUN ranks, which spares most of the atomics. A box that needs no search goes past the last
// slot.
kernel void choose_slots(Rules rules, global const ulong* ranked, global const STORED* boxes,
                         global const long* classes, global ulong* keys, global Tally* tally) {
    ITEM(run, (rules->count + RUN - 1L) / RUN);
    ulong levels = 0;
    for (int rank = run * RUN, end = rank + min(RUN, rules->count - rank); rank < end; ++rank) {
        const Candidate box = make_candidate(rules, boxes, classes, rank);
        const float4 reach = reach_of(rules, box);
        ulong slot = rules->slots;
        if (first_state(rules, ranked[rank], rank, reach) == WAITING) {
            const int level = level_of(fmax(reach.z, reach.w));
            levels |= 1UL << level;
            slot = slot_of(rules, box.group, level, cell_at(rules, level, reach.xy));
        }
        keys[rank] = slot << 32 | rank;
    }
    if (LOW(levels) != 0) atomic_or(&tally->levels[0], LOW(levels));
    if (HIGH(levels) != 0) atomic_or(&tally->levels[1], HIGH(levels));
}

kernel void fill_places(Rules rules, global const ulong* ranked, global const STORED* boxes,
                        global const long* classes, global const ulong* entries, global int* firsts,
                        global int* places, global Candidate* candidates, global float4* reaches,
                        global int* blockers, global uchar* states) {
    ITEM(place, rules->count);
    const int rank = LOW(entries[place]);
    const uint slot = HIGH(entries[place]);
    if (slot < rules->slots && (place == 0 || HIGH(entries[place - 1]) != slot)) firsts[slot] = place;
    const Candidate box = make_candidate(rules, boxes, classes, place);
    const float4 reach = reach_of(rules, box);
    places[rank] = place;
    candidates[place] = box;
    reaches[place] = reach;
    blockers[place] = NOT_SEARCHED;
    states[place] = slot < rules->slots ? WAITING : first_state(rules, ranked[rank], rank, reach);
}

typedef struct {
    Rules rules;
    global const ulong* entries;
    global const int* firsts;
    global const int* places;
    global const Candidate* candidates;
    global const float4* reaches;
    global const uchar* states;
    ulong levels;
} Grid;

typedef struct {
    int place;
    float4 reach;
    // This allows for the rounding of the centres.
    float2 margin;
    // This is the best blocker so far. Only ranks before `limit` can be better.
    int blocker, limit;
} Search;

static inline float2 distance_allowed(Rules rules, const Search* search, float2 half_sizes) {
    return (search->reach.zw + half_sizes) * (rules->closeness * 1.001f) + search->margin;
}

static inline bool blocks(const Grid* grid, const Search* search, int other) {
    const float4 reach = grid->reaches[other];
    const float2 apart = fabs(reach.xy - search->reach.xy),
                 allowed = distance_allowed(grid->rules, search, reach.zw);
    if (!((apart.x <= allowed.x) & (apart.y <= allowed.y))) return false;
    if (grid->states[other] == SUPPRESSED && !grid->rules->removed_boxes_suppress) return false;
    const Candidate better = grid->candidates[other], box = grid->candidates[search->place];
    return better.group == box.group &&
           overlap_between(grid->rules, better, box) > grid->rules->suppress_above;
}

static inline void search_slot(const Grid* grid, Search* search, uint slot) {
    const ulong end = (ulong)slot << 32 | search->limit;
    for (int other = grid->firsts[slot]; other < grid->rules->count && grid->entries[other] < end; ++other) {
        if (!blocks(grid, search, other)) continue;
        search->blocker = other;
        search->limit = LOW(grid->entries[other]);
        return;
    }
}

static inline int search_every_better_box(const Grid* grid, const Search* search) {
    for (int rank = 0; rank < search->limit; ++rank) {
        if (blocks(grid, search, grid->places[rank])) return grid->places[rank];
    }
    return search->blocker;
}

// Returns the place of the best box that would remove this one, and is not yet removed itself.
static inline int find_blocker(const Grid* grid, int place) {
    Rules rules = grid->rules;
    const float4 own = grid->reaches[place];
    Search search = {place, own, fabs(own.xy) * 0x1p-21f + FLT_MIN, NO_BLOCKER, LOW(grid->entries[place])};
    const float size = fmax(own.z, own.w);
    if (level_of(size) == TOP_LEVEL) return search_every_better_box(grid, &search);
    // In a pile its own slot has an early blocker, which cuts every other search short.
    const uint own_slot = HIGH(grid->entries[place]);
    search_slot(grid, &search, own_slot);

    const long group = grid->candidates[place].group;
    const int highest = rules->least_ratio > 0 ? level_of(size / rules->least_ratio) : TOP_LEVEL;
    ulong levels =
        grid->levels &
        ((~0UL << level_of(size * rules->least_ratio) & ~0UL >> (TOP_LEVEL - highest)) | 1UL << TOP_LEVEL);
    for (; levels != 0; levels &= levels - 1) {
        const int level = popcount(~levels & (levels - 1));
        const float2 allowed = distance_allowed(rules, &search, largest_in(level));
        const int2 first = cell_at(rules, level, own.xy - allowed),
                   last = cell_at(rules, level, own.xy + allowed);
        if ((long)(last.x - first.x + 1) * (last.y - first.y + 1) > search.limit)
            return search_every_better_box(grid, &search);
        for (int y = first.y; y <= last.y; ++y) {
            for (int x = first.x; x <= last.x; ++x) {
                const uint slot = slot_of(rules, group, level, (int2)(x, y));
                if (slot != own_slot) search_slot(grid, &search, slot);
            }
        }
    }
    return search.blocker;
}

// A driver that has ended an item's loops gives each later one a single turn.
static inline void check_loops(Rules rules, global Tally* tally) {
    int bits = 0;
    for (uint rest = rules->count | 6; rest != 0 && bits < 2; rest &= rest - 1) ++bits;
    if (bits < 2) atomic_or(&tally->was_cut_short, 1);
}

static inline uchar next_state(const Grid* grid, global int* blockers, int place) {
    int blocker = blockers[place];
    if (blocker == NOT_SEARCHED || grid->states[blocker] == SUPPRESSED)
        blockers[place] = blocker = find_blocker(grid, place);
    if (blocker == NO_BLOCKER) return KEPT;
    return grid->states[blocker] == KEPT || grid->rules->removed_boxes_suppress ? SUPPRESSED : WAITING;
}

#define GRID_ARGUMENTS                                                                              \
    Rules rules, global Tally *tally, global const ulong *entries, global const int *firsts,        \
        global const int *places, global const Candidate *candidates, global const float4 *reaches, \
        global int *blockers, global uchar *states
#define GRID                                                         \
    {                                                                \
        rules, entries, firsts, places, candidates, reaches, states, \
            upsample(tally->levels[1], tally->levels[0])             \
    }

kernel void settle_round(GRID_ARGUMENTS, global uchar* next_states, int is_last) {
    ITEM(place, rules->count);
    uchar state = states[place];
    if (state == WAITING) {
        const Grid grid = GRID;
        state = next_state(&grid, blockers, place);
        check_loops(rules, tally);
        if (state == WAITING && is_last) atomic_or(&tally->has_waiting, 1);
    }
    next_states[place] = state;
}

// A chain needs a round for each link, so one item settles what is left, best first.
kernel void settle_rest(GRID_ARGUMENTS, int first, int end) {
    ITEM(only, 1);
    const Grid grid = GRID;
    for (int rank = first; tally->has_waiting && rank < end; ++rank) {
        if (states[places[rank]] == WAITING) states[places[rank]] = next_state(&grid, blockers, places[rank]);
    }
    check_loops(rules, tally);
}

kernel void count_kept(int chunks, int length, int count, global const int* places,
                       global const uchar* states, global int* counts) {
    ITEM(chunk, chunks);
    int kept = 0;
    FOR_CHUNK(rank, chunk) kept += states[places[rank]] == KEPT;
    counts[chunk] = kept;
}

kernel void list_kept(GRID_ARGUMENTS, int chunks, int length, global const int* counts,
                      global const ulong* ranked, global long* kept, global uchar* fates,
                      global long* suppressors, global float* overlaps) {
    ITEM(chunk, chunks);
    const int count = rules->count;
    int before = 0;
    for (int earlier = 0; earlier < chunk; ++earlier) before += counts[earlier];
    FOR_CHUNK(rank, chunk) {
        const int place = places[rank], index = box_in(rules, ranked[rank]);
        const uchar fate = before < rules->max_outputs || states[place] == BELOW_SCORE_THRESHOLD
                               ? states[place]
                               : NOT_REACHED;
        if (fate == KEPT) kept[before++] = index;
        if (!rules->wants_fates) continue;
        fates[index] = fate;
        suppressors[index] = fate == SUPPRESSED ? box_in(rules, ranked[LOW(entries[blockers[place]])]) : -1;
        overlaps[index] =
            fate == SUPPRESSED ? overlap_between(rules, candidates[blockers[place]], candidates[place]) : 0;
    }
    if (chunk == chunks - 1) tally->kept = min(before, rules->max_outputs);
}
