//! What runs the IR: the interpreter, kernels that were compiled ahead, and generated code.

#[cfg(feature = "jit")]
mod code;
#[cfg(feature = "jit")]
mod cranelift;
#[cfg(feature = "jit")]
mod host;
pub(crate) mod interpreter;
pub(crate) mod kernels;
#[cfg_attr(not(feature = "jit"), path = "native/absent.rs")]
pub(crate) mod native;
#[cfg(feature = "play")]
pub(crate) mod simd;
#[cfg(feature = "jit")]
mod symbol;
#[cfg(all(feature = "jit", target_arch = "x86_64"))]
mod x86;

/// What a loop does with the last rows, which do not fill a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tail {
    /// It runs them under a mask.
    Masked,
    /// It runs on into the padding of its columns, by less than a chunk.
    #[cfg_attr(
        not(feature = "play"),
        allow(dead_code, reason = "only the players pad")
    )]
    Padded,
}
