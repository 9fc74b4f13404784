//! What the code generators give, and the signatures that they agree on.

use std::ops::Range;

use cranelift_codegen::binemit::Reloc;

use super::symbol::Symbol;

/// A uniform, and each other part of a loop's memory, takes this much: one vector at the widest.
pub(crate) const CHUNK_BYTES: usize = 64;

/// `endbr64`. Under Intel's indirect branch tracking, a call through a pointer must land on it.
pub(super) const X86_LANDING_PAD: [u8; 4] = [0xF3, 0x0F, 0x1E, 0xFA];

/// Code that is ready to be linked, on any boundary of 64 bytes.
#[derive(Default)]
pub(super) struct MachineCode {
    pub bytes: Vec<u8>,
    /// Where it starts, after any constants.
    pub entry: usize,
    pub relocations: Vec<Relocation>,
    /// For Windows, in order. Code that leaves the stack and the caller's registers alone needs none.
    pub unwind: Vec<Unwind>,
    /// Its assembly, if that was asked for.
    pub listing: String,
}

/// A place where the linker writes a symbol's address.
pub(super) struct Relocation {
    pub offset: u32,
    pub kind: Reloc,
    pub symbol: Symbol,
    pub addend: i64,
}

/// How Windows undoes the prologue of some code, to walk the stack or to handle an exception.
#[cfg_attr(not(windows), allow(dead_code, reason = "only Windows registers it"))]
pub(super) struct Unwind {
    pub code: Range<usize>,
    /// The offset of the record, which is after the code.
    pub record: usize,
}

impl MachineCode {
    pub fn add_unwind(&mut self, code: Range<usize>, record: &[u8]) {
        let start = self.bytes.len().next_multiple_of(4);
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(record);
        self.unwind.push(Unwind {
            code,
            record: start,
        });
    }
}

/// A stage of a batch as one or two functions: `fn(entries, memory, start, end) -> reached`.
///
/// `entries` is the schedule's list of pointers, and the other numbers count bytes from each. It
/// gives `end` or more, or else where it bailed out. `memory` is a chunk that starts with the
/// pointer to a mask, which has a lane for each row. The uniforms follow it, and spills go before it.
pub(super) struct LoopCode {
    pub code: MachineCode,
    /// The offset of the function for a whole number of passes, of `rows_at_once` each.
    pub whole: Option<usize>,
    /// The offset of the function that touches only the rows in the mask.
    pub masked: Option<usize>,
    pub rows_at_once: usize,
    pub spill_bytes: usize,
}
