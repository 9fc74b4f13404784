//! What the code generators give, and the signatures that they agree on.

/// A uniform, and each other part of a loop's memory, takes this much: one vector at the widest.
pub(crate) const CHUNK_BYTES: usize = 64;

/// Code that runs wherever it is put, on a boundary of 64 bytes.
#[derive(Default)]
pub(crate) struct MachineCode {
    pub bytes: Vec<u8>,
    /// Where it starts, after any constants.
    pub entry: usize,
    /// Its assembly, if that was asked for.
    pub listing: String,
}

/// A stage of a batch as one or two functions: `fn(entries, memory, start, end) -> reached`.
///
/// `entries` is the schedule's list of pointers, and the other numbers count bytes from each. It
/// gives `end` or more, or else where it gave up. `memory` is a chunk that starts with the pointer
/// to a mask, which has a lane for each row. The uniforms follow it, and spills go before it.
pub(crate) struct LoopCode {
    pub code: MachineCode,
    /// The offset of the function for a whole number of passes, of `rows_at_once` each.
    pub whole: Option<usize>,
    /// The offset of the function that touches only the rows in the mask.
    pub masked: Option<usize>,
    pub rows_at_once: usize,
    pub spill_bytes: usize,
}
