//! Instructions as bytes and, if wanted, as text.

use super::forms::{Form, Layout};
use super::operand::{Gpr, Length, Memory, Operand};

/// Which lanes an AVX-512 instruction changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Masking {
    #[default]
    All,
    /// Those of a mask register.
    Only(u8),
    /// Likewise, and the others become 0.
    Zeroing(u8),
}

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
    pub listing: Option<Vec<(usize, String)>>,
}

/// The bits of an operand in the M field that go into a prefix.
struct Extension {
    x: u8,
    b: u8,
    v: u8,
}

impl Assembler {
    fn note(&mut self, text: impl FnOnce() -> String) {
        if let Some(listing) = &mut self.listing {
            listing.push((self.bytes.len(), text()));
        }
    }

    /// How much has been emitted, for [`rewind`](Self::rewind).
    pub fn position(&self) -> (usize, usize) {
        (self.bytes.len(), self.listing.as_ref().map_or(0, Vec::len))
    }

    pub fn rewind(&mut self, (bytes, lines): (usize, usize)) {
        self.bytes.truncate(bytes);
        self.listing
            .iter_mut()
            .for_each(|listing| listing.truncate(lines));
    }

    /// Pads so that the next `len` bytes neither cross nor end on a boundary of 32. On Intel's CPUs
    /// up to Cascade Lake, a jump that does keeps all the code around it from being cached as decoded.
    pub fn keep_together(&mut self, len: usize) {
        const NOPS: [(&str, &[u8]); 4] = [
            ("nop", &[0x90]),
            ("xchg ax, ax", &[0x66, 0x90]),
            ("nop [rax]", &[0x0F, 0x1F, 0]),
            ("nop [rax]", &[0x0F, 0x1F, 0x40, 0]),
        ];
        while self.bytes.len() % 32 + len >= 32 {
            let (text, bytes) = NOPS[(32 - self.bytes.len() % 32).min(4) - 1];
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
            let mut texts: Vec<String> = operands
                .iter()
                .map(|operand| operand.text(length))
                .collect();
            texts[0] += &match masking {
                Masking::All => String::new(),
                Masking::Only(mask) => format!("{{k{mask}}}"),
                Masking::Zeroing(mask) => format!("{{k{mask}}}{{z}}"),
            };
            texts.extend(immediate.map(|immediate| immediate.to_string()));
            format!("{} {}", form.name, texts.join(", "))
        });

        let number = |index: usize| match operands.get(index) {
            Some(&(Operand::Vector(number) | Operand::Mask(number))) => number,
            _ => 0,
        };
        let (r, v, m, immediate) = match form.layout {
            Layout::Rm => (number(0), 0, operands[1], immediate),
            Layout::Mr => (number(1), 0, operands[0], immediate),
            Layout::Rvm => (number(0), number(1), operands[2], immediate),
            Layout::Rmv => (number(0), number(2), operands[1], immediate),
            Layout::Mvr => (number(2), number(1), operands[0], immediate),
            Layout::Vm(extension) => (extension, number(0), operands[1], immediate),
            Layout::Rvmr => (number(0), number(1), operands[2], Some(number(3) << 4)),
        };
        // Instructions on masks alone are VEX, and those of three operands count as long.
        let is_on_masks = operands
            .iter()
            .all(|operand| matches!(operand, Operand::Mask(_)));
        let is_evex = length == Length::Zmm && !is_on_masks;
        let is_broadcast = matches!(m, Operand::Broadcast(_));
        let Extension { x, b, v: v_high } = extension(m);
        let inverted = !(((r >> 3) & 1) << 7 | x << 6 | b << 5) & 0xE0;
        let v_and_prefix = (!v & 15) << 3 | form.prefix;
        if is_evex {
            let (mask, zeroing) = match masking {
                Masking::All => (0, 0),
                Masking::Only(mask) => (mask, 0),
                Masking::Zeroing(mask) => (mask, 0x80),
            };
            let last =
                zeroing | 0x40 | u8::from(is_broadcast) << 4 | (!(v >> 4 | v_high) & 1) << 3 | mask;
            self.bytes.extend([
                0x62,
                inverted | !r & 0x10 | form.map,
                v_and_prefix | 4,
                last,
            ]);
        } else {
            let is_long = if is_on_masks {
                operands.len() == 3
            } else {
                length == Length::Ymm
            };
            let last = v_and_prefix | u8::from(is_long) << 2;
            match (x, b, form.map) {
                (0, 0, 1) => self.bytes.extend([0xC5, inverted & 0x80 | last]),
                _ => self.bytes.extend([0xC4, inverted | form.map, last]),
            }
        }
        self.bytes.push(form.opcode);
        let unit = match is_evex {
            true if is_broadcast || form.reads_one_lane => 4,
            true => length.bytes(),
            false => 1,
        };
        self.modrm(r, m, unit, immediate.as_slice());
    }

    /// The rest of an instruction. A short displacement counts in units of `unit` bytes.
    fn modrm(&mut self, r: u8, m: Operand, unit: i32, immediate: &[u8]) {
        const HAS_SIB: u8 = 4;
        let r = (r & 7) << 3;
        let (base, sib, offset) = match m {
            Operand::Vector(number) | Operand::Mask(number) | Operand::Gpr(Gpr(number)) => {
                self.bytes.push(0xC0 | r | number & 7);
                return self.bytes.extend(immediate);
            }
            Operand::Memory(memory) | Operand::Broadcast(memory) => match memory {
                Memory::Code(at) => {
                    let end = self.bytes.len() + 5 + immediate.len();
                    self.bytes.push(r | 5);
                    self.bytes.extend((at - end as i32).to_le_bytes());
                    return self.bytes.extend(immediate);
                }
                Memory::Based(base, offset) => (
                    base,
                    (base.0 & 7 == HAS_SIB).then_some(HAS_SIB << 3),
                    offset,
                ),
                Memory::Indexed(base, index, offset) => (base, Some((index.0 & 7) << 3), offset),
                Memory::Gathered(base, lanes) => (base, Some(0x80 | (lanes & 7) << 3), 0),
            },
        };
        let base = base.0 & 7;
        let short = i8::try_from(offset / unit)
            .ok()
            .filter(|_| offset % unit == 0);
        let (mode, displacement) = match short {
            // With no displacement, 5 would mean no base.
            Some(0) if base != 5 => (0, &[][..]),
            Some(short) => (0x40, &[short as u8][..]),
            None => (0x80, &offset.to_le_bytes()[..]),
        };
        self.bytes.push(mode | r | sib.map_or(base, |_| HAS_SIB));
        self.bytes.extend(sib.map(|sib| sib | base));
        self.bytes.extend(displacement);
        self.bytes.extend(immediate);
    }

    /// An instruction on 64 bits of general registers.
    fn rex_w(&mut self, opcode: u8, r: u8, m: Operand, immediate: &[u8]) {
        let Extension { x, b, .. } = extension(m);
        self.bytes.extend([0x48 | r >> 3 << 2 | x << 1 | b, opcode]);
        self.modrm(r, m, 1, immediate);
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
        let Extension { x, b, .. } = extension(operand);
        self.bytes.extend((x | b != 0).then_some(0x40 | x << 1 | b));
        let short = i8::try_from(bits as i32).ok();
        self.bytes.push(if short.is_some() { 0x83 } else { 0x81 });
        self.modrm(7, operand, 1, &bits.to_le_bytes()[..short.map_or(4, |_| 1)]);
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

    pub fn call_rax(&mut self) {
        self.fixed("call rax", &[0xFF, 0xD0]);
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

fn extension(m: Operand) -> Extension {
    let (x, b, v) = match m {
        Operand::Vector(number) | Operand::Mask(number) | Operand::Gpr(Gpr(number)) => {
            (number >> 4, number >> 3, 0)
        }
        Operand::Memory(memory) | Operand::Broadcast(memory) => match memory {
            Memory::Based(base, _) => (0, base.0 >> 3, 0),
            Memory::Indexed(base, index, _) => (index.0 >> 3, base.0 >> 3, 0),
            Memory::Gathered(base, lanes) => (lanes >> 3, base.0 >> 3, lanes >> 4),
            Memory::Code(_) => (0, 0, 0),
        },
    };
    Extension {
        x: x & 1,
        b: b & 1,
        v,
    }
}
