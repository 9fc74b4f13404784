//! The record from which Windows learns how to undo a prologue: its `UNWIND_INFO`.

const VERSION: u8 = 1;

// The operations of an `UNWIND_CODE`.
const ALLOC_LARGE: u8 = 1;
const ALLOC_SMALL: u8 = 2;
const SAVE_XMM128: u8 = 8;

/// What a prologue has done so far.
pub(super) struct Prologue {
    /// The offset of its function.
    pub start: usize,
    len: u8,
    /// Two bytes each, the last instruction's first.
    codes: Vec<u8>,
}

impl Prologue {
    pub fn new(start: usize) -> Self {
        Self {
            start,
            len: 0,
            codes: Vec::new(),
        }
    }

    /// Notes that the instruction which ends at `end` has lowered the stack pointer.
    pub fn allocated(&mut self, end: usize, bytes: i32) {
        match bytes / 8 {
            words @ ..=16 => self.note(end, ALLOC_SMALL, words as u8 - 1, &[]),
            words => self.note(end, ALLOC_LARGE, 0, &(words as u16).to_le_bytes()),
        }
    }

    /// Notes that it has stored a vector register, `offset` bytes above the stack pointer.
    pub fn saved(&mut self, end: usize, register: u8, offset: i32) {
        let slot = (offset / 16) as u16;
        self.note(end, SAVE_XMM128, register, &slot.to_le_bytes());
    }

    fn note(&mut self, end: usize, operation: u8, detail: u8, operand: &[u8]) {
        self.len = (end - self.start) as u8;
        self.codes = [&[self.len, operation | detail << 4], operand, &self.codes].concat();
    }

    pub fn record(&self) -> Vec<u8> {
        let mut record = vec![VERSION, self.len, (self.codes.len() / 2) as u8, 0];
        record.extend(&self.codes);
        record.resize(record.len().next_multiple_of(4), 0);
        record
    }
}
