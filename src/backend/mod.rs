//! What runs the IR: the interpreter, kernels that were compiled ahead, and generated code.

#[cfg(feature = "jit")]
mod code;
#[cfg(feature = "jit")]
mod cranelift;
pub(crate) mod interpreter;
pub(crate) mod kernels;
#[cfg_attr(not(feature = "jit"), path = "native/absent.rs")]
pub(crate) mod native;
#[cfg(all(feature = "jit", target_arch = "x86_64"))]
mod x86;
