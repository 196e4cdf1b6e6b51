// This file is put before the dilation programs.

typedef struct {
    int input;
    int output;
    int taps;
    int stride;
    int dilation;
    int padding;
    int mirrored;
} Axis;

typedef struct {
    Axis rows;
    Axis columns;
    int channels;
    int reversed;
} Geometry;

// A region is the same rectangle of each image.
typedef struct {
    int first_row;
    int rows;
    int first_column;
    int columns;
} Region;

static inline int position(Axis axis, int output, int tap) {
    return output * axis.stride - axis.padding + tap * axis.dilation;
}

// Returns the element that a position reads, or -1 for none.
static inline int source(Axis axis, int at) {
    if (at >= 0 && at < axis.input) return at;
    if (!axis.mirrored || axis.input == 0) return -1;
    const uint period = 2 * (uint)axis.input;
    const uint folded = (uint)(at < 0 ? -1 - at : at) % period;
    return folded < axis.input ? folded : period - 1 - folded;
}

// Converts a tap's place in the window to its place in the filter, or back.
static inline int reorder(Geometry g, int tap) {
    return g.reversed ? g.rows.taps * g.columns.taps - 1 - tap : tap;
}

// Returns the image, row, column and channel of an item that has one element of a region.
static inline int4 element_in(Region region, int channels, int item) {
    const int pixel = item / channels;
    const int row = pixel / region.columns;
    return (int4)(row / region.rows, region.first_row + row % region.rows,
                  region.first_column + pixel % region.columns, item % channels);
}

// Such an item has SPAN vectors of a row, which share the work of finding them. Returns the image and the
// row, and sets the place of each vector.
static inline int2 vectors_in(Region region, int channels, int item, int* places) {
    const int length = region.columns * channels;
    const int spans = (length - 1) / (SPAN * WIDTH) + 1;
    const int row = item / spans;
    FOR_SPAN(k)
    places[k] = region.first_column * channels + min((item % spans * SPAN + k) * WIDTH, length - WIDTH);
    return (int2)(row / region.rows, region.first_row + row % region.rows);
}

// Returns the image, the row and the place in that row of an item that has a vector of a region. A row's last
// vector overlaps the one before, and writes the same values there.
static inline int3 vector_in(Region region, int channels, int item) {
    const int length = region.columns * channels;
    const int vectors = (length - 1) / WIDTH + 1;
    const int row = item / vectors;
    return (int3)(row / region.rows, region.first_row + row % region.rows,
                  region.first_column * channels + min(item % vectors * WIDTH, length - WIDTH));
}
