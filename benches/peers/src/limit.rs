//! The limit: each whole formula as one loop that rustc vectorises, with our math.
//!
//! NaN and infinity become 0 after divisions and math calls and in results, but not in inputs or
//! after other arithmetic, so it does less than a batch must.

use crate::formulas::recurrence;
use crate::math::{cos, exp, pow, sin};
use crate::ours;
use crate::race::{Agreement, Contestant};
use crate::rows::Rows;

pub const LIMIT_512: &str = "The limit, 512 bits";
pub const LIMIT_256: &str = "The limit, 256 bits";
pub const LIMIT_128: &str = "The limit, 128 bits";

#[inline(always)]
fn clean(x: f32) -> f32 {
    if x.abs() < f32::INFINITY { x } else { 0.0 }
}

/// A trait, since a function passed as a value is called through a shim that may not be inlined.
pub trait Inlined<const N: usize> {
    fn row(inputs: [f32; N]) -> f32;
}

pub struct W1;

impl Inlined<1> for W1 {
    #[inline(always)]
    fn row([age]: [f32; 1]) -> f32 {
        clean(0.1 - age * 0.1)
    }
}

pub struct W2;

impl Inlined<3> for W2 {
    #[inline(always)]
    fn row([age, lifetime, random]: [f32; 3]) -> f32 {
        let share: f32 = clean(age / lifetime);
        let young: f32 = clean((1.0 - 0.2) * share + 0.2);
        let old: f32 = (1.0 - share).clamp(0.0, 1.0) * random;
        clean(if age < 0.5 { young } else { old })
    }
}

pub struct W3;

impl Inlined<2> for W3 {
    #[inline(always)]
    fn row([distance, speed]: [f32; 2]) -> f32 {
        clean(cos(distance * 38.17) * 80.0 * speed)
    }
}

pub struct W4;

impl Inlined<3> for W4 {
    #[inline(always)]
    fn row([age, lifetime, random]: [f32; 3]) -> f32 {
        let power: f32 = clean(pow(1.0 - clean(age / lifetime), 2.5));
        clean(sin(age * 360.0 + random * 360.0) * power + cos(age * 90.0) * clean(exp(-age)))
    }
}

pub struct W5;

impl Inlined<1> for W5 {
    #[inline(always)]
    fn row([random]: [f32; 1]) -> f32 {
        clean(recurrence(random))
    }
}

pub fn name(bits: u32) -> &'static str {
    match bits {
        512 => LIMIT_512,
        256 => LIMIT_256,
        _ => LIMIT_128,
    }
}

/// One for each width that this CPU has.
pub fn contestants<F: Inlined<N>, const N: usize>(
    rows: &Rows<N>,
) -> impl Iterator<Item = Contestant<'_>> {
    ours::widths().into_iter().map(move |(bits, _)| {
        Contestant::new(name(bits), Agreement::SameBits, move |results| {
            at_width::<F, N>(bits, rows, results);
            Ok(())
        })
    })
}

fn at_width<F: Inlined<N>, const N: usize>(bits: u32, rows: &Rows<N>, results: &mut [f32]) {
    macro_rules! try_width {
        ($bits:literal, $($feature:tt),*) => {
            #[cfg(target_arch = "x86_64")]
            if bits == $bits $(&& is_x86_feature_detected!($feature))* {
                $(#[target_feature(enable = $feature)])*
                fn widened<F: Inlined<N>, const N: usize>(rows: &Rows<N>, results: &mut [f32]) {
                    each_row::<F, N>(rows, results);
                }
                // SAFETY: the CPU has every feature that the function enables.
                return unsafe { widened::<F, N>(rows, results) };
            }
        };
    }
    try_width!(512, "avx512f", "avx512vl", "avx512dq", "avx512bw");
    try_width!(256, "avx2");
    try_width!(128, "sse4.1");
    each_row::<F, N>(rows, results);
}

#[inline(always)]
fn each_row<F: Inlined<N>, const N: usize>(rows: &Rows<N>, results: &mut [f32]) {
    let columns: [&[f32]; N] = rows.columns(results.len());
    for (row, result) in results.iter_mut().enumerate() {
        *result = F::row(columns.map(|column| column[row]));
    }
}
