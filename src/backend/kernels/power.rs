//! The kernel for `pow`, which is most of the time of any program that has it.
//!
//! Its chain of dependent instructions is longer than a CPU looks ahead, so each half is a pass of
//! its own. Real content mostly has a constant on one side, which spares most of the work.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Body, Chunk, Kernel, LANES};
use crate::math::{Lanes, power};

/// The chunks that each pass takes at a time.
const PIECE: usize = 16;

pub(super) struct Power;

impl Body for Power {
    #[inline(always)]
    unsafe fn run(kernel: &Kernel, entries: *const *mut f32, rows: Range<usize>) {
        // SAFETY: the entries are in the list and the chunks in bounds, as the caller promises. A
        // result may overwrite an operand, but only once that chunk has been read for the last time.
        unsafe {
            let [a, b, to] = [kernel.operands[0], kernel.operands[1], kernel.to]
                .map(|entry| *entries.add(entry as usize));
            let [a_mask, b_mask, _] = kernel.masks;
            for start in rows.clone().step_by(PIECE * LANES) {
                let chunks = PIECE.min((rows.end - start) / LANES);
                let side = |values: *mut f32, mask: usize| Side {
                    first: values.add(start & mask).cast(),
                    mask,
                };
                let (bases, exponents, to) =
                    (side(a, a_mask), side(b, b_mask), to.add(start).cast());
                // One chunk alone would too often be done twice.
                match power::small_whole(exponents.chunk(0)[0])
                    .filter(|_| b_mask == 0 && chunks > 1)
                {
                    Some(exponent) => multiplied_out(bases, exponents, exponent, to, chunks),
                    None => in_halves(bases, exponents, to, chunks),
                }
            }
        }
    }
}

/// One operand: a chunk for each of a piece's, or with a mask of 0, one for all.
#[derive(Clone, Copy)]
struct Side {
    first: *const Chunk,
    mask: usize,
}

impl Side {
    #[inline(always)]
    unsafe fn chunk(self, index: usize) -> Chunk {
        // SAFETY: the caller stays within the piece.
        unsafe { self.first.add(index & self.mask).read() }
    }
}

#[inline(always)]
unsafe fn in_halves(bases: Side, exponents: Side, to: *mut Chunk, chunks: usize) {
    let mut logarithms = [MaybeUninit::<[f64; LANES]>::uninit(); PIECE];
    // SAFETY: there are that many chunks, and the first pass writes each logarithm that the second reads.
    unsafe {
        for (index, slot) in logarithms
            .iter_mut()
            .enumerate()
            .take(1 + ((chunks - 1) & bases.mask))
        {
            let (a, mut logarithms) = (bases.chunk(index), [0.0; LANES]);
            for lane in 0..LANES {
                logarithms[lane] = power::logarithm(a[lane]);
            }
            slot.write(logarithms);
            // Or LLVM may vectorise across chunks instead of within them, with gathers.
            std::hint::black_box(());
        }
        for index in 0..chunks {
            let (a, b, mut powers) = (bases.chunk(index), exponents.chunk(index), [0.0; LANES]);
            let logarithms = logarithms[index & bases.mask].assume_init_ref();
            let mut are_ordinary = true;
            for lane in 0..LANES {
                let magnitude = power::magnitude(b[lane], logarithms[lane]);
                powers[lane] = if magnitude < f32::INFINITY {
                    magnitude
                } else {
                    0.0
                };
                are_ordinary &= power::is_ordinary(a[lane], b[lane]);
            }
            if !are_ordinary {
                for lane in 0..LANES {
                    powers[lane] =
                        power::from_logarithm(a[lane], b[lane], logarithms[lane]).sanitise() + 0.0;
                }
            }
            to.add(index).write(powers);
            std::hint::black_box(());
        }
    }
}

/// Multiplies out every row, then gathers those that it is not sure of and does them in full.
#[inline(always)]
unsafe fn multiplied_out(
    bases: Side,
    exponents: Side,
    exponent: u32,
    to: *mut Chunk,
    chunks: usize,
) {
    let (mut doubts, mut rows, mut count) = ([[0_u8; LANES]; PIECE], [0_u8; PIECE * LANES], 0);
    // The bases, which the results may overwrite. Those in doubt then move to the front.
    let mut kept = [MaybeUninit::<Chunk>::uninit(); PIECE];
    let first: *mut Chunk = kept.as_mut_ptr().cast();
    let (kept, results) = (first.cast::<f32>(), to.cast::<f32>());
    // SAFETY: there are that many chunks, all of which are kept, and only rows within them have doubts.
    unsafe {
        for (index, doubts) in doubts.iter_mut().enumerate().take(chunks) {
            first.add(index).write(bases.chunk(index));
            let [mut least, most] = power::multiplied_out(bases.chunk(index), exponent);
            for lane in 0..LANES {
                // Adding 0 or NaN drops the sign of a zero, and puts an overflow in doubt.
                #[expect(clippy::eq_op, reason = "this is NaN for an overflow")]
                let nothing = most[lane] - most[lane];
                least[lane] += nothing;
                doubts[lane] = u8::from(least[lane] != most[lane]);
            }
            to.add(index).write(least);
            std::hint::black_box(());
        }
        for (word, flags) in doubts.as_flattened().as_chunks::<64>().0.iter().enumerate() {
            let mut set = bits(flags);
            while set != 0 {
                let row = 64 * word + set.trailing_zeros() as usize;
                kept.add(count).write(kept.add(row).read());
                (rows[count], count, set) = (row as u8, count + 1, set & (set - 1));
            }
        }
        if count > 0 {
            let mask = usize::MAX;
            in_halves(
                Side { first, mask },
                exponents,
                first,
                count.div_ceil(LANES),
            );
        }
        for (index, &row) in rows[..count].iter().enumerate() {
            results.add(row.into()).write(kept.add(index).read());
        }
    }
}

/// One bit for each byte, which is 0 or 1. The product moves eight of them into its top byte.
#[inline(always)]
fn bits(flags: &[u8; 64]) -> u64 {
    let eights = flags
        .as_chunks()
        .0
        .iter()
        .map(|&eight| u64::from_le_bytes(eight));
    eights.rev().fold(0, |bits, eight| {
        bits << 8 | eight.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}
