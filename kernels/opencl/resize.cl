typedef struct {
    int input;
    int output;
    float scale;
    float shift;
} Axis;

typedef struct {
    int low;
    int high;
    float weight;
} Neighbours;

static inline Neighbours neighbours(Axis axis, int output) {
    const float at = ((float)output + axis.shift) * axis.scale - axis.shift;
    const Neighbours result = {clamp(convert_int_sat(floor(at)), 0, axis.input - 1),
                               clamp(convert_int_sat(ceil(at)), 0, axis.input - 1), at - floor(at)};
    return result;
}

static inline float along(global const float* row, Neighbours across, int channels) {
    const float left = row[across.low * channels];
    return left + (row[across.high * channels] - left) * across.weight;
}

kernel void resize(int count, PACKED(rows), PACKED(columns), int channels, global const float* x,
                   global float* y) {
    UNPACK(Axis, rows);
    UNPACK(Axis, columns);
    ITEM(i, count);
    const int pixel = i / channels;
    const int row = pixel / columns.output;
    const Neighbours down = neighbours(rows, row % rows.output);
    const Neighbours across = neighbours(columns, pixel % columns.output);
    const int row_length = columns.input * channels;
    global const float* image = x + row / rows.output * rows.input * row_length + i % channels;
    const float top = along(image + down.low * row_length, across, channels);
    y[i] = top + (along(image + down.high * row_length, across, channels) - top) * down.weight;
}
