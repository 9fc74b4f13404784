//! The formulas in C, which gcc compiles for this CPU when the benchmark starts.
//!
//! C has every advantage: fast math, fused multiply-add, glibc's vector functions, and no turning of
//! NaN into 0.
#![allow(unsafe_code)]

use std::ffi::{CString, c_void};

use crate::formulas::Formula;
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
pub struct Rival(Vec<(u32, *mut c_void)>);

impl Rival {
    pub fn build() -> Outcome<Self> {
        let built = widths()
            .into_iter()
            .map(|(bits, _)| Ok((bits, system::load(bits)?)));
        built.collect::<Outcome<_>>().map(Self)
    }

    pub fn contestants<'a, const N: usize>(
        &self,
        formula: &Formula<N>,
        rows: &'a Rows<N>,
    ) -> Outcome<Vec<Contestant<'a>>> {
        // Fast math may round an angle differently.
        let agreement = Agreement::Within(4.0 * formula.tolerance);
        let symbol = |library, kind: &str| {
            system::symbol(library, &CString::new(format!("{kind}_{}", formula.name))?)
        };
        // SAFETY: `rival.c` defines it so, and it reads `N` numbers.
        let single: extern "C" fn(&[f32; N]) -> f32 =
            unsafe { std::mem::transmute(symbol(self.0[0].1, "single")?) };
        let records = rows.records();
        let mut contestants = vec![Contestant::new(SINGLE, agreement, move |results| {
            records
                .iter()
                .zip(results)
                .for_each(|(record, result)| *result = single(record));
            Ok(())
        })];
        for &(bits, library) in &self.0 {
            type Batch = unsafe extern "C" fn(usize, *const *const f32, *mut f32);
            // SAFETY: `rival.c` defines it so.
            let batch: Batch = unsafe { std::mem::transmute(symbol(library, "batch")?) };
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

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod system {
    use std::ffi::{CStr, CString, c_char, c_int, c_void};
    use std::process::Command;

    use crate::race::Outcome;

    unsafe extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    }

    fn gcc(arguments: &[&str]) -> Outcome {
        let status = Command::new("gcc").args(arguments).status()?;
        status
            .success()
            .then_some(())
            .ok_or_else(|| format!("gcc gave {status}").into())
    }

    pub fn load(bits: u32) -> Outcome<*mut c_void> {
        const NOW: c_int = 2;
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/workloads/rival.c");
        let [object, library] =
            ["o", "so"].map(|kind| format!("{}/rival-{bits}.{kind}", env!("CARGO_TARGET_TMPDIR")));
        let cpu = match bits {
            512 => "-march=native",
            256 => "-march=x86-64-v3",
            _ => "-march=x86-64-v2",
        };
        let width = format!("-mprefer-vector-width={bits}");
        gcc(&[
            "-O3",
            cpu,
            &width,
            "-ffast-math",
            "-fno-builtin-cosf",
            "-fopenmp-simd",
            "-fPIC",
            "-c",
            source,
            "-o",
            &object,
        ])?;
        // Linking with -ffast-math would make the whole process flush denormals.
        gcc(&["-shared", &object, "-lmvec", "-lm", "-o", &library])?;
        // SAFETY: the library has no initialisers, and is never closed.
        let handle = unsafe { dlopen(CString::new(&*library)?.as_ptr(), NOW) };
        (!handle.is_null())
            .then_some(handle)
            .ok_or_else(|| format!("cannot load {library}").into())
    }

    pub fn symbol(library: *mut c_void, name: &CStr) -> Outcome<*mut c_void> {
        // SAFETY: `load` gave the library.
        let address = unsafe { dlsym(library, name.as_ptr()) };
        (!address.is_null())
            .then_some(address)
            .ok_or_else(|| format!("the C has no {name:?}").into())
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
mod system {
    use std::ffi::{CStr, c_void};

    use crate::race::Outcome;

    pub fn load(_: u32) -> Outcome<*mut c_void> {
        Err("it needs gcc and glibc on x86-64".into())
    }

    pub fn symbol(_: *mut c_void, _: &CStr) -> Outcome<*mut c_void> {
        load(0)
    }
}
