// These are the rules of host/candidates.cpp. T is the precision of the IoU, and with HALF each operation is
// rounded to float16. STORED is the type of the boxes. PLAIN leaves out all but the IoU of upright boxes.

// The orders are those of BoxFormat, OverlapMeasure and EmptyBoxes.
enum { XYXY, YXYX, XYWH, CXCYWH, CXCYWHA };
enum { IOU, OVER_SMALLER, DISTANCE_IOU, PROBABILISTIC };
enum { NO_OVERLAP, ARITHMETIC, FULL_OVERLAP };

#ifdef HALF
#define ROUND(value) round_to_half(value)
#else
#define ROUND(value) (value)
#endif

typedef struct {
    T suppress_above, class_offset, union_epsilon, quarter_turn, distance_power;
    float score_threshold, gaussian_reach;
    // Boxes overlap too much only if their sizes have at least this ratio, and their centres are at most
    // `closeness` apart for each unit of their half sizes.
    float least_ratio, closeness;
    int count, first_box, first_score, max_outputs, max_candidates, slots;
    int format, measure, empty_boxes;
    int compares_classes, shifts_classes, reorder_corners, inclusive_sizes, through_distance, inside_is_whole;
    int higher_index_first, removed_boxes_suppress, nan_scores_first, has_score_threshold, wants_fates;
} NmsRules;
typedef constant NmsRules* Rules;

typedef struct {
    long group;
    T x1, y1, x2, y2;
    T area;
#ifndef PLAIN
    Turned turned;
#endif
} Candidate;

static inline T length_between(Rules rules, T low, T high) {
    return rules->inclusive_sizes ? ROUND(ROUND(high - low) + 1) : ROUND(high - low);
}

static inline Turned turned_under(Rules rules, T x, T y, T width, T height, T angle) {
    return turned_box(x, y, rules->reorder_corners ? fabs(width) : width,
                      rules->reorder_corners ? fabs(height) : height, angle / rules->quarter_turn);
}

static inline Candidate make_candidate(Rules rules, global const STORED* boxes, global const long* classes,
                                       int index) {
    global const STORED* stored = boxes + (rules->format == CXCYWHA ? 5 : 4) * (size_t)index;
    const T a = ROUND(stored[0]), b = ROUND(stored[1]), c = ROUND(stored[2]), d = ROUND(stored[3]);
    const T offset = rules->shifts_classes ? ROUND((T)classes[index] * rules->class_offset) : 0;
    Candidate box = {rules->compares_classes ? classes[index] : 0, a, b, c, d};
#ifndef PLAIN
    if (rules->format == CXCYWHA) {
        const Turned turned = turned_under(rules, a + offset, b + offset, c, d, stored[4]);
        const T across = half_across(turned), down = half_down(turned);
        const Candidate whole = {box.group,       turned.x - across,
                                 turned.y - down, turned.x + across,
                                 turned.y + down, 4 * turned.half_width * turned.half_height,
                                 turned};
        return whole;
    }
#endif
    if (rules->format == XYWH) {
        box.x2 = ROUND(a + c);
        box.y2 = ROUND(b + d);
    } else if (rules->format == CXCYWH) {
        box.x1 = ROUND(a - ROUND(c * 0.5f));
        box.y1 = ROUND(b - ROUND(d * 0.5f));
        box.x2 = ROUND(a + ROUND(c * 0.5f));
        box.y2 = ROUND(b + ROUND(d * 0.5f));
    }
    if (rules->shifts_classes) {
        box.x1 = ROUND(box.x1 + offset);
        box.y1 = ROUND(box.y1 + offset);
        box.x2 = ROUND(box.x2 + offset);
        box.y2 = ROUND(box.y2 + offset);
    }
    const Candidate given = box;
    if (rules->reorder_corners && given.x2 < given.x1) box.x1 = given.x2, box.x2 = given.x1;
    if (rules->reorder_corners && given.y2 < given.y1) box.y1 = given.y2, box.y2 = given.y1;
    box.area = ROUND(length_between(rules, box.x1, box.x2) * length_between(rules, box.y1, box.y2));
#ifndef PLAIN
    if (rules->measure == PROBABILISTIC)
        box.turned = turned_under(rules, (box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2, box.x2 - box.x1,
                                  box.y2 - box.y1, 0);
#endif
    return box;
}

// These treat NaN as std::min and std::max do.
#define LESSER(a, b) ((b) < (a) ? (b) : (a))
#define GREATER(a, b) ((a) < (b) ? (b) : (a))

static inline T upright_shared_area(Rules rules, Candidate a, Candidate b) {
    const T width = length_between(rules, GREATER(a.x1, b.x1), LESSER(a.x2, b.x2));
    const T height = length_between(rules, GREATER(a.y1, b.y1), LESSER(a.y2, b.y2));
    return ROUND((width > 0 ? width : 0) * (height > 0 ? height : 0));
}

static inline T share_of_union(Rules rules, T shared, T total) {
    return ROUND(shared / ROUND(ROUND(total - shared) + ROUND(rules->union_epsilon)));
}

static inline T overlap_between(Rules rules, Candidate a, Candidate b) {
    if (rules->empty_boxes == NO_OVERLAP && (a.area <= 0 || b.area <= 0)) return 0;
    const T total = ROUND(a.area + b.area);
    if (rules->empty_boxes == FULL_OVERLAP && total <= 0x1p-52f) return 1;
#ifdef PLAIN
    const T iou = share_of_union(rules, upright_shared_area(rules, a, b), total);
    return rules->through_distance ? 1.0f - (float)(1 - iou) : iou;
#else
    if (isnan(total)) return total;
    if (rules->measure == PROBABILISTIC) return probabilistic_iou(a.turned, b.turned);
    const bool is_turned = rules->format == CXCYWHA;
    if (is_turned && rules->inside_is_whole && (encloses(a.turned, b.turned) || encloses(b.turned, a.turned)))
        return 1;
    const T shared = is_turned ? turned_shared_area(a.turned, b.turned) : upright_shared_area(rules, a, b);
    if (rules->measure == OVER_SMALLER) return shared / LESSER(a.area, b.area);
    const T iou = share_of_union(rules, shared, total);
    if (rules->measure == IOU) return iou;
    return iou - distance_penalty(((a.x1 + a.x2) - (b.x1 + b.x2)) / 2, ((a.y1 + a.y2) - (b.y1 + b.y2)) / 2,
                                  GREATER(a.x2, b.x2) - LESSER(a.x1, b.x1),
                                  GREATER(a.y2, b.y2) - LESSER(a.y1, b.y1), rules->distance_power);
#endif
}

#define EVERYWHERE ((float4)(0, 0, INFINITY, INFINITY))
#define NOWHERE ((float4)NAN)

static inline float4 reach_around(T x, T y, T across, T down) {
    const float4 reach = (float4)((float)x, (float)y, (float)across, (float)down);
    return all(isfinite(reach)) ? reach : EVERYWHERE;
}

// Returns the centre and the half sizes that `least_ratio` and `closeness` speak of.
static inline float4 reach_of(Rules rules, Candidate box) {
    if (rules->suppress_above < 0 || (rules->empty_boxes == FULL_OVERLAP && box.area <= 0x1p-52f))
        return EVERYWHERE;
    if (isnan(box.area) || (rules->empty_boxes == NO_OVERLAP && box.area <= 0)) return NOWHERE;
#ifdef PLAIN
    if (!(box.area > 0 && box.area < INFINITY)) return NOWHERE;
    // Such an area has lost too many bits for its IoU to say how near another box is.
    if (rules->least_ratio > 0 && box.area < 1e-30f) return EVERYWHERE;
#else
    const Turned turned = box.turned;
    if (rules->measure == PROBABILISTIC) {
        const Spread spread = spread_of(turned);
        if (!is_usual_gaussian(turned)) return EVERYWHERE;
        return reach_around(turned.x, turned.y, rules->gaussian_reach * sqrt(spread.xx),
                            rules->gaussian_reach * sqrt(spread.yy));
    }
    if (rules->format == CXCYWHA)
        return reach_around(turned.x, turned.y, half_across(turned), half_down(turned));
#endif
    const T width = box.x2 - box.x1 + rules->inclusive_sizes,
            height = box.y2 - box.y1 + rules->inclusive_sizes;
    if (width < 0 || height < 0) return NOWHERE;
    return reach_around(box.x1 / 2 + box.x2 / 2, box.y1 / 2 + box.y2 / 2, width / 2, height / 2);
}
