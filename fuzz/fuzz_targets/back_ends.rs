//! Generated programs, on the interpreter against the JIT against batches.
#![no_main]
#![expect(dead_code, reason = "the test suite uses more of these modules")]

#[path = "../../tests/library/differential.rs"]
mod differential;
#[path = "../../tests/library/generator.rs"]
mod generator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    differential::check_one(bytes);
});
