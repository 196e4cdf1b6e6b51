#ifdef FLOATS
typedef float Sum;
#else
typedef int Sum;
#endif

kernel void resample(int count, int input, int output, int inner, int taps, int fraction_bits,
                     global const T* x, global const int* sources, global const Sum* weights,
                     global T* result) {
    ITEM(i, count);
    const int line = i / inner;
    const int first_tap = line % output * taps;
    global const T* image = x + line / output * input * inner + i % inner;
#ifdef FLOATS
    Sum sum = 0;
#else
    Sum sum = 1 << (fraction_bits - 1);
#endif
    for (int tap = first_tap; tap < first_tap + taps && sources[tap] >= 0; ++tap)
        sum += image[sources[tap] * inner] * weights[tap];
#ifdef FLOATS
    result[i] = sum;
#else
    result[i] = clamp(sum >> fraction_bits, 0, 255);
#endif
}
