//! A code generator for LIR on AVX2 and AVX-512, whose vectors Cranelift does not have.
//!
//! With no control flow there is little to do: [`select`] picks instructions, [`body`] gives them
//! [`registers`], and the [`assembler`] encodes them. That is also several times quicker than
//! Cranelift, so single calls come here too if they do not branch.

mod assembler;
mod body;
mod encoding;
mod forms;
mod frame;
mod function;
mod inst;
mod operand;
mod pool;
mod registers;
mod select;
#[cfg(test)]
mod tests;
mod unwind;

use super::Tail;
use super::code::{CHUNK_BYTES, LoopCode, MachineCode};
use crate::value::cell::Cell;
use crate::vector::lir::{CallLir, Lir};
use assembler::Assembler;
use frame::Frame;
use function::{calls_out, emit_call, emit_loop};
use inst::MemoryOperand;
use operand::Operand;
use pool::Pool;
use select::select;

pub(super) use frame::Convention;
pub(super) use operand::Length;

/// A larger frame could step over the stack's guard page.
const LARGEST_STACK_FRAME: i32 = 4000;

/// Registers for what selection adds: the sums of range checks, masks, and parts of primitives.
const WORKING_REGISTERS: usize = 2;

/// With AVX-512, a body this long has only a masked loop: masks add next to nothing to its time.
const ALWAYS_MASKED: usize = 1500;

/// Whether this CPU runs the code for single calls, and for loops on 256 bits.
pub(super) fn is_supported() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[derive(Clone, Copy)]
pub(super) struct Emitter {
    pub convention: Convention,
    /// Whether to keep the instructions as text too.
    pub with_listing: bool,
}

impl Emitter {
    /// A single call, unless it needs too much of the stack.
    pub fn call(self, call: &CallLir) -> Option<MachineCode> {
        let mut pool = Pool::default();
        let attempts: Vec<_> = call
            .attempts()
            .map(|lir| select(lir, Length::Xmm, false, &mut pool))
            .collect();
        let retry = MemoryOperand::Constant(pool.constant(Cell::RETRY, Length::Xmm));
        let mut assembler = Assembler::new(pool.bytes, Length::Xmm, self.with_listing);
        let (entry, frameless) = (assembler.entry(), Frame::new(self.convention, Length::Xmm));
        for code in &attempts {
            // Most need no frame. The rest are emitted again, now that its size is known.
            let start = assembler.bytes.len();
            let needs = emit_call(code, frameless, &mut assembler);
            let saved = needs.touched & self.convention.preserved();
            if calls_out(code) || saved != 0 || needs.spill_slots > 0 {
                let frame = Frame { saved, ..frameless }.with_stack(needs.spill_slots);
                if frame.stack_bytes > LARGEST_STACK_FRAME {
                    return None;
                }
                assembler.rewind(start);
                emit_call(code, frame, &mut assembler);
            }
        }
        assembler.unmasked(forms::LOAD, &[Operand::Vector(0), frameless.operand(retry)]);
        assembler.leave();
        Some(assembler.finish(entry))
    }

    /// A loop over whole vectors and, unless the columns are padded, another under a mask.
    pub fn loops(self, lir: &Lir, length: Length, tail: Tail) -> LoopCode {
        let mut pool = Pool::default();
        let available = length.registers() - WORKING_REGISTERS;
        let mut vectors = lir.vectors_at_once(available);
        if tail == Tail::Padded {
            // The padding is less than a chunk.
            vectors = vectors.min(CHUNK_BYTES as u32 / length.bytes() as u32);
        }
        let lir = &lir.scheduled(available / vectors as usize, vectors);
        let is_long = length == Length::Zmm && lir.insts.len() >= ALWAYS_MASKED;
        let whole = (tail == Tail::Padded || !is_long).then(|| {
            let unrolled = lir.unrolled(vectors);
            let spare = available.saturating_sub(vectors as usize * lir.pressure());
            (select(&unrolled, length, false, &mut pool), spare)
        });
        let masked = (tail == Tail::Masked).then(|| select(lir, length, true, &mut pool));

        let mut assembler = Assembler::new(pool.bytes, length, self.with_listing);
        let (frame, mut spill_slots) = (self.loop_frame(length), 0);
        let mut emit = |code: &[_], vectors: u32, spare: usize| {
            let entry = assembler.entry();
            let needs = emit_loop(code, frame, vectors, spare, &mut assembler);
            spill_slots = needs.spill_slots.max(spill_slots);
            entry
        };
        LoopCode {
            masked: masked.map(|code| emit(&code, 1, 0)),
            whole: whole.map(|(code, spare)| emit(&code, vectors, spare)),
            code: assembler.finish(0),
            rows_at_once: vectors as usize * length.bytes() as usize / size_of::<f32>(),
            spill_bytes: spill_slots as usize * length.bytes() as usize,
        }
    }

    /// A loop spills to memory that it is given, and needs the stack only to save registers.
    fn loop_frame(self, length: Length) -> Frame {
        let frame = Frame::new(self.convention, length);
        match self.convention.preserved() {
            0 => frame,
            saved => Frame { saved, ..frame }.with_stack(0),
        }
    }
}
