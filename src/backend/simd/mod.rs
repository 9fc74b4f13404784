//! SIMD registers for routines that are written once and compiled ahead for each width.
//!
//! Every operation works on each lane by itself and rounds as `f32` does, so a routine gives the
//! same bits at every width. A value of a wide type proves that the CPU has its instructions: the
//! first one comes from [`Width::run`](super::kernels::Width::run), and each other one from that.

#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable;
#[cfg(target_arch = "x86_64")]
pub(super) mod x86;

use std::ops::{Add, Mul, Neg, Sub};

use crate::value::cell::Cell;

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable::Quad;
#[cfg(target_arch = "x86_64")]
pub(crate) use x86::Quad;

/// Lanes of `f32`, in groups of four that are called quads. Where a method does not use the value
/// of `self`, that only says which type to make.
pub(crate) trait Simd:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// 4, 8 or 16.
    const LANES: usize;

    /// The same with at most 8 lanes.
    type Narrow: Simd;

    fn narrow(self) -> Self::Narrow;

    fn splat(self, value: f32) -> Self;
    /// The first `LANES` numbers, which must be there.
    fn load(self, numbers: &[f32]) -> Self;
    /// The same for cells, of which those that are no numbers give NaN.
    fn load_cells(self, cells: &[Cell]) -> Self;
    fn store(self, numbers: &mut [f32]);

    /// The first `LANES / 4` quads, side by side.
    fn join(self, quads: [Quad; 4]) -> Self;
    /// One quad in the place of each.
    fn repeat(self, quad: Quad) -> Self;
    /// The quad with an index below `LANES / 4`.
    fn quad(self, index: usize) -> Quad;
    /// Transposes each square that the four values' quads with one index make.
    fn transpose(rows: [Self; 4]) -> [Self; 4];
    /// The first quad of each of the four values, then the second of each, and so on.
    fn interleave(values: [Self; 4]) -> [Self; 4];
    /// Takes a quad for each lane, and gives the first number of all those, the second, and so on.
    #[inline(always)]
    fn unzip(self, quad: impl Fn(usize) -> Quad) -> [Self; 4] {
        // Arrays that a loop fills would go through memory, and stall the wide loads that follow.
        macro_rules! joined {
            ($($lane:literal)*) => {
                self.join([$(quad($lane % Self::LANES)),*])
            };
        }
        Self::transpose([
            joined!(0 4 8 12),
            joined!(1 5 9 13),
            joined!(2 6 10 14),
            joined!(3 7 11 15),
        ])
    }
    /// In each quad, four copies of the lane with an index below 4.
    fn spread(self, index: usize) -> Self;

    /// The lesser of the two, and `high` if either is NaN.
    fn at_most(self, high: Self) -> Self;
    /// The greater of the two, and `low` if either is NaN.
    fn at_least(self, low: Self) -> Self;
    /// `then` where `self` is above 0, and `otherwise` elsewhere.
    fn if_positive(self, then: Self, otherwise: Self) -> Self;
    fn and(self, other: Self) -> Self;
    /// Negated where the lowest bit of `parity` is set.
    fn negate_if_odd(self, parity: Self) -> Self;
}

/// Work that can be done at any width. Implement `run` and all that it calls with
/// `#[inline(always)]`, and without closures, so that it is compiled with that width's instructions.
pub(crate) trait Routine {
    type Output;

    fn run<V: Simd>(self, lanes: V) -> Self::Output;
}

/// Asks for the cache line at an address, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    x86::prefetch(address.cast());
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

impl Quad {
    #[inline(always)]
    pub fn to_array(self) -> [f32; 4] {
        let mut numbers = [0.0; 4];
        self.store(&mut numbers);
        numbers
    }
}

/// A bit for each of 16 cells that is not `usual`, with the first as the lowest.
#[inline(always)]
pub(crate) fn differing_lanes(cells: &[Cell; 16], usual: Cell) -> u32 {
    #[cfg(target_arch = "x86_64")]
    return x86::differing_lanes(cells, usual);
    #[cfg(not(target_arch = "x86_64"))]
    (0..16).fold(0, |bits, lane| {
        bits | u32::from(cells[lane] != usual) << lane
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::kernels::Width;

    /// Every operation on the same sixteen lanes, however many of them a register holds.
    struct Everything;

    impl Routine for Everything {
        type Output = Vec<u32>;

        fn run<V: Simd>(self, lanes: V) -> Vec<u32> {
            let number = |at: usize| (at * at % 23) as f32 * 1.000_001 - 9.0;
            let numbers: Vec<f32> = (0..64).map(number).collect();
            let cells: Vec<Cell> = numbers.iter().map(|&it| Cell::from(it)).collect();
            let mut results = vec![[0.0; 16]; 24];
            for at in (0..16).step_by(V::LANES) {
                let [a, b, c, d] = [0, 16, 32, 48].map(|first| lanes.load(&numbers[first + at..]));
                let quads = [0, 1, 2, 3].map(|index| b.quad(index % (V::LANES / 4)));
                let nan = lanes.splat(f32::NAN);
                let all = [
                    [a + b, a - b, a * b, -a],
                    V::transpose([a, b, c, d]),
                    lanes.unzip(|lane| Quad::new(numbers.as_chunks().0[at + lane])),
                    [0, 1, 2, 3].map(|index| a.spread(index)),
                    [a.at_most(b), nan.at_least(b), a.if_positive(b, c), a.and(b)],
                    [
                        a.negate_if_odd(b),
                        lanes.join(quads),
                        lanes.repeat(Quad::new([1.0, 2.0, 3.0, 4.0])),
                        lanes.load_cells(&cells[at..]),
                    ],
                ];
                for (value, result) in all.as_flattened().iter().zip(&mut results) {
                    value.store(&mut result[at..]);
                }
            }
            let (quads, mut interleaved) = (numbers.as_chunks::<4>().0, Vec::new());
            for first in (0..4).step_by(V::LANES / 4) {
                let values = [0, 4, 8, 12].map(|at| lanes.load(quads[at + first..].as_flattened()));
                for value in V::interleave(values) {
                    let mut numbers = [0.0; 16];
                    value.store(&mut numbers);
                    interleaved.extend_from_slice(&numbers[..V::LANES]);
                }
            }
            results.extend(interleaved.as_chunks::<16>().0);
            results
                .as_flattened()
                .iter()
                .map(|it| it.to_bits())
                .collect()
        }
    }

    #[test]
    fn every_width_gives_the_bits_of_plain_arithmetic() {
        let plain = Everything.run(portable::Quad::new([0.0; 4]));
        for bits in [0, 128, 256, 512] {
            assert_eq!(Width::widest(bits).run(Everything), plain, "{bits}");
        }
    }
}
