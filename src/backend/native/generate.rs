//! Which generator makes each kind of code.

use crate::backend::Tail;
use crate::backend::code::{LoopCode, MachineCode};
use crate::backend::cranelift::{self, isa};
use crate::backend::kernels::Width;
#[cfg(target_arch = "x86_64")]
use crate::backend::x86::{self, Convention, Emitter, Length};
use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::ir::options::Options;
use crate::ir::{Function, Inst};
use crate::vector::lir::{CallLir, Lir};
use crate::vector::{Schedule, Stage};

/// Whether a specialised function can have native code.
pub(crate) fn check(function: &Function, limits: &Limits) -> Result<(), Fallback> {
    isa::host(true)?;
    // Only Cranelift takes branches and calls, and it is slow enough for a short source to stall it.
    let is_straight = |inst: &Inst| {
        !matches!(
            inst,
            Inst::If { .. } | Inst::Loop { .. } | Inst::Call(_) | Inst::Charge(_)
        )
    };
    let mut largest = limits.native_instructions;
    if !function.insts.iter().all(is_straight) {
        largest = largest.min(1024 + 4 * function.source_bytes);
    }
    match cranelift::size(function) <= largest && function.tables.is_empty() {
        true => Ok(()),
        false => Err(Fallback::TooLarge),
    }
}

#[cfg(target_arch = "x86_64")]
fn emitter(with_listing: bool) -> Option<Emitter> {
    x86::is_supported().then_some(Emitter {
        convention: Convention::HOST,
        with_listing,
    })
}

/// Whether Cranelift is quick enough on a call whose math has been expanded inline.
fn suits_cranelift(call: &CallLir, limits: &Limits) -> bool {
    call.speculative.insts.len() <= limits.native_instructions
}

/// A single call through a context. Whatever has no LIR is lowered from the IR itself.
pub(super) fn function_code(
    specialised: &Function,
    options: &Options,
    limits: &Limits,
    with_listing: bool,
) -> Option<MachineCode> {
    let isa = &**isa::host(options.optimise).ok()?;
    let straight = CallLir::of_function(specialised).and_then(|call| {
        own_call(&call, options, with_listing).or_else(|| {
            suits_cranelift(&call, limits).then(|| cranelift::call(isa, &call, with_listing))?
        })
    });
    straight.or_else(|| cranelift::function(isa, specialised, limits.work, with_listing))
}

pub(super) fn record_code(call: &CallLir, options: &Options) -> Option<MachineCode> {
    let isa = &**isa::host(options.optimise).ok()?;
    own_call(call, options, false).or_else(|| cranelift::call(isa, call, false))
}

#[cfg(target_arch = "x86_64")]
fn own_call(call: &CallLir, options: &Options, with_listing: bool) -> Option<MachineCode> {
    let is_allowed = options.backend != crate::ir::options::Backend::Cranelift;
    emitter(with_listing).filter(|_| is_allowed)?.call(call)
}

#[cfg(not(target_arch = "x86_64"))]
fn own_call(_: &CallLir, _: &Options, _: bool) -> Option<MachineCode> {
    None
}

pub(super) fn loop_code(
    lir: &Lir,
    width: Width,
    tail: Tail,
    with_listing: bool,
) -> Option<LoopCode> {
    #[cfg(target_arch = "x86_64")]
    match width.bits() {
        512 => return Some(emitter(with_listing)?.loops(lir, Length::Zmm, tail)),
        256 => return Some(emitter(with_listing)?.loops(lir, Length::Ymm, tail)),
        _ => {}
    }
    // Cranelift's loops have one width, and no masks.
    _ = (width, tail);
    // Its optimiser would undo the interleaving, and has little else to find here.
    cranelift::whole_loop(&**isa::host(false).ok()?, lir, with_listing)
}

pub(crate) fn dump_assembly(
    specialised: &Function,
    options: &Options,
    limits: &Limits,
) -> Option<String> {
    Some(function_code(specialised, options, limits, true)?.listing)
}

pub(crate) fn dump_clif(
    specialised: &Function,
    options: &Options,
    limits: &Limits,
) -> Option<String> {
    let isa = &**isa::host(options.optimise).ok()?;
    match CallLir::of_function(specialised).filter(|call| suits_cranelift(call, limits)) {
        Some(call) => cranelift::call_clif(isa, &call),
        None => cranelift::function_clif(isa, specialised, limits.work),
    }
}

/// A stage's loop as LIR, and as assembly.
pub(crate) fn dump_loop(schedule: &Schedule, stage: &Stage, width: Width) -> Option<[String; 2]> {
    let lir = Lir::of_stage(schedule, stage)?;
    let code = loop_code(&lir, width, Tail::Masked, true)?.code;
    Some([lir.to_string(), code.listing])
}
