//! The registers of SSE2, AVX2 and AVX-512.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{Add, Mul, Neg, Sub};

use super::{Routine, Simd};
use crate::value::cell::Cell;

/// Every x86-64 CPU has these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quad(__m128);

#[derive(Clone, Copy)]
pub(crate) struct Avx2(__m256);

#[derive(Clone, Copy)]
struct Avx512(__m512);

impl Quad {
    #[inline(always)]
    pub fn new(numbers: [f32; 4]) -> Self {
        // SAFETY: there are four numbers, and the CPU has SSE2.
        Self(unsafe { _mm_loadu_ps(numbers.as_ptr()) })
    }
}

#[inline(always)]
pub(super) fn differing_lanes(cells: &[Cell; 16], usual: Cell) -> u32 {
    // SAFETY: each of the four quads is among the cells, and the CPU has SSE2.
    unsafe {
        let (quads, usual) = (
            cells.as_ptr().cast::<__m128i>(),
            _mm_set1_epi32(usual.bits().cast_signed()),
        );
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|quad| _mm_cmpeq_epi32(_mm_loadu_si128(quads.add(quad)), usual));
        let bytes = _mm_packs_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d));
        _mm_movemask_epi8(bytes).cast_unsigned() ^ 0xFFFF
    }
}

#[target_feature(enable = "avx2")]
pub(in crate::backend) fn with_avx2<R: Routine>(routine: R) -> R::Output {
    routine.run(Avx2(_mm256_setzero_ps()))
}

#[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw")]
pub(in crate::backend) fn with_avx512<R: Routine>(routine: R) -> R::Output {
    routine.run(Avx512(_mm512_setzero_ps()))
}

#[inline(always)]
pub(super) fn prefetch(address: *const i8) {
    // SAFETY: the CPU has SSE, and a prefetch reads nothing.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address) }
}

/// Methods as one-liners that call intrinsics, and always inline.
macro_rules! intrinsic {
    ($(fn $name:ident($($parameter:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        fn $name($($parameter)*) -> $result {
            // SAFETY: a value of the type proves that the CPU has its instructions, and each slice is
            // cut to the length that is read or written.
            unsafe { $body }
        }
    )*};
}

/// Implements the methods that differ between widths only in the names of their intrinsics.
macro_rules! simd {
    (
        $type:ident, $lanes:literal, $narrow:ident;
        $add:ident $sub:ident $mul:ident $min:ident $max:ident $and:ident $xor:ident
        $splat:ident $load:ident $store:ident $low:ident $high:ident $shuffle:ident
        $to_bits:ident $from_bits:ident $shift:ident;
        $($others:tt)*
    ) => {
        impl Add for $type {
            type Output = Self;
            intrinsic!(fn add(self, other: Self) -> Self = Self($add(self.0, other.0)););
        }

        impl Sub for $type {
            type Output = Self;
            intrinsic!(fn sub(self, other: Self) -> Self = Self($sub(self.0, other.0)););
        }

        impl Mul for $type {
            type Output = Self;
            intrinsic!(fn mul(self, other: Self) -> Self = Self($mul(self.0, other.0)););
        }

        impl Neg for $type {
            type Output = Self;
            intrinsic!(fn neg(self) -> Self = Self($xor(self.0, $splat(-0.0))););
        }

        impl Simd for $type {
            const LANES: usize = $lanes;
            type Narrow = $narrow;

            intrinsic! {
                fn splat(self, value: f32) -> Self = Self($splat(value));
                fn load(self, numbers: &[f32]) -> Self = Self($load(numbers[..$lanes].as_ptr()));
                fn load_cells(self, cells: &[Cell]) -> Self = Self($load(cells[..$lanes].as_ptr().cast()));
                fn store(self, numbers: &mut [f32]) -> () = $store(numbers[..$lanes].as_mut_ptr(), self.0);
                fn transpose(rows: [Self; 4]) -> [Self; 4] = {
                    let [Self(a), Self(b), Self(c), Self(d)] = rows;
                    let (low_ab, low_cd) = ($low(a, b), $low(c, d));
                    let (high_ab, high_cd) = ($high(a, b), $high(c, d));
                    [
                        Self($shuffle::<0x44>(low_ab, low_cd)),
                        Self($shuffle::<0xEE>(low_ab, low_cd)),
                        Self($shuffle::<0x44>(high_ab, high_cd)),
                        Self($shuffle::<0xEE>(high_ab, high_cd)),
                    ]
                };
                fn spread(self, index: usize) -> Self = Self(match index {
                    0 => $shuffle::<0x00>(self.0, self.0),
                    1 => $shuffle::<0x55>(self.0, self.0),
                    2 => $shuffle::<0xAA>(self.0, self.0),
                    _ => $shuffle::<0xFF>(self.0, self.0),
                });
                fn at_most(self, high: Self) -> Self = Self($min(self.0, high.0));
                fn at_least(self, low: Self) -> Self = Self($max(self.0, low.0));
                fn and(self, other: Self) -> Self = Self($and(self.0, other.0));
                fn negate_if_odd(self, parity: Self) -> Self =
                    Self($xor(self.0, $from_bits($shift::<31>($to_bits(parity.0)))));
                $($others)*
            }
        }
    };
}

simd! {
    Quad, 4, Quad;
    _mm_add_ps _mm_sub_ps _mm_mul_ps _mm_min_ps _mm_max_ps _mm_and_ps _mm_xor_ps
    _mm_set1_ps _mm_loadu_ps _mm_storeu_ps _mm_unpacklo_ps _mm_unpackhi_ps _mm_shuffle_ps
    _mm_castps_si128 _mm_castsi128_ps _mm_slli_epi32;

    fn narrow(self) -> Quad = self;
    fn interleave(values: [Self; 4]) -> [Self; 4] = values;
    fn join(self, quads: [Quad; 4]) -> Self = quads[0];
    fn repeat(self, quad: Quad) -> Self = quad;
    fn quad(self, _index: usize) -> Quad = self;
    fn if_positive(self, then: Self, otherwise: Self) -> Self = {
        let mask = _mm_cmpgt_ps(self.0, _mm_setzero_ps());
        Self(_mm_or_ps(_mm_and_ps(mask, then.0), _mm_andnot_ps(mask, otherwise.0)))
    };
}

simd! {
    Avx2, 8, Avx2;
    _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_min_ps _mm256_max_ps _mm256_and_ps _mm256_xor_ps
    _mm256_set1_ps _mm256_loadu_ps _mm256_storeu_ps _mm256_unpacklo_ps _mm256_unpackhi_ps _mm256_shuffle_ps
    _mm256_castps_si256 _mm256_castsi256_ps _mm256_slli_epi32;

    fn narrow(self) -> Avx2 = self;
    fn interleave(values: [Self; 4]) -> [Self; 4] = {
        let [Self(a), Self(b), Self(c), Self(d)] = values;
        [
            Self(_mm256_permute2f128_ps::<0x20>(a, b)),
            Self(_mm256_permute2f128_ps::<0x20>(c, d)),
            Self(_mm256_permute2f128_ps::<0x31>(a, b)),
            Self(_mm256_permute2f128_ps::<0x31>(c, d)),
        ]
    };
    fn join(self, quads: [Quad; 4]) -> Self = Self(_mm256_set_m128(quads[1].0, quads[0].0));
    fn repeat(self, quad: Quad) -> Self = Self(_mm256_set_m128(quad.0, quad.0));
    fn quad(self, index: usize) -> Quad = Quad(match index {
        0 => _mm256_castps256_ps128(self.0),
        _ => _mm256_extractf128_ps::<1>(self.0),
    });
    fn if_positive(self, then: Self, otherwise: Self) -> Self = {
        let mask = _mm256_cmp_ps::<_CMP_GT_OQ>(self.0, _mm256_setzero_ps());
        Self(_mm256_blendv_ps(otherwise.0, then.0, mask))
    };
}

simd! {
    Avx512, 16, Avx2;
    _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_min_ps _mm512_max_ps _mm512_and_ps _mm512_xor_ps
    _mm512_set1_ps _mm512_loadu_ps _mm512_storeu_ps _mm512_unpacklo_ps _mm512_unpackhi_ps _mm512_shuffle_ps
    _mm512_castps_si512 _mm512_castsi512_ps _mm512_slli_epi32;

    fn narrow(self) -> Avx2 = Avx2(_mm512_castps512_ps256(self.0));
    fn interleave(values: [Self; 4]) -> [Self; 4] = {
        let [Self(a), Self(b), Self(c), Self(d)] = values;
        let (low_ab, low_cd) = (_mm512_shuffle_f32x4::<0x44>(a, b), _mm512_shuffle_f32x4::<0x44>(c, d));
        let (high_ab, high_cd) = (_mm512_shuffle_f32x4::<0xEE>(a, b), _mm512_shuffle_f32x4::<0xEE>(c, d));
        [
            Self(_mm512_shuffle_f32x4::<0x88>(low_ab, low_cd)),
            Self(_mm512_shuffle_f32x4::<0xDD>(low_ab, low_cd)),
            Self(_mm512_shuffle_f32x4::<0x88>(high_ab, high_cd)),
            Self(_mm512_shuffle_f32x4::<0xDD>(high_ab, high_cd)),
        ]
    };
    fn join(self, quads: [Quad; 4]) -> Self = {
        let low = _mm512_insertf32x4::<1>(_mm512_castps128_ps512(quads[0].0), quads[1].0);
        Self(_mm512_insertf32x4::<3>(_mm512_insertf32x4::<2>(low, quads[2].0), quads[3].0))
    };
    fn repeat(self, quad: Quad) -> Self = Self(_mm512_broadcast_f32x4(quad.0));
    fn quad(self, index: usize) -> Quad = Quad(match index {
        0 => _mm512_castps512_ps128(self.0),
        1 => _mm512_extractf32x4_ps::<1>(self.0),
        2 => _mm512_extractf32x4_ps::<2>(self.0),
        _ => _mm512_extractf32x4_ps::<3>(self.0),
    });
    fn if_positive(self, then: Self, otherwise: Self) -> Self = {
        let mask = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(self.0, _mm512_setzero_ps());
        Self(_mm512_mask_blend_ps(mask, otherwise.0, then.0))
    };
}
