//! What runs the IR.

#[cfg_attr(not(feature = "jit"), path = "cranelift/absent.rs")]
pub(crate) mod cranelift;
pub(crate) mod interpreter;
