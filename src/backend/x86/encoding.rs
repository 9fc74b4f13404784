//! The bytes of an instruction: its prefix, its opcode, and the ModRM byte with what follows it.

use super::forms::{Form, Layout};
use super::operand::{Gpr, Length, Memory, Operand};

/// Which lanes an AVX-512 instruction changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Masking {
    All,
    /// Those of a mask register.
    Only(u8),
    /// Likewise, and the others become 0.
    Zeroing(u8),
}

/// The operands in the fields that a [`Layout`] names.
#[derive(Clone, Copy)]
struct Fields {
    r: u8,
    v: u8,
    m: Operand,
}

/// The bits of an operand in the M field that go into a prefix.
struct Extension {
    x: u8,
    b: u8,
    v: u8,
}

pub(super) fn vector(
    bytes: &mut Vec<u8>,
    form: &Form,
    operands: &[Operand],
    immediate: Option<u8>,
    masking: Masking,
    length: Length,
) {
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
    let (fields, mut unit) = (Fields { r, v, m }, 1);
    if operands.iter().all(|it| matches!(it, Operand::Mask(_))) {
        // Instructions on masks alone are VEX, and those of three operands count as long.
        vex(bytes, form, fields, operands.len() == 3);
    } else if length == Length::Zmm {
        evex(bytes, form, fields, masking);
        let is_one_lane = form.reads_one_lane || matches!(m, Operand::Broadcast(_));
        unit = if is_one_lane { 4 } else { length.bytes() };
    } else {
        vex(bytes, form, fields, length == Length::Ymm);
    }
    bytes.push(form.opcode);
    modrm(bytes, r, m, unit, immediate.as_slice());
}

/// An instruction on 64 bits of general-purpose registers.
pub(super) fn rex_w(bytes: &mut Vec<u8>, opcode: u8, r: u8, m: Operand, immediate: &[u8]) {
    let Extension { x, b, .. } = extension(m);
    bytes.extend([0x48 | r >> 3 << 2 | x << 1 | b, opcode]);
    modrm(bytes, r, m, 1, immediate);
}

/// `cmp` on 32 bits.
pub(super) fn compare_with_immediate(bytes: &mut Vec<u8>, operand: Operand, bits: u32) {
    let Extension { x, b, .. } = extension(operand);
    bytes.extend((x | b != 0).then_some(0x40 | x << 1 | b));
    let (opcode, len) = match i8::try_from(bits as i32) {
        Ok(_) => (0x83, 1),
        Err(_) => (0x81, 4),
    };
    bytes.push(opcode);
    modrm(bytes, 7, operand, 1, &bits.to_le_bytes()[..len]);
}

impl Fields {
    /// The R, X and B bits, inverted, at the top of a byte.
    fn high_bits(self) -> u8 {
        let Extension { x, b, .. } = extension(self.m);
        !(((self.r >> 3) & 1) << 7 | x << 6 | b << 5) & 0xE0
    }

    fn v_and_prefix(self, form: &Form) -> u8 {
        (!self.v & 15) << 3 | form.prefix
    }
}

fn vex(bytes: &mut Vec<u8>, form: &Form, fields: Fields, is_long: bool) {
    let (high, last) = (
        fields.high_bits(),
        fields.v_and_prefix(form) | u8::from(is_long) << 2,
    );
    // The short prefix has no room for X, B or another map.
    match (high & 0x60, form.map) {
        (0x60, 1) => bytes.extend([0xC5, high & 0x80 | last]),
        _ => bytes.extend([0xC4, high | form.map, last]),
    }
}

fn evex(bytes: &mut Vec<u8>, form: &Form, fields: Fields, masking: Masking) {
    let mask = match masking {
        Masking::All => 0,
        Masking::Only(mask) => mask,
        Masking::Zeroing(mask) => mask | 0x80,
    };
    let broadcast = u8::from(matches!(fields.m, Operand::Broadcast(_))) << 4;
    let v_high = (!(fields.v >> 4 | extension(fields.m).v) & 1) << 3;
    bytes.extend([
        0x62,
        fields.high_bits() | !fields.r & 0x10 | form.map,
        fields.v_and_prefix(form) | 4,
        0x40 | broadcast | v_high | mask,
    ]);
}

/// The rest of an instruction. A short displacement counts in units of `unit` bytes.
fn modrm(bytes: &mut Vec<u8>, r: u8, m: Operand, unit: i32, immediate: &[u8]) {
    const HAS_SIB: u8 = 4;
    let r = (r & 7) << 3;
    let (base, sib, offset) = match m {
        Operand::Vector(number) | Operand::Mask(number) | Operand::Gpr(Gpr(number)) => {
            bytes.push(0xC0 | r | number & 7);
            return bytes.extend(immediate);
        }
        Operand::Memory(memory) | Operand::Broadcast(memory) => match memory {
            Memory::Code(at) => {
                let end = bytes.len() + 5 + immediate.len();
                bytes.push(r | 5);
                bytes.extend((at - end as i32).to_le_bytes());
                return bytes.extend(immediate);
            }
            Memory::Based(base, offset) => {
                let sib = (base.0 & 7 == HAS_SIB).then_some(HAS_SIB << 3);
                (base, sib, offset)
            }
            Memory::Indexed(base, index, offset) => (base, Some((index.0 & 7) << 3), offset),
            Memory::Gathered(base, lanes) => (base, Some(0x80 | (lanes & 7) << 3), 0),
        },
    };
    let base = base.0 & 7;
    let short = i8::try_from(offset / unit).ok();
    let (mode, displacement) = match short.filter(|_| offset % unit == 0) {
        // With no displacement, 5 would mean no base.
        Some(0) if base != 5 => (0, &[][..]),
        Some(short) => (0x40, &[short as u8][..]),
        None => (0x80, &offset.to_le_bytes()[..]),
    };
    bytes.push(mode | r | sib.map_or(base, |_| HAS_SIB));
    bytes.extend(sib.map(|sib| sib | base));
    bytes.extend(displacement);
    bytes.extend(immediate);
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
