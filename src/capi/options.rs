//! The choices that belong to one compile.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Mutex;

use super::error::{molang_error, molang_status};
use super::pointer::{Handle, answer, free, give, handle, new_handle, text, texts, variant};
use super::{lock, update};
use crate::{Backend, Dialect, EngineVersion, Error, Options};
use molang_backend::*;
use molang_dialect::*;

/// How to read and run a source. One engine can mix sources with different options.
///
/// Threads: any number at once.
#[derive(Default)]
pub struct molang_options(Mutex<Options>);

impl Handle for molang_options {
    const NAME: &str = "molang_options";
    const TAG: [u8; 8] = *b"mo:optns";
}

impl molang_options {
    /// A copy, so that no lock is held while a compile calls a pure function.
    pub(super) fn or_default(options: Option<&Self>) -> Options {
        options.map_or_else(Options::new, |options| lock(&options.0).clone())
    }

    fn change(&self, change: impl FnOnce(Options) -> Options) -> Result<(), Error> {
        update(&self.0, |options| Ok(change(options)))
    }

    fn array(&self, name: &str, elements: &[&str]) -> Result<(), Error> {
        // A refused array would take the options with it, so it is tried on empty ones first.
        Options::new().array(name, elements)?;
        update(&self.0, |options| options.array(name, elements))
    }
}

/// Which reading of Molang to follow where its implementations disagree.
#[repr(u32)]
#[expect(dead_code, reason = "C makes the variants")]
pub enum molang_dialect {
    /// The documents where they agree, and the game where they do not.
    MOLANG_DIALECT_STANDARD = 0,
    /// What the game was measured to do. Read Bedrock packs in this one.
    MOLANG_DIALECT_BEDROCK,
    /// For content written for the mochafloats library.
    MOLANG_DIALECT_MOCHAFLOATS,
}

/// What runs a program. Every back end gives the same bits.
#[repr(u32)]
#[derive(Default)]
pub enum molang_backend {
    /// Native code.
    #[default]
    MOLANG_BACKEND_JIT = 0,
    /// The interpreter, which takes every program.
    MOLANG_BACKEND_INTERPRETER,
    /// Native code from Cranelift alone, which holds batches to 128 bits. This is only for options:
    /// what ran is reported as `MOLANG_BACKEND_JIT`, whichever generator made it.
    MOLANG_BACKEND_CRANELIFT,
}

impl molang_backend {
    pub(super) fn of(backend: Backend) -> Self {
        match backend {
            Backend::Jit | Backend::Cranelift => Self::MOLANG_BACKEND_JIT,
            Backend::Interpreter => Self::MOLANG_BACKEND_INTERPRETER,
        }
    }
}

/// Makes the default options: the standard dialect at the newest engine version, as native code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_options_new(
    options: *mut *mut molang_options,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { give(options, error, || Ok(new_handle(molang_options::default()))) }
}

/// Sets the dialect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_options_dialect(
    options: *mut molang_options,
    dialect: MaybeUninit<molang_dialect>,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let dialect: Dialect =
                match variant(dialect, MOLANG_DIALECT_MOCHAFLOATS, "molang_dialect")? {
                    MOLANG_DIALECT_STANDARD => Dialect::Standard,
                    MOLANG_DIALECT_BEDROCK => Dialect::Bedrock,
                    MOLANG_DIALECT_MOCHAFLOATS => Dialect::Mochafloats,
                };
            handle(options)?.change(|options| options.dialect(dialect))
        })
    }
}

/// Sets the pack's `min_engine_version`, which keeps the game's old rules alive for old packs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_options_engine_version(
    options: *mut molang_options,
    major: u32,
    minor: u32,
    patch: u32,
    error: *mut *mut molang_error,
) -> molang_status {
    let version = EngineVersion::new(major, minor, patch);
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(options)?.change(|options| options.engine_version(version))
        })
    }
}

/// Sets the back end to try first. With the interpreter no code is generated, for batches either.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_options_backend(
    options: *mut molang_options,
    backend: MaybeUninit<molang_backend>,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let backend: Backend =
                match variant(backend, MOLANG_BACKEND_CRANELIFT, "molang_backend")? {
                    MOLANG_BACKEND_JIT => Backend::Jit,
                    MOLANG_BACKEND_INTERPRETER => Backend::Interpreter,
                    MOLANG_BACKEND_CRANELIFT => Backend::Cranelift,
                };
            handle(options)?.change(|options| options.backend(backend))
        })
    }
}

/// Holds batches to vectors of at most this many bits: 512, 256 or 128. Results are the same at every
/// width.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_options_max_vector_bits(
    options: *mut molang_options,
    bits: u32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(options)?.change(|options| options.max_vector_bits(bits))
        })
    }
}

/// Defines one of a render controller's arrays, such as `Array.skins`. Each element is Molang: a
/// resource, a literal, or another such array, whose elements then take its place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_options_array(
    options: *mut molang_options,
    name: *const c_char,
    elements: *const *const c_char,
    count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let elements: Vec<&str> =
                texts(elements, count, "element")?.collect::<Result<_, Error>>()?;
            handle(options)?.array(text(name, "the name")?, &elements)
        })
    }
}

/// Frees options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_options_free(options: *mut molang_options) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(options) }
}
