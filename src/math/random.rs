//! Random numbers as a hash, so that a row draws the same ones wherever and whenever it runs.
//!
//! The lanes here hold integers.

use super::lanes::Lanes;

/// 2^32 divided by the golden ratio: odd, and its multiples spread evenly.
const GOLDEN: u32 = 0x9E37_79B9;

#[inline(always)]
fn times<L: Lanes>(x: L, factor: u32) -> L {
    x.wrapping_mul(x.splat(f32::from_bits(factor)))
}

/// MurmurHash3's finaliser: a bijection in which each input bit flips half of the output.
#[inline(always)]
fn avalanche<L: Lanes>(x: L) -> L {
    let x = times(x.xor(x.shift_right(16)), 0x85EB_CA6B);
    let x = times(x.xor(x.shift_right(13)), 0xC2B2_AE35);
    x.xor(x.shift_right(16))
}

#[inline(always)]
pub(super) fn increment<L: Lanes>(count: L) -> L {
    count.wrapping_add(count.splat(f32::from_bits(1)))
}

/// Folds `word` into `key`. Under one key, different words give different results.
#[inline(always)]
pub(super) fn mix<L: Lanes>(key: L, word: L) -> L {
    avalanche(key.xor(times(increment(word), GOLDEN)))
}

/// The draw numbered `count` under `key`: a multiple of 2^-24 in [0, 1).
#[inline(always)]
pub(super) fn unit<L: Lanes>(key: L, count: L) -> L {
    mix(key, count).shift_right(8).integer_to_float() * key.splat(1.0 / 16_777_216.0)
}
