// The orders are those of Binary and Unary.
enum {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MINIMUM,
    MAXIMUM,
    QUOTIENT,
    REMAINDER,
    POWER,
    GREATER,
    GREATER_EQUAL,
    EQUAL
};
enum { SQRT, LOG, EXP, SIGMOID, TANH, SIN, COS, FLOOR, CEIL, ROUND };

#ifdef FLOATS
#define IS_NAN(value) ((value) != (value))
#else
#define IS_NAN(value) 0
#endif

static inline T combine(int function, T a, T b) {
    switch (function) {
        case ADD: return (T)((WRAPPING)a + (WRAPPING)b);
        case SUBTRACT: return (T)((WRAPPING)a - (WRAPPING)b);
        case MULTIPLY: return (T)((WRAPPING)a * (WRAPPING)b);
#ifdef FLOATS
        case DIVIDE: return a / b;
        case QUOTIENT: return trunc(a / b);
        case REMAINDER: return fmod(a, b);
#ifdef cl_khr_fp64
        // A float pow may be 16 units in the last place out, which is much of a denormal result.
        case POWER: return (T)pow((double)a, (double)b);
#else
        case POWER: return pow(a, b);
#endif
#else
        // Dividing the lowest integer by -1 would trap.
        case QUOTIENT: return b == 0 ? 0 : b < 0 && b == (T)-1 ? (T)(0 - (WRAPPING)a) : a / b;
        case REMAINDER: return b == 0 || (b < 0 && b == (T)-1) ? 0 : a % b;
#endif
        case MINIMUM: return b < a || IS_NAN(b) ? b : a;
        default: return b > a || IS_NAN(b) ? b : a;
    }
}

kernel void arithmetic(int function, PACKED_WALK(walk), global const T* x, global const T* y,
                       global T* result) {
    UNPACK_WALK(walk);
    ITEM(i, walk.count);
    const int3 at = walk_offsets(&walk, i);
    result[i] = combine(function, x[at.x], y[at.y]);
}

kernel void compare(int function, PACKED_WALK(walk), global const T* x, global const T* y,
                    global uchar* result) {
    UNPACK_WALK(walk);
    ITEM(i, walk.count);
    const int3 at = walk_offsets(&walk, i);
    const T a = x[at.x];
    const T b = y[at.y];
    result[i] = function == GREATER ? a > b : function == GREATER_EQUAL ? a >= b : a == b;
}

#ifdef FLOATS
// Each operand is dense, or one value if its bit in `scalars` is set. It serves the functions up to MAXIMUM.
kernel void arithmetic_vectors(int function, int count, int scalars, global const T* x, global const T* y,
                               global VECTOR(T) * result) {
    ITEM(i, count);
    const VECTOR(T) a = OPERAND(T, x, 1), b = OPERAND(T, y, 2);
    switch (function) {
        case ADD: result[i] = a + b; break;
        case SUBTRACT: result[i] = a - b; break;
        case MULTIPLY: result[i] = a * b; break;
        case DIVIDE: result[i] = a / b; break;
        case MINIMUM: result[i] = ((b < a) | (b != b)) ? b : a; break;
        default: result[i] = ((b > a) | (b != b)) ? b : a;
    }
}

kernel void evaluate(int function, int count, global const T* x, global T* result) {
    ITEM(i, count);
    const T a = x[i];
    switch (function) {
        case SQRT: result[i] = sqrt(a); break;
        case LOG: result[i] = log(a); break;
        case EXP: result[i] = exp(a); break;
        case TANH: result[i] = tanh(a); break;
        case SIN: result[i] = sin(a); break;
        case COS: result[i] = cos(a); break;
        case FLOOR: result[i] = floor(a); break;
        case CEIL: result[i] = ceil(a); break;
        case ROUND: result[i] = rint(a); break;
        default: result[i] = 1 / (1 + exp(-a));
    }
}
#endif
