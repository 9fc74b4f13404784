/* The galaxy example and embers.json by hand, with the library's 17 floats for each instance. As there, a
 * step and a drawing are separate passes, and slow math on random numbers is done at birth. */
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* With -fno-builtin-cosf: gcc would join a sine and a cosine into one call that does not vectorise. */
float cosf(float) __attribute__((const));

#define DEGREE 0.017453292f
enum { FIELDS = 17, TILE = 128 };

/* The columns of both effects, and then each one's own. */
enum { AGE, LIFETIME, X, Y, Z, RANDOM, SHARED };
enum { ARM = SHARED, SIZE, LIFT, JET, STAR_COLUMNS };
enum { SPEED_X = SHARED, SPEED_Y, SPEED_Z, EMBER_COLUMNS };

typedef struct {
    int count, is_galaxy;
    uint32_t draws;
    float rate, owed, age, *columns[STAR_COLUMNS], *instances;
} Effect;
typedef float Tile[FIELDS][TILE];

/* It is never freed. */
Effect *effect_new(int is_galaxy, float rate) {
    Effect *effect = calloc(1, sizeof *effect);
    /* The odd cache lines keep the columns out of each other's sets. */
    size_t bytes = sizeof(float) * (((size_t)(rate * 3.2f) / 1024 + 1) * 1024 + 80);
    effect->is_galaxy = is_galaxy, effect->rate = rate;
    for (int at = 0; at < STAR_COLUMNS; at++) effect->columns[at] = memset(aligned_alloc(64, bytes), 0, bytes);
    effect->instances = aligned_alloc(64, FIELDS * bytes);
    return effect;
}

static inline float chance(uint32_t key) {
    key *= 0x9E3779B9, key = (key ^ key >> 16) * 0x85EBCA6B, key = (key ^ key >> 13) * 0xC2B2AE35;
    return (int)((key ^ key >> 16) >> 8) * 0x1p-24f;
}
static inline float unit(float x) { return fminf(fmaxf(x, 0), 1); }
static inline float fraction(float x) { return x - (int)x; }

/* Moves the last particles into the places of the dead. */
static void bury(Effect *effect, int columns) {
    float **c = effect->columns;
    for (int first = (effect->count - 1) & ~7; first >= 0; first -= 8) {
        __m256 age = _mm256_load_ps(c[AGE] + first), lifetime = _mm256_load_ps(c[LIFETIME] + first);
        for (unsigned dead = _mm256_movemask_ps(_mm256_cmp_ps(age, lifetime, _CMP_GT_OQ)); dead;) {
            int lane = 31 - __builtin_clz(dead);
            dead ^= 1u << lane;
            if (first + lane >= effect->count) continue;
            effect->count--;
            for (int at = 0; at < columns; at++) c[at][first + lane] = c[at][effect->count];
        }
    }
}

/* Declares `c`: the columns from a row on. */
#define COLUMNS(effect, first) \
    float *restrict c[STAR_COLUMNS]; \
    for (int at = 0; at < STAR_COLUMNS; at++) c[at] = (effect)->columns[at] + (first)

/* The rows from `old` on are born in this step. */
static void step_stars(Effect *effect, int old, float seconds) {
    COLUMNS(effect, 0);
    int count = effect->count;
    uint32_t draws = effect->draws;
    float spin = effect->age * 60;
#pragma omp simd
    for (int i = old; i < count; i++) {
        uint32_t key = draws + 8 * (i - old);
        float arm = chance(key), stray = chance(key + 1) * 2 - 1, random = chance(key + 2), size = fraction(arm * 97);
        float jet = chance(key + 3) < 0.12f ? 1 : 0, pole = stray < 0 ? -0.62f : 0.62f;
        float lift = (fraction(random * 53) - 0.5f) * 0.4f;
        size *= size, size *= size;
        c[AGE][i] = 0, c[LIFETIME][i] = 2.2f + 0.8f * chance(key + 4), c[RANDOM][i] = random, c[JET][i] = jet;
        c[ARM][i] = (int)(arm * 3) * 120 + stray * stray * stray * 45;
        c[SIZE][i] = 0.03f + 0.09f * size * size, c[LIFT][i] = lift + jet * (pole - lift);
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float age = c[AGE][i] += seconds, t = unit(age / c[LIFETIME][i]), random = c[RANDOM][i], jet = c[JET][i];
        float radius = ((-1.75f * t + 3.75f) * t + 1.95f) * t + 0.05f, fall = expf(radius * -0.5f);
        float angle = (c[ARM][i] + spin - 165 * sqrtf(radius)) * DEGREE;
        float reach = radius * (jet != 0 ? 0.07f * random : 0.92f + 0.16f * random);
        /* With a conditional here, gcc would move expf into a branch and leave the loop scalar. */
        c[Y][i] = c[LIFT][i] * (fall + jet * (radius - fall));
        c[X][i] = cosf(angle) * reach, c[Z][i] = sinf(angle) * reach;
    }
    bury(effect, STAR_COLUMNS);
}

static void step_embers(Effect *effect, int old, float seconds) {
    COLUMNS(effect, 0);
    int count = effect->count;
    uint32_t draws = effect->draws;
#pragma omp simd
    for (int i = old; i < count; i++) {
        uint32_t key = draws + 8 * (i - old);
        float x = chance(key) * 0.6f - 0.3f, z = chance(key + 1) * 0.6f - 0.3f, speed = 2 / sqrtf(x * x + z * z + 1);
        c[AGE][i] = c[X][i] = c[Y][i] = c[Z][i] = 0;
        c[LIFETIME][i] = 0.6f + chance(key + 2), c[RANDOM][i] = chance(key + 3);
        c[SPEED_X][i] = x * speed, c[SPEED_Y][i] = speed, c[SPEED_Z][i] = z * speed;
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        c[AGE][i] += seconds, c[SPEED_Y][i] -= 0.8f * seconds;
        c[X][i] += c[SPEED_X][i] * seconds, c[Y][i] += c[SPEED_Y][i] * seconds, c[Z][i] += c[SPEED_Z][i] * seconds;
    }
    bury(effect, EMBER_COLUMNS);
}

/* A quad's position, right and up, as it faces an eye at (3, 4, 12). */
static inline void face_the_eye(Tile f, int i, float x, float y, float z, float width, float height) {
    float to_x = 3 - x, to_y = 4 - y, to_z = 12 - z, level = to_x * to_x + to_z * to_z;
    float across = 1 / sqrtf(level), tall = height / sqrtf(level + to_y * to_y);
    float right_x = level > 1e-12f ? to_z * across : 1, right_z = level > 1e-12f ? -to_x * across : 0;
    f[0][i] = x, f[1][i] = y, f[2][i] = z;
    f[3][i] = right_x * width, f[4][i] = 0, f[5][i] = right_z * width;
    f[6][i] = to_y * right_z * tall, f[7][i] = (to_z * right_x - to_x * right_z) * tall, f[8][i] = -to_y * right_x * tall;
}

static inline void render_stars(Effect *effect, int first, int count, Tile f) {
    COLUMNS(effect, first);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float age = c[AGE][i], life = unit(age / c[LIFETIME][i]), jet = c[JET][i];
        float size = c[SIZE][i] * (0.8f + 0.2f * sinf((age * 700 + c[RANDOM][i] * 3600) * DEGREE));
        face_the_eye(f, i, c[X][i], c[Y][i], c[Z][i], size, size + size * jet);
        float span = fminf((int)(life * 4), 3), u = life * 4 - span;
#define PICK(a, b, c, d) (span < 2 ? span < 1 ? a : b : span < 3 ? c : d)
        float glow = PICK(-.25f, .25f, .2f, .7f) * u + PICK(.25f, -.5f, -.3f, -1.f);
        glow = (glow * u + PICK(.5f, .25f, -.1f, -.5f)) * u + PICK(.5f, 1.f, 1.f, .8f);
        /* How far it is through each stretch of the gradient. */
        float t = jet != 0 ? 0.8f + life * 0.2f : life;
        float s0 = unit(t / .3f), s1 = unit((t - .3f) * 4), s2 = unit((t - .55f) * 4), s3 = unit((t - .8f) * 5);
        f[9][i] = f[10][i] = 0, f[11][i] = f[12][i] = 1;
        f[13][i] = unit(1 - .1f * s1 - .7f * s2 - .1f * s3);
        f[14][i] = unit(.7f - .35f * s0 - .23f * s1 + .18f * s2 + .5f * s3);
        f[15][i] = unit(.3f - .22f * s0 + .47f * s1 + .45f * s2);
        f[16][i] = unit(glow * (.5f + .3f * s0 + .2f * s1));
    }
}

static inline void render_embers(Effect *effect, int first, int count, Tile f) {
    COLUMNS(effect, first);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        face_the_eye(f, i, c[X][i], c[Y][i], c[Z][i], 0.08f, 0.08f);
        float left = fminf((int)(c[AGE][i] * 4 / c[LIFETIME][i]), 3) / 4;
        f[9][i] = left, f[10][i] = 0, f[11][i] = left + 0.25f, f[12][i] = 1;
        f[13][i] = 1, f[14][i] = c[RANDOM][i] * 0.6f, f[15][i] = 0.1f, f[16][i] = 1;
    }
}

static inline void transpose(Tile f, int count, float *out) {
    for (int i = 0; i < count; i += 4, out += 4 * FIELDS) {
        for (int line = 0; line < 5; line++) __builtin_prefetch(out + 1024 + 16 * line);
        for (int at = 0; at < 16; at += 8) {
            __m256 v[4];
            for (int k = 0; k < 4; k++) v[k] = _mm256_loadu2_m128(&f[at + k + 4][i], &f[at + k][i]);
            __m256 a = _mm256_unpacklo_ps(v[0], v[1]), b = _mm256_unpacklo_ps(v[2], v[3]);
            __m256 c = _mm256_unpackhi_ps(v[0], v[1]), d = _mm256_unpackhi_ps(v[2], v[3]);
            _mm256_storeu_ps(out + at, _mm256_shuffle_ps(a, b, 0x44));
            _mm256_storeu_ps(out + at + FIELDS, _mm256_shuffle_ps(a, b, 0xEE));
            _mm256_storeu_ps(out + at + 2 * FIELDS, _mm256_shuffle_ps(c, d, 0x44));
            _mm256_storeu_ps(out + at + 3 * FIELDS, _mm256_shuffle_ps(c, d, 0xEE));
        }
        for (int k = 0; k < 4; k++) out[k * FIELDS + 16] = f[16][i + k];
    }
}

/* Steps and draws. Gives the instances, and their count through `count`. */
const float *effect_frame(Effect *effect, float seconds, size_t *count) {
    int old = effect->count, born = effect->owed += effect->rate * seconds;
    effect->owed -= born, effect->age += seconds, effect->count += born;
    (effect->is_galaxy ? step_stars : step_embers)(effect, old, seconds);
    effect->draws += 8 * born;

    _Alignas(64) Tile tile;
    for (int first = 0; first < effect->count; first += TILE) {
        int rows = effect->count - first < TILE ? (effect->count - first + 7) & ~7 : TILE;
        if (effect->is_galaxy) render_stars(effect, first, rows, tile);
        else render_embers(effect, first, rows, tile);
        transpose(tile, rows, effect->instances + (size_t)first * FIELDS);
    }
    *count = effect->count;
    return effect->instances;
}
