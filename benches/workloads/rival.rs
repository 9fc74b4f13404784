//! The formulas in C.
//!
//! C has every advantage: fast math, fused multiply-add, glibc's vector functions, and no turning of
//! NaN into 0.
#![allow(unsafe_code)]

use crate::formulas::Formula;
use crate::gcc::{Arithmetic, SharedLibrary};
use crate::ours::widths;
use crate::race::{Agreement, Contestant, Outcome};
use crate::rows::Rows;

pub const SINGLE: &str = "C, single call";

pub fn batch_name(bits: u32) -> &'static str {
    match bits {
        512 => "C, 512 bits",
        256 => "C, 256 bits",
        _ => "C, 128 bits",
    }
}

/// A shared library for each vector width, widest first.
pub struct Rival(Vec<(u32, SharedLibrary)>);

impl Rival {
    pub fn build() -> Outcome<Self> {
        let built = widths().into_iter().map(|(bits, _)| {
            Ok((
                bits,
                SharedLibrary::build("formulas", bits, Arithmetic::Fast)?,
            ))
        });
        built.collect::<Outcome<_>>().map(Self)
    }

    pub fn contestants<'a, const N: usize>(
        &self,
        formula: &Formula<N>,
        rows: &'a Rows<N>,
    ) -> Outcome<Vec<Contestant<'a>>> {
        // Fast math may round an angle differently.
        let agreement = Agreement::Within(4.0 * formula.tolerance);
        let name = |kind: &str| format!("{kind}_{}", formula.name);
        // SAFETY: `formulas.c` defines it so, and it reads `N` numbers.
        let single: extern "C" fn(&[f32; N]) -> f32 =
            unsafe { self.0[0].1.function(&name("single"))? };
        let records = rows.records();
        let mut contestants = vec![Contestant::new(SINGLE, agreement, move |results| {
            records
                .iter()
                .zip(results)
                .for_each(|(record, result)| *result = single(record));
            Ok(())
        })];
        for &(bits, ref library) in &self.0 {
            type Batch = unsafe extern "C" fn(usize, *const *const f32, *mut f32);
            // SAFETY: `formulas.c` defines it so.
            let batch: Batch = unsafe { library.function(&name("batch"))? };
            contestants.push(Contestant::new(
                batch_name(bits),
                agreement,
                move |results| {
                    let columns = rows.columns(results.len()).map(<[f32]>::as_ptr);
                    // SAFETY: there are `N` columns, each as long as the results.
                    unsafe { batch(results.len(), columns.as_ptr(), results.as_mut_ptr()) };
                    Ok(())
                },
            ));
        }
        Ok(contestants)
    }
}
