//! Machine code through Cranelift: for functions that branch, and for LIR on 128-bit vectors.

mod generator;
mod imports;
pub(super) mod isa;
mod lir;
mod lower;
mod speculation;
mod vector;

use cranelift_codegen::isa::TargetIsa;

use super::code::{LoopCode, MachineCode};
use crate::ir::{Function, Inst};
use crate::vector::lir::{CallLir, Lir};
use generator::Generator;
use lir::Machine;

/// How many instructions of arithmetic would take Cranelift as long.
pub(super) fn size(function: &Function) -> usize {
    let count = |is_kind: fn(&&Inst) -> bool| function.insts.iter().filter(is_kind).count();
    let joins = count(|inst| {
        matches!(
            inst,
            Inst::If { .. } | Inst::Exit { .. } | Inst::Loop { .. }
        )
    });
    let checks =
        function.guards.len() + count(|inst| matches!(inst, Inst::Call(_) | Inst::Charge(_)));
    let arguments: usize = function.sites.iter().map(|site| site.arguments.len()).sum();
    // Wherever paths join, each local may need a move.
    let moves = joins.saturating_mul(function.locals as usize);
    // Its time grows with the square of the number of calls, and of the depth of loops.
    let calls = function.sites.len();
    let squares = calls.saturating_mul(calls) / 3 + 16 * loop_depths(function);
    function.insts.len() + arguments + 3 * (joins + checks) + moves / 4 + squares
}

/// For each loop, how many enclose it, all added up.
fn loop_depths(function: &Function) -> usize {
    let (mut depth, mut total) = (0, 0);
    for inst in &function.insts {
        match inst {
            Inst::Loop { .. } => (total, depth) = (total + depth, depth + 1),
            Inst::EndLoop { .. } => depth -= 1,
            _ => {}
        }
    }
    total
}

/// A specialised function with this budget of work.
pub(super) fn function(
    isa: &dyn TargetIsa,
    specialised: &Function,
    work: usize,
    with_listing: bool,
) -> Option<MachineCode> {
    Generator::new(isa, with_listing)
        .machine_code(|builder| lower::lower(specialised, work, builder))
}

pub(super) fn function_clif(
    isa: &dyn TargetIsa,
    specialised: &Function,
    work: usize,
) -> Option<String> {
    Generator::new(isa, false).clif(|builder| lower::lower(specialised, work, builder))
}

pub(super) fn call(isa: &dyn TargetIsa, call: &CallLir, with_listing: bool) -> Option<MachineCode> {
    Generator::new(isa, with_listing)
        .machine_code(|builder| lir::lower_call(call, isa.has_native_fma(), builder))
}

pub(super) fn call_clif(isa: &dyn TargetIsa, call: &CallLir) -> Option<String> {
    Generator::new(isa, false).clif(|builder| lir::lower_call(call, isa.has_native_fma(), builder))
}

/// LIR as a loop over whole vectors.
pub(super) fn whole_loop(isa: &dyn TargetIsa, lir: &Lir, with_listing: bool) -> Option<LoopCode> {
    /// The registers for the LIR's own values, which leaves some for constants and range checks.
    const REGISTERS: usize = if cfg!(target_arch = "aarch64") {
        24
    } else {
        14
    };
    // A pass must not be longer than the chunks in which a run's last rows are padded.
    let vectors = lir.vectors_at_once(REGISTERS).min(4);
    let scheduled = lir.scheduled(REGISTERS / vectors as usize, vectors);
    let unrolled = scheduled.with_late_checks().unrolled(vectors);
    let machine = Machine {
        has_fma: isa.has_native_fma(),
        spare_registers: REGISTERS.saturating_sub(unrolled.pressure()),
    };
    Some(LoopCode {
        code: Generator::new(isa, with_listing)
            .machine_code(|builder| lir::lower_loop(&unrolled, vectors, machine, builder))?,
        whole: Some(0),
        masked: None,
        rows_at_once: 4 * vectors as usize,
        spill_bytes: 0,
    })
}
