// These measure overlaps beyond the upright IoU. The file is both OpenCL C and the body of a C++ class, with
// T as float or double, so that every backend does the same operations in the same order.

// Its width lies along (cosine, sine). With y downwards, a positive angle turns it clockwise.
typedef struct {
    T x, y, half_width, half_height, cosine, sine;
} Turned;

static inline T clamped(T value, T low, T high) {
    return value < low ? low : value > high ? high : value;
}

// The angle counts quarter turns, so right angles are exact. Each library's sine has its own last bit, hence
// the series.
static inline Turned turned_box(T x, T y, T width, T height, T quarters) {
    const T whole = rint(quarters), rest = (quarters - whole) * (T)1.5707963267948966;
    T cosine = 1, sine = 1;
    for (int n = sizeof(T) == 8 ? 16 : 10; n > 0; n -= 2) {
        cosine = 1 - cosine * (rest * rest * (1 / (T)(n * (n - 1))));
        sine = 1 - sine * (rest * rest * (1 / (T)(n * (n + 1))));
    }
    sine *= rest;
    // Half a turn gives the same box.
    const bool stands = whole != 2 * floor(whole / 2);
    const Turned box = {x,
                        y,
                        width < 0 ? 0 : width / 2,
                        height < 0 ? 0 : height / 2,
                        stands ? -sine : cosine,
                        stands ? cosine : sine};
    return box;
}

// These are the half sizes of the upright box around it.
static inline T half_across(Turned box) {
    return fabs(box.cosine) * box.half_width + fabs(box.sine) * box.half_height;
}
static inline T half_down(Turned box) {
    return fabs(box.sine) * box.half_width + fabs(box.cosine) * box.half_height;
}

// Returns the box in the frame where `from` is upright and at the origin.
static inline Turned seen_from(Turned from, Turned box) {
    const T dx = box.x - from.x, dy = box.y - from.y;
    const Turned seen = {dx * from.cosine + dy * from.sine,
                         dy * from.cosine - dx * from.sine,
                         box.half_width,
                         box.half_height,
                         box.cosine * from.cosine + box.sine * from.sine,
                         box.sine * from.cosine - box.cosine * from.sine};
    return seen;
}

static inline bool reaches_into(Turned from, Turned seen) {
    return fabs(seen.x) < from.half_width + half_across(seen) &&
           fabs(seen.y) < from.half_height + half_down(seen);
}

static inline bool encloses(Turned outer, Turned inner) {
    const Turned seen = seen_from(outer, inner);
    return fabs(seen.x) + half_across(seen) < outer.half_width &&
           fabs(seen.y) + half_down(seen) < outer.half_height;
}

// Returns the integral of x dy along one edge, pressed into the upright box.
static inline T swept_area(Turned box, T x0, T y0, T x1, T y1) {
    const T from = clamped(y0, -box.half_height, box.half_height),
            to = clamped(y1, -box.half_height, box.half_height);
    if (from == to) return 0;
    const T a = x0 + (x1 - x0) * ((from - y0) / (y1 - y0)), b = x0 + (x1 - x0) * ((to - y0) / (y1 - y0));
    const T low = a < b ? a : b, high = a < b ? b : a;
    const T first = clamped(low, -box.half_width, box.half_width),
            last = clamped(high, -box.half_width, box.half_width);
    if (first == last) return first * (to - from);
    return (first * (first - low) + (first + last) / 2 * (last - first) + last * (high - last)) /
           (high - low) * (to - from);
}

// By Green's theorem, the shared area is the sum of that integral over one box's edges.
static inline T turned_shared_area(Turned a, Turned b) {
    const Turned s = seen_from(a, b);
    if (!reaches_into(a, s) || !reaches_into(b, seen_from(b, a))) return 0;
    const T ux = s.cosine * s.half_width, uy = s.sine * s.half_width;
    const T vx = -s.sine * s.half_height, vy = s.cosine * s.half_height;
    const T xs[4] = {s.x - ux - vx, s.x + ux - vx, s.x + ux + vx, s.x - ux + vx};
    const T ys[4] = {s.y - uy - vy, s.y + uy - vy, s.y + uy + vy, s.y - uy + vy};
    T area = 0;
    for (int i = 0; i < 4; ++i) area += swept_area(a, xs[i], ys[i], xs[(i + 1) % 4], ys[(i + 1) % 4]);
    const T first = 4 * a.half_width * a.half_height, second = 4 * b.half_width * b.half_height;
    return clamped(area, 0, first < second ? first : second);
}

// This is the covariance of the points of a box.
typedef struct {
    T xx, yy, xy;
} Spread;

static inline Spread spread_of(Turned box) {
    const T along = box.half_width * box.half_width / 3, aside = box.half_height * box.half_height / 3;
    const T cosines = box.cosine * box.cosine, sines = box.sine * box.sine;
    const Spread spread = {along * cosines + aside * sines, along * sines + aside * cosines,
                           (along - aside) * box.cosine * box.sine};
    return spread;
}

static inline T determinant_of(Spread spread) {
    return spread.xx * spread.yy - spread.xy * spread.xy;
}

// Returns 1 less the Hellinger distance of the boxes as Gaussians, with Ultralytics' guards against 0.
static inline T probabilistic_iou(Turned a, Turned b) {
    const T guard = (T)1e-7, dx = a.x - b.x, dy = a.y - b.y;
    const Spread first = spread_of(a), second = spread_of(b);
    const Spread sum = {first.xx + second.xx, first.yy + second.yy, first.xy + second.xy};
    const T joint = determinant_of(sum);
    const T apart = (sum.xx * dy * dy + sum.yy * dx * dx - 2 * sum.xy * dx * dy) / (joint + guard) / 4;
    const T own =
        sqrt(clamped(determinant_of(first), 0, INFINITY) * clamped(determinant_of(second), 0, INFINITY));
    const T bhattacharyya = clamped(apart + log(joint / (4 * own + guard) + guard) / 2, guard, 100);
    return 1 - sqrt(1 - exp(-bhattacharyya) + guard);
}

// Rounding and the guards can make a tiny, thin or vast Gaussian overlap others at any distance.
static inline bool is_usual_gaussian(Turned box) {
    const T quarter_area = box.half_width * box.half_height;
    return quarter_area > (T)0.03 && quarter_area < (T)2e8 && box.half_width < 100 * box.half_height &&
           box.half_height < 100 * box.half_width;
}

// Returns what DIoU takes off: the squared distance of the centres, over the squared diagonal of the box
// around both, to a power.
static inline T distance_penalty(T dx, T dy, T width, T height, T power) {
    const T diagonal = width * width + height * height;
    const T share = diagonal > 0 ? (dx * dx + dy * dy) / diagonal : 0;
    return power == 1 ? share : pow(share, power);
}
