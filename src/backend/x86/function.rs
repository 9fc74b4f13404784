//! Whole functions: a body between its prologue and its epilogues.

use super::assembler::{Assembler, Condition};
use super::body::{Body, MASK_POINTER};
use super::forms;
use super::frame::{Convention, Frame, POOL};
use super::inst::{MachineInst, Opcode};
use super::operand::{Length, Memory, Operand, RAX, RSP};
use super::registers::Needs;
use super::unwind::Prologue;

pub(super) fn calls_out(code: &[MachineInst]) -> bool {
    let mut opcodes = code.iter().map(|inst| inst.opcode);
    opcodes.any(|opcode| matches!(opcode, Opcode::Call(_)))
}

/// `fn(slots, outputs, record) -> cell`. If it bails out, it runs on into the code that follows it,
/// with the arguments and the stack as they were.
pub(super) fn emit_call(code: &[MachineInst], frame: Frame, assembler: &mut Assembler) -> Needs {
    let prologue = emit_prologue(frame, assembler);
    if calls_out(code) {
        for (position, &argument) in frame.arguments()[..3].iter().enumerate() {
            assembler.store(Frame::saved_argument(position), argument);
        }
    }
    let mut body = Body::new(code, frame, assembler);
    body.emit();
    let (needs, exits) = (body.registers.needs(), body.exits);
    restore_registers(frame, assembler);
    emit_return(frame, assembler);

    let target = assembler.bytes.len();
    for exit in exits {
        assembler.patch(exit, target);
    }
    restore_registers(frame, assembler);
    if frame.stack_bytes > 0 {
        assembler.add(RSP, frame.stack_bytes);
    }
    end_function(prologue, frame, assembler);
    needs
}

/// The signature is [`LoopCode`](crate::backend::code::LoopCode)'s. A pass takes this many
/// `vectors` of rows, and `spare` registers may hold constants.
pub(super) fn emit_loop(
    code: &[MachineInst],
    frame: Frame,
    vectors: u32,
    spare: usize,
    assembler: &mut Assembler,
) -> Needs {
    let [_, memory, offset, end] = frame.arguments();
    let prologue = emit_prologue(frame, assembler);
    assembler.load_address(POOL, Memory::Code(frame.pool_bias()));
    if code.iter().any(|it| matches!(it.opcode, Opcode::LiveRows)) {
        assembler.load(MASK_POINTER, Memory::Based(memory, 0));
    }
    let mut body = Body::new(code, frame, assembler);
    body.registers.pin(spare, body.assembler);
    let top = body.assembler.bytes.len();
    body.emit();
    let (needs, exits) = (body.registers.needs(), body.exits);
    assembler.add(offset, vectors as i32 * frame.length.bytes());
    assembler.compare(offset, end);
    let again = assembler.jump_if(Condition::Below);
    assembler.patch(again, top);

    let target = assembler.bytes.len();
    for exit in exits {
        assembler.patch(exit, target);
    }
    assembler.copy(RAX, offset);
    restore_registers(frame, assembler);
    assembler.zero_upper_halves();
    emit_return(frame, assembler);
    end_function(prologue, frame, assembler);
    needs
}

fn emit_prologue(frame: Frame, assembler: &mut Assembler) -> Prologue {
    let mut prologue = Prologue::new(assembler.bytes.len());
    if frame.stack_bytes > 0 {
        assembler.add(RSP, -frame.stack_bytes);
        prologue.allocated(assembler.bytes.len(), frame.stack_bytes);
    }
    assembler.length = Length::Xmm;
    for (register, offset) in frame.saved_registers() {
        let slot = Operand::Memory(Memory::Based(RSP, offset));
        assembler.unmasked(forms::STORE, &[slot, Operand::Vector(register)]);
        prologue.saved(assembler.bytes.len(), register, offset);
    }
    assembler.length = frame.length;
    prologue
}

fn restore_registers(frame: Frame, assembler: &mut Assembler) {
    assembler.length = Length::Xmm;
    for (register, offset) in frame.saved_registers() {
        let slot = Operand::Memory(Memory::Based(RSP, offset));
        assembler.unmasked(forms::LOAD, &[Operand::Vector(register), slot]);
    }
    assembler.length = frame.length;
}

/// Windows recognises an epilogue by its instructions, so no padding may come between these two.
fn emit_return(frame: Frame, assembler: &mut Assembler) {
    const ADD_AND_RET_BYTES: usize = 8;
    if frame.stack_bytes > 0 {
        assembler.keep_together(ADD_AND_RET_BYTES);
        assembler.add(RSP, frame.stack_bytes);
    }
    assembler.leave();
}

fn end_function(prologue: Prologue, frame: Frame, assembler: &mut Assembler) {
    if frame.convention == Convention::Windows && frame.stack_bytes > 0 {
        assembler.prologues.push((prologue, assembler.bytes.len()));
    }
}
