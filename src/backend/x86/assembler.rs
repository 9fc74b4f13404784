//! Instructions as bytes and, if wanted, as text.

use cranelift_codegen::binemit::Reloc;

use super::encoding::{self, Masking};
use super::forms::Form;
use super::operand::{Gpr, Length, Memory, Operand};
use super::unwind::Prologue;
use crate::backend::code::{MachineCode, Relocation, X86_LANDING_PAD};
use crate::backend::symbol::Symbol;

#[derive(Clone, Copy)]
pub(super) enum Condition {
    Below = 2,
    NotBelow = 3,
    NotZero = 5,
}

const JUMP_BYTES: usize = 6;

/// A jump whose target is not yet known.
#[must_use]
pub(super) struct Jump {
    end: usize,
    line: usize,
}

pub(super) struct Assembler {
    pub bytes: Vec<u8>,
    pub length: Length,
    /// Each instruction's offset and text.
    listing: Option<Vec<(usize, String)>>,
    relocations: Vec<Relocation>,
    /// Of the finished functions that need unwind data, each with its end.
    pub prologues: Vec<(Prologue, usize)>,
}

impl Assembler {
    /// The code follows the constants.
    pub fn new(mut constants: Vec<u8>, length: Length, with_listing: bool) -> Self {
        constants.resize(constants.len().next_multiple_of(32), 0);
        Self {
            bytes: constants,
            length,
            listing: with_listing.then(Vec::new),
            relocations: Vec::new(),
            prologues: Vec::new(),
        }
    }

    pub fn finish(self, entry: usize) -> MachineCode {
        let lines = self.listing.iter().flatten();
        let lines = lines.map(|(offset, line)| format!("{offset:6}  {line}\n"));
        let mut code = MachineCode {
            listing: lines.collect(),
            bytes: self.bytes,
            entry,
            relocations: self.relocations,
            unwind: Vec::new(),
        };
        for (prologue, end) in self.prologues {
            code.add_unwind(prologue.start..end, &prologue.record());
        }
        code
    }

    fn note(&mut self, text: impl FnOnce() -> String) {
        if let Some(listing) = &mut self.listing {
            listing.push((self.bytes.len(), text()));
        }
    }

    /// Takes back all that was emitted from this offset on.
    pub fn rewind(&mut self, offset: usize) {
        self.bytes.truncate(offset);
        self.relocations.retain(|it| (it.offset as usize) < offset);
        if let Some(listing) = &mut self.listing {
            listing.retain(|line| line.0 < offset);
        }
    }

    /// Pads so that the next `len` bytes neither cross nor end on a boundary of 32. On Intel's CPUs
    /// up to Cascade Lake, a jump that does keeps all the code around it from being cached as decoded.
    pub fn keep_together(&mut self, len: usize) {
        const NOPS: [(&str, &[u8]); 8] = [
            ("nop", &[0x90]),
            ("xchg ax, ax", &[0x66, 0x90]),
            ("nop [rax]", &[0x0F, 0x1F, 0]),
            ("nop [rax]", &[0x0F, 0x1F, 0x40, 0]),
            ("nop [rax+rax]", &[0x0F, 0x1F, 0x44, 0, 0]),
            ("nop [rax+rax]", &[0x66, 0x0F, 0x1F, 0x44, 0, 0]),
            ("nop [rax]", &[0x0F, 0x1F, 0x80, 0, 0, 0, 0]),
            ("nop [rax+rax]", &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0]),
        ];
        while self.bytes.len() % 32 + len >= 32 {
            let (text, bytes) = NOPS[(32 - self.bytes.len() % 32).min(NOPS.len()) - 1];
            self.fixed(text, bytes);
        }
    }

    pub fn unmasked(&mut self, form: &Form, operands: &[Operand]) {
        self.vector(form, operands, None, Masking::All);
    }

    pub fn vector(
        &mut self,
        form: &Form,
        operands: &[Operand],
        immediate: Option<u8>,
        masking: Masking,
    ) {
        let length = self.length;
        self.note(|| {
            let mut texts: Vec<String> = operands.iter().map(|it| it.text(length)).collect();
            texts[0] += &match masking {
                Masking::All => String::new(),
                Masking::Only(mask) => format!("{{k{mask}}}"),
                Masking::Zeroing(mask) => format!("{{k{mask}}}{{z}}"),
            };
            texts.extend(immediate.map(|immediate| immediate.to_string()));
            format!("{} {}", form.name, texts.join(", "))
        });
        encoding::vector(&mut self.bytes, form, operands, immediate, masking, length);
    }

    /// An instruction on 64 bits of general registers.
    fn rex_w(&mut self, opcode: u8, r: u8, m: Operand, immediate: &[u8]) {
        encoding::rex_w(&mut self.bytes, opcode, r, m, immediate);
    }

    fn text(&self, memory: Memory) -> String {
        Operand::Memory(memory).text(self.length)
    }

    fn note_with(&mut self, memory: Memory, text: impl FnOnce(String) -> String) {
        if self.listing.is_some() {
            let memory = self.text(memory);
            self.note(|| text(memory));
        }
    }

    pub fn load(&mut self, to: Gpr, from: Memory) {
        self.note_with(from, |from| format!("mov {to}, {from}"));
        self.rex_w(0x8B, to.0, Operand::Memory(from), &[]);
    }

    pub fn store(&mut self, to: Memory, from: Gpr) {
        self.note_with(to, |to| format!("mov {to}, {from}"));
        self.rex_w(0x89, from.0, Operand::Memory(to), &[]);
    }

    pub fn load_address(&mut self, to: Gpr, of: Memory) {
        self.note_with(of, |of| format!("lea {to}, {of}"));
        self.rex_w(0x8D, to.0, Operand::Memory(of), &[]);
    }

    pub fn copy(&mut self, to: Gpr, from: Gpr) {
        self.note(|| format!("mov {to}, {from}"));
        self.rex_w(0x8B, to.0, Operand::Gpr(from), &[]);
    }

    pub fn add(&mut self, to: Gpr, number: i32) {
        self.note(|| format!("add {to}, {number}"));
        self.rex_w(0x81, 0, Operand::Gpr(to), &number.to_le_bytes());
    }

    /// For a jump that follows.
    pub fn compare(&mut self, a: Gpr, b: Gpr) {
        self.keep_together(3 + JUMP_BYTES);
        self.note(|| format!("cmp {a}, {b}"));
        self.rex_w(0x3B, a.0, Operand::Gpr(b), &[]);
    }

    /// Compares 32 bits of a register or of memory with a number, for a jump that follows.
    pub fn compare_bits(&mut self, operand: Operand, bits: u32) {
        self.keep_together(7 + JUMP_BYTES);
        let length = self.length;
        self.note(|| format!("cmp {}, {}", operand.text(length), bits as i32));
        encoding::compare_with_immediate(&mut self.bytes, operand, bits);
    }

    pub fn set_rax(&mut self, address: usize) {
        self.note(|| format!("mov rax, {address}"));
        self.bytes.extend([0x48, 0xB8]);
        self.bytes.extend((address as u64).to_le_bytes());
    }

    fn fixed(&mut self, text: &str, bytes: &[u8]) {
        self.note(|| text.to_owned());
        self.bytes.extend(bytes);
    }

    /// Calls through `rax`, since a symbol may lie anywhere in the address space.
    pub fn call(&mut self, symbol: Symbol) {
        self.relocations.push(Relocation {
            offset: self.bytes.len() as u32 + 2,
            kind: Reloc::Abs8,
            symbol,
            addend: 0,
        });
        self.set_rax(0);
        self.note(|| format!("call rax ; {}", symbol.name()));
        self.bytes.extend([0xFF, 0xD0]);
    }

    /// Starts a function that is called through a pointer, and gives its offset.
    pub fn entry(&mut self) -> usize {
        self.fixed("endbr64", &X86_LANDING_PAD);
        self.bytes.len() - X86_LANDING_PAD.len()
    }

    pub fn zero_upper_halves(&mut self) {
        self.fixed("vzeroupper", &[0xC5, 0xF8, 0x77]);
    }

    pub fn leave(&mut self) {
        self.keep_together(1);
        self.fixed("ret", &[0xC3]);
    }

    pub fn jump_if(&mut self, condition: Condition) -> Jump {
        self.keep_together(JUMP_BYTES);
        let name = match condition {
            Condition::Below => "jb",
            Condition::NotBelow => "jae",
            Condition::NotZero => "jne",
        };
        self.fixed(name, &[0x0F, 0x80 | condition as u8, 0, 0, 0, 0]);
        Jump {
            end: self.bytes.len(),
            line: self.listing.as_ref().map_or(0, |listing| listing.len() - 1),
        }
    }

    pub fn patch(&mut self, jump: Jump, target: usize) {
        let distance = target as i32 - jump.end as i32;
        self.bytes[jump.end - 4..jump.end].copy_from_slice(&distance.to_le_bytes());
        if let Some(listing) = &mut self.listing {
            listing[jump.line].1 += &format!(" {target}");
        }
    }
}
