//! A JIT compiler for Molang.
