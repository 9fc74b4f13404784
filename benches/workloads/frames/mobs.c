/* A keyframed mob by hand, with eight bones in the lanes. All keys lie on one merged timeline, so a mob
 * finds its span once and then reads a row of the table. */
#include <immintrin.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BONES = 128, MOST_KEYS = 64, LANES = 8 };
typedef __m256 Lanes;
#define SPLAT _mm256_set1_ps

/* As in mobs.rs. A track's keys are a time and three values each. */
typedef struct { const float (*keys)[4]; size_t count; } Track;
typedef struct { int parent; float pivot[3]; Track turns, moves; } Bone;

/* Three turns and three moves of eight bones. */
typedef struct { Lanes start[6], slope[6]; } Span;

typedef struct {
    Lanes pivots[MOST_BONES / LANES][3];
    int bones, groups, mobs, stop_count, parents[MOST_BONES], *cursors;
    float stops[MOST_KEYS], *times, *matrices;
    Span *spans;
} Herd;

static void *zeroed(size_t bytes) {
    bytes = (bytes + 63) / 64 * 64;
    return memset(aligned_alloc(64, bytes), 0, bytes);
}

static float sample(Track track, int axis, float time) {
    if (track.count == 0) return 0;
    size_t at = 0;
    while (at + 2 < track.count && track.keys[at + 1][0] <= time) at++;
    const float *from = track.keys[at], *to = track.keys[at + 1];
    return from[1 + axis] + (to[1 + axis] - from[1 + axis]) * (time - from[0]) / (to[0] - from[0]);
}

static void add_stops(Herd *herd, Track track) {
    for (size_t key = 0; key < track.count; key++) {
        float time = track.keys[key][0];
        int at = 0;
        while (at < herd->stop_count && herd->stops[at] < time) at++;
        if (at < herd->stop_count && herd->stops[at] == time) continue;
        memmove(&herd->stops[at + 1], &herd->stops[at], sizeof(float) * (herd->stop_count++ - at));
        herd->stops[at] = time;
    }
}

/* Each bone must come after its parent. The herd is never freed. */
Herd *herd_new(const Bone *bones, int count, const float *times, int mobs) {
    Herd *herd = zeroed(sizeof *herd);
    herd->bones = count, herd->groups = (count + LANES - 1) / LANES, herd->mobs = mobs;
    for (int bone = 0; bone < count; bone++) {
        herd->parents[bone] = bones[bone].parent;
        for (int axis = 0; axis < 3; axis++) herd->pivots[bone / LANES][axis][bone % LANES] = bones[bone].pivot[axis];
        add_stops(herd, bones[bone].turns), add_stops(herd, bones[bone].moves);
    }
    herd->spans = zeroed(sizeof(Span) * herd->groups * herd->stop_count);
    for (int at = 0; at + 1 < herd->stop_count; at++) {
        float start = herd->stops[at], end = herd->stops[at + 1];
        for (int bone = 0; bone < count; bone++) {
            Span *span = &herd->spans[at * herd->groups + bone / LANES];
            for (int channel = 0; channel < 6; channel++) {
                Track track = channel < 3 ? bones[bone].turns : bones[bone].moves;
                float from = sample(track, channel % 3, start), to = sample(track, channel % 3, end);
                span->start[channel][bone % LANES] = from;
                span->slope[channel][bone % LANES] = (to - from) / (end - start);
            }
        }
    }
    herd->times = memcpy(zeroed(sizeof(float) * mobs), times, sizeof(float) * mobs);
    herd->cursors = zeroed(sizeof(int) * mobs);
    herd->matrices = zeroed(sizeof(float[12]) * mobs * count);
    return herd;
}

/* Both from one reduction by half turns. */
static inline void sine_and_cosine(Lanes degrees, Lanes *sine, Lanes *cosine) {
    Lanes rounder = SPLAT(12582912.f), rounded = _mm256_fmadd_ps(degrees, SPLAT(1 / 180.f), rounder);
    Lanes x = _mm256_fnmadd_ps(rounded - rounder, SPLAT(180), degrees) * 0.017453292f, s = x * x;
    Lanes sign = (Lanes)_mm256_slli_epi32((__m256i)rounded, 31);
    Lanes odd = ((2.5977e-6f * s - 0.0001980548f) * s + 0.008333004f) * s - 0.16666657f;
    Lanes even = (((-2.6051615e-7f * s + 2.4760495e-5f) * s - 0.0013888378f) * s + 0.041666638f) * s - 0.5f;
    *sine = _mm256_xor_ps(x * s * odd + x, sign), *cosine = _mm256_xor_ps(even * s + 1.f, sign);
}

/* The local transforms of eight bones. Register `3 * i + row` has that row of bones i and i + 4. */
static inline void make_locals(const Span *span, const Lanes *waves, const Lanes *pivot, Lanes past, Lanes *locals) {
    Lanes sx = waves[0], sy = waves[1], sz = waves[2], cx = waves[3], cy = waves[4], cz = waves[5];
    Lanes turn[3][3] = {
        {cz * cy, sz * cx - cz * (sy * sx), cz * (sy * cx) + sz * sx},
        {-(sz * cy), cz * cx + sz * (sy * sx), cz * sx - sz * (sy * cx)},
        {-sy, -(cy * sx), cy * cx},
    };
    for (int row = 0; row < 3; row++) {
        Lanes *r = turn[row], moved = span->slope[3 + row] * past + span->start[3 + row] + pivot[row];
        Lanes shift = moved - r[0] * pivot[0] - r[1] * pivot[1] - r[2] * pivot[2];
        Lanes a = _mm256_unpacklo_ps(r[0], r[1]), b = _mm256_unpacklo_ps(r[2], shift);
        Lanes c = _mm256_unpackhi_ps(r[0], r[1]), d = _mm256_unpackhi_ps(r[2], shift);
        locals[row] = _mm256_shuffle_ps(a, b, 0x44), locals[3 + row] = _mm256_shuffle_ps(a, b, 0xEE);
        locals[6 + row] = _mm256_shuffle_ps(c, d, 0x44), locals[9 + row] = _mm256_shuffle_ps(c, d, 0xEE);
    }
}

static inline void concatenate(const Herd *herd, Lanes locals[][12], float *matrices) {
    static const float identity[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
    for (int bone = 0; bone < herd->bones; bone++) {
        const float *own = (float *)&locals[bone / LANES][bone % 4 * 3] + (bone & 4);
        const float *above = herd->parents[bone] < 0 ? identity : matrices + 12 * herd->parents[bone];
        __m128 x = _mm_load_ps(own), y = _mm_load_ps(own + 8), z = _mm_load_ps(own + 16);
        for (int row = 0; row < 3; row++) {
            __m128 parent = _mm_loadu_ps(above + 4 * row), sum = _mm_blend_ps(_mm_setzero_ps(), parent, 8);
            sum += _mm_permute_ps(parent, 0x00) * x;
            sum += _mm_permute_ps(parent, 0x55) * y;
            _mm_store_ps(matrices + 12 * bone + 4 * row, _mm_permute_ps(parent, 0xAA) * z + sum);
        }
    }
}

/* Gives the matrices, mob by mob. */
const float *herd_step(Herd *herd, float seconds) {
    float length = herd->stops[herd->stop_count - 1];
    for (int mob = 0; mob < herd->mobs; mob++) {
        float time = herd->times[mob] + seconds;
        int at = herd->cursors[mob];
        if (time > length) time -= length, at = 0;
        while (herd->stops[at + 1] < time) at++;
        herd->times[mob] = time, herd->cursors[mob] = at;

        Lanes past = SPLAT(time - herd->stops[at]), waves[MOST_BONES / LANES][6], locals[MOST_BONES / LANES][12];
        const Span *spans = &herd->spans[at * herd->groups];
        for (int group = 0; group < herd->groups; group++) {
            for (int axis = 0; axis < 3; axis++) {
                Lanes degrees = spans[group].slope[axis] * past + spans[group].start[axis];
                sine_and_cosine(degrees, &waves[group][axis], &waves[group][3 + axis]);
            }
        }
        for (int group = 0; group < herd->groups; group++) {
            make_locals(&spans[group], waves[group], herd->pivots[group], past, locals[group]);
        }
        concatenate(herd, locals, herd->matrices + 12 * (size_t)mob * herd->bones);
    }
    return herd->matrices;
}
