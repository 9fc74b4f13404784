//! C that gcc compiles for this CPU when the benchmark starts.
#![allow(unsafe_code)]

use std::ffi::{CString, c_void};
use std::process::Command;

use crate::race::Outcome;

#[derive(Clone, Copy)]
pub enum Arithmetic {
    /// For code that depends on the order of its roundings. Products and sums are still fused.
    #[cfg(feature = "play")]
    Exact,
    Fast,
}

/// It is never closed.
pub struct SharedLibrary(*mut c_void);

impl SharedLibrary {
    /// Compiles a file of this folder, named without its extension, for vectors of up to some bits.
    pub fn build(name: &str, bits: u32, arithmetic: Arithmetic) -> Outcome<Self> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err("the C needs gcc and glibc on x86-64".into());
        }
        let source = format!("{}/benches/workloads/{name}.c", env!("CARGO_MANIFEST_DIR"));
        let stem = format!(
            "{}/{}-{bits}",
            env!("CARGO_TARGET_TMPDIR"),
            name.replace('/', "-")
        );
        let (object, library) = (format!("{stem}.o"), format!("{stem}.so"));
        let cpu = match bits {
            512 => "-march=native",
            256 => "-march=x86-64-v3",
            _ => "-march=x86-64-v2",
        };
        let math: &[&str] = match arithmetic {
            #[cfg(feature = "play")]
            Arithmetic::Exact => &[],
            Arithmetic::Fast => &["-ffast-math", "-fno-builtin-cosf", "-fopenmp-simd"],
        };
        let width = format!("-mprefer-vector-width={bits}");
        gcc(&[
            &["-O3", cpu, &width, "-fPIC", "-c", &source, "-o", &object],
            math,
        ]
        .concat())?;
        // Linking with -ffast-math would make the whole process flush denormals.
        gcc(&["-shared", &object, "-lmvec", "-lm", "-o", &library])?;
        // SAFETY: the library has no initialisers.
        let handle = unsafe { dlopen(CString::new(&*library)?.as_ptr(), NOW) };
        (!handle.is_null())
            .then_some(Self(handle))
            .ok_or_else(|| format!("cannot load {library}").into())
    }

    /// # Safety
    ///
    /// `F` is a pointer to a function of the type that the C gives it.
    pub unsafe fn function<F>(&self, name: &str) -> Outcome<F> {
        // SAFETY: the library is open.
        let address = unsafe { dlsym(self.0, CString::new(name)?.as_ptr()) };
        match address.is_null() {
            true => Err(format!("the C has no `{name}`").into()),
            // SAFETY: as the caller promises.
            false => Ok(unsafe { std::mem::transmute_copy(&address) }),
        }
    }
}

fn gcc(arguments: &[&str]) -> Outcome {
    let status = Command::new("gcc").args(arguments).status()?;
    status
        .success()
        .then_some(())
        .ok_or_else(|| format!("gcc gave {status}").into())
}

const NOW: i32 = 2;

#[cfg(unix)]
unsafe extern "C" {
    fn dlopen(path: *const std::ffi::c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const std::ffi::c_char) -> *mut c_void;
}

#[cfg(not(unix))]
unsafe fn dlopen(_: *const std::ffi::c_char, _: i32) -> *mut c_void {
    std::ptr::null_mut()
}

#[cfg(not(unix))]
unsafe fn dlsym(_: *mut c_void, _: *const std::ffi::c_char) -> *mut c_void {
    std::ptr::null_mut()
}
