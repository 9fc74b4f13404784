//! A code generator for straight lines on AVX2 and AVX-512, whose vectors Cranelift does not have.
//!
//! With no control flow there is little to do: [`select`] picks instructions, [`body`] gives them
//! [`registers`], and the [`assembler`] encodes them. That is also several times quicker than
//! Cranelift, so single calls come here too if they do not branch.

mod assembler;
mod body;
mod forms;
mod frame;
mod operand;
mod pool;
mod registers;
mod select;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use super::code::{CHUNK_BYTES, LoopCode, MachineCode};
use crate::value::cell::Cell;
use crate::vector::lir::{CallLir, Lir};
use assembler::{Assembler, Condition};
use body::{Body, MASK_POINTER};
use frame::{Frame, POOL};
use operand::{Memory, Operand, RAX, RSP};
use pool::Pool;
use select::{MachineInst, MemoryOperand, Opcode};

pub(crate) use frame::Convention;
pub(crate) use operand::Length;

/// A larger frame could step over the stack's guard page.
const LARGEST_STACK_FRAME: i32 = 4000;

/// Registers for what selection adds to a line: sums of watches, masks, and parts of primitives.
const WORKING_REGISTERS: usize = 4;

/// With AVX-512, a line this long has only a masked loop: masks add next to nothing to its time.
const ALWAYS_MASKED: usize = 1500;

/// Whether this CPU runs the code for single calls, and for loops on 256 bits.
pub(crate) fn is_supported() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[derive(Clone, Copy)]
pub(crate) struct Emitter {
    pub convention: Convention,
    /// Whether to keep the instructions as text too.
    pub with_listing: bool,
}

/// What a function turned out to need of its frame.
struct Needs {
    touched: u32,
    spill_slots: u32,
}

impl Emitter {
    /// A single call, unless it needs too much of the stack.
    pub fn call(self, call: &CallLir) -> Option<MachineCode> {
        let mut pool = Pool::default();
        let call = std::iter::once(&call.speculative).chain(&call.exact);
        let attempts: Vec<_> = call
            .map(|lir| select::select(lir, Length::Xmm, false, &mut pool))
            .collect();
        let retry = pool.constant(Cell::RETRY, Length::Xmm);
        let mut assembler = self.assembler(pool, Length::Xmm);
        let entry = assembler.bytes.len();
        for code in &attempts {
            // Most need no frame. The rest are emitted again, now that its size is known.
            let (start, mut frame) = (assembler.position(), self.frame(Length::Xmm));
            let needs = emit_call(code, frame, None, &mut assembler);
            frame.saved = needs.touched & self.convention.preserved();
            if calls_out(code) || frame.saved != 0 || needs.spill_slots > 0 {
                let stack = Some(frame.stack_bytes(needs.spill_slots))
                    .filter(|&bytes| bytes <= LARGEST_STACK_FRAME)?;
                assembler.rewind(start);
                emit_call(code, frame, Some(stack), &mut assembler);
            }
        }
        assembler.unmasked(
            forms::LOAD,
            &[
                Operand::Vector(0),
                self.frame(Length::Xmm)
                    .operand(MemoryOperand::Constant(retry)),
            ],
        );
        assembler.leave();
        Some(finish(assembler, entry))
    }

    /// A line as a loop over whole vectors, and as one under a mask.
    pub fn loops(self, lir: &Lir, length: Length) -> LoopCode {
        let mut pool = Pool::default();
        let available = length.registers() - WORKING_REGISTERS;
        let vectors = lir.vectors_at_once(available);
        let whole = (length != Length::Zmm || lir.insts.len() < ALWAYS_MASKED).then(|| {
            let unrolled = lir.unrolled(vectors);
            (
                select::select(&unrolled, length, false, &mut pool),
                available.saturating_sub(unrolled.pressure()),
            )
        });
        let masked = select::select(lir, length, true, &mut pool);

        let mut assembler = self.assembler(pool, length);
        let frame = Frame {
            saved: self.convention.preserved(),
            ..self.frame(length)
        };
        let masked_entry = assembler.bytes.len();
        let mut spill_slots = emit_loop(&masked, frame, 1, 0, &mut assembler).spill_slots;
        let whole_entry = whole.map(|(code, spare)| {
            let entry = assembler.bytes.len();
            spill_slots = spill_slots
                .max(emit_loop(&code, frame, vectors, spare, &mut assembler).spill_slots);
            entry
        });
        LoopCode {
            code: finish(assembler, 0),
            whole: whole_entry,
            masked: Some(masked_entry),
            rows_at_once: vectors as usize * length.bytes() as usize / size_of::<f32>(),
            spill_bytes: frame.slot_bytes(spill_slots) as usize,
        }
    }

    /// A line as one loop without a mask, of which a pass takes no more than a chunk of rows.
    pub fn padded_loop(self, lir: &Lir, length: Length) -> LoopCode {
        let mut pool = Pool::default();
        let available = length.registers() - WORKING_REGISTERS;
        let most = CHUNK_BYTES as u32 / length.bytes() as u32;
        let vectors = lir.vectors_at_once(available).min(most);
        let unrolled = lir.unrolled(vectors);
        let code = select::select(&unrolled, length, false, &mut pool);
        let mut assembler = self.assembler(pool, length);
        let frame = Frame {
            saved: self.convention.preserved(),
            ..self.frame(length)
        };
        let entry = assembler.bytes.len();
        let spare = available.saturating_sub(unrolled.pressure());
        let spill_slots = emit_loop(&code, frame, vectors, spare, &mut assembler).spill_slots;
        LoopCode {
            code: finish(assembler, 0),
            whole: Some(entry),
            masked: None,
            rows_at_once: vectors as usize * length.bytes() as usize / size_of::<f32>(),
            spill_bytes: frame.slot_bytes(spill_slots) as usize,
        }
    }

    fn frame(self, length: Length) -> Frame {
        Frame {
            convention: self.convention,
            length,
            saved: 0,
        }
    }

    fn assembler(self, pool: Pool, length: Length) -> Assembler {
        let mut bytes = pool.bytes;
        bytes.resize(bytes.len().next_multiple_of(32), 0);
        Assembler {
            bytes,
            length,
            listing: self.with_listing.then(Vec::new),
        }
    }
}

fn finish(assembler: Assembler, entry: usize) -> MachineCode {
    let lines = assembler.listing.iter().flatten();
    MachineCode {
        listing: lines.fold(String::new(), |mut text, (offset, line)| {
            _ = writeln!(text, "{offset:6}  {line}");
            text
        }),
        bytes: assembler.bytes,
        entry,
    }
}

fn saved_registers(frame: Frame) -> impl Iterator<Item = (Operand, Operand)> {
    let slots = (0..).map(move |slot| Operand::Memory(frame.slot(slot)));
    registers::members(frame.saved)
        .map(Operand::Vector)
        .zip(slots)
}

fn save(frame: Frame, assembler: &mut Assembler) {
    saved_registers(frame)
        .for_each(|(register, slot)| assembler.unmasked(forms::STORE, &[slot, register]));
}

fn restore(frame: Frame, assembler: &mut Assembler) {
    saved_registers(frame)
        .for_each(|(register, slot)| assembler.unmasked(forms::LOAD, &[register, slot]));
}

fn calls_out(code: &[MachineInst]) -> bool {
    code.iter()
        .any(|inst| matches!(inst.opcode, Opcode::Call(_)))
}

/// `fn(slots, outputs, record) -> cell`. If it gives up, it runs on into the code that follows it,
/// with the arguments and the stack as they were.
fn emit_call(
    code: &[MachineInst],
    frame: Frame,
    stack: Option<i32>,
    assembler: &mut Assembler,
) -> Needs {
    let unwind = |assembler: &mut Assembler| {
        restore(frame, assembler);
        stack.inspect(|&stack| assembler.add(RSP, stack));
    };
    stack.inspect(|&stack| assembler.add(RSP, -stack));
    save(frame, assembler);
    if calls_out(code) {
        for (position, &argument) in frame.arguments()[..3].iter().enumerate() {
            assembler.store(Frame::saved_argument(position), argument);
        }
    }
    let mut body = Body::new(code, frame, assembler);
    body.emit();
    let (needs, exits) = (needs(&body), body.exits);
    unwind(assembler);
    assembler.leave();
    let target = assembler.bytes.len();
    exits
        .into_iter()
        .for_each(|exit| assembler.patch(exit, target));
    unwind(assembler);
    needs
}

/// The signature is [`LoopCode`]'s. `spare` registers may hold constants.
fn emit_loop(
    code: &[MachineInst],
    frame: Frame,
    vectors: u32,
    spare: usize,
    assembler: &mut Assembler,
) -> Needs {
    let [_, memory, offset, end] = frame.arguments();
    save(frame, assembler);
    assembler.load_address(POOL, Memory::Code(frame.pool_bias()));
    if code
        .iter()
        .any(|inst| matches!(inst.opcode, Opcode::LiveRows))
    {
        assembler.load(MASK_POINTER, Memory::Based(memory, 0));
    }
    let mut body = Body::new(code, frame, assembler);
    body.registers.pin(spare, body.assembler);
    let top = body.assembler.bytes.len();
    body.emit();
    let (needs, exits) = (needs(&body), body.exits);
    assembler.add(offset, vectors as i32 * frame.length.bytes());
    assembler.compare(offset, end);
    let again = assembler.jump_if(Condition::Below);
    assembler.patch(again, top);

    let target = assembler.bytes.len();
    exits
        .into_iter()
        .for_each(|exit| assembler.patch(exit, target));
    assembler.copy(RAX, offset);
    restore(frame, assembler);
    assembler.zero_upper_halves();
    assembler.leave();
    needs
}

fn needs(body: &Body) -> Needs {
    Needs {
        touched: body.registers.touched,
        spill_slots: body.registers.spill_slots,
    }
}
