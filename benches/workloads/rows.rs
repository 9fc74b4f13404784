//! Columns of random inputs.

use std::array;

/// Far more than a branch predictor can learn.
pub const ROWS: usize = 1 << 18;

/// A name that the host sets, and the range of its values.
#[derive(Clone, Copy)]
pub struct Input {
    pub name: &'static str,
    low: f32,
    high: f32,
}

impl Input {
    pub const fn new(name: &'static str, low: f32, high: f32) -> Self {
        Self { name, low, high }
    }
}

/// A column for each of `N` inputs: uniform, without a period, and the same in every run.
pub struct Rows<const N: usize> {
    pub names: [&'static str; N],
    pub count: usize,
    columns: [Vec<f32>; N],
}

impl<const N: usize> Rows<N> {
    pub fn new(inputs: [Input; N], count: usize) -> Self {
        let mut state: u64 = 0;
        let column = |Input { low, high, .. }: Input| -> Vec<f32> {
            (0..count)
                .map(|_| low + (high - low) * unit(&mut state))
                .collect()
        };
        Self {
            names: inputs.map(|input| input.name),
            count,
            columns: inputs.map(column),
        }
    }

    /// The same values, as a host with a struct for each row has them.
    pub fn records(&self) -> Vec<[f32; N]> {
        (0..self.count)
            .map(|row| array::from_fn(|input| self.columns[input][row]))
            .collect()
    }

    /// The columns, all of a length that the compiler can see, so that loops check no bounds.
    #[inline(always)]
    pub fn columns(&self, count: usize) -> [&[f32]; N] {
        array::from_fn(|index| &self.columns[index][..count])
    }
}

/// The next number in [0, 1), by SplitMix64.
fn unit(state: &mut u64) -> f32 {
    *state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let mut bits: u64 = *state;
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    (bits >> 41) as f32 / (1 << 23) as f32
}
