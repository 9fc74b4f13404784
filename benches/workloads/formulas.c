/* The five workloads as an engine's author would write them in C. */

#include <math.h>
#include <stddef.h>

/* With -fno-builtin-cosf: gcc would join a sine and a cosine into one call that does not vectorise. */
float cosf(float) __attribute__((const));

#define DEGREE 0.017453292f

static inline float w1(float age, float unused, float also_unused) {
    return 0.1f - age * 0.1f;
}

static inline float w2(float age, float lifetime, float random) {
    float t = age / lifetime;
    return age < 0.5f ? 0.2f + 0.8f * t : fminf(fmaxf(1 - t, 0), 1) * random;
}

static inline float w3(float distance, float speed, float unused) {
    return cosf(distance * 38.17f * DEGREE) * 80 * speed;
}

static inline float w4(float age, float lifetime, float random) {
    return sinf((age * 360 + random * 360) * DEGREE) * powf(1 - age / lifetime, 2.5f) +
           cosf(age * 90 * DEGREE) * expf(-age);
}

static inline float w5(float random, float unused, float also_unused) {
    float a = 0, b = 1;
#pragma GCC unroll 20
    for (int pass = 0; pass < 20; pass++) {
        float c = a + b * random;
        a = b;
        b = c;
    }
    return b;
}

/* One call on a record, and one loop over columns. A formula with fewer inputs repeats its last. */
#define ENTRIES(name, formula, inputs)                                                  \
    float single_##name(const float *record) {                                          \
        return formula(record[0], record[inputs > 1], record[inputs - 1]);              \
    }                                                                                   \
    void batch_##name(size_t rows, const float *const *columns, float *restrict out) {  \
        const float *a = columns[0], *b = columns[inputs > 1], *c = columns[inputs - 1]; \
        _Pragma("omp simd") for (size_t row = 0; row < rows; row++) {                   \
            out[row] = formula(a[row], b[row], c[row]);                                 \
        }                                                                               \
    }

ENTRIES(W1, w1, 1)
ENTRIES(W2, w2, 3)
ENTRIES(W3, w3, 2)
ENTRIES(W4, w4, 3)
ENTRIES(W5, w5, 1)
