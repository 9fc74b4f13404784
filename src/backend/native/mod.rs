//! Native code: which generator makes it, where it lives, and the ways in.

mod call;
mod loops;
mod module;
mod pages;
mod quota;
#[cfg(test)]
pub(super) mod tests;

use super::Tail;
use super::code::{LoopCode, MachineCode};
use super::cranelift::{self, isa};
use super::kernels::Width;
#[cfg(target_arch = "x86_64")]
use super::x86::{self, Convention, Emitter, Length};
use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::base::threads;
use crate::ir::options::Options;
use crate::ir::{Function, Inst};
use crate::vector::lir::{CallLir, Lir};
use crate::vector::{Schedule, Stage};
use quota::Permit;

pub(crate) use call::{Native, RecordCall, Shortcut};
pub(crate) use loops::Loop;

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
    let largest = match function.insts.iter().all(is_straight) {
        true => limits.native_instructions,
        false => limits
            .native_instructions
            .min(1024 + 4 * function.source_bytes),
    };
    match cranelift::size(function) <= largest && function.tables.is_empty() {
        true => Ok(()),
        false => Err(Fallback::TooLarge),
    }
}

/// Our own generator, if it suits the CPU and the options allow more than every CPU has.
#[cfg(target_arch = "x86_64")]
fn emitter(max_vector_bits: u32, with_listing: bool) -> Option<Emitter> {
    let convention = Convention::HOST;
    (max_vector_bits >= 128 && x86::is_supported()).then_some(Emitter {
        convention,
        with_listing,
    })
}

fn function_code(
    specialised: &Function,
    options: &Options,
    limits: &Limits,
    with_listing: bool,
) -> Option<MachineCode> {
    #[cfg(target_arch = "x86_64")]
    if let Some(emitter) = emitter(options.max_vector_bits, with_listing)
        && let Some(code) = CallLir::of_function(specialised).and_then(|lir| emitter.call(&lir))
    {
        return Some(code);
    }
    cranelift::function(
        &**isa::host(options.optimise).ok()?,
        specialised,
        limits.work,
        with_listing,
    )
}

fn loop_code(lir: &Lir, width: Width, tail: Tail, with_listing: bool) -> Option<LoopCode> {
    #[cfg(target_arch = "x86_64")]
    if let (Some(emitter), bits @ 256..) = (emitter(width.bits(), with_listing), width.bits()) {
        let length = if bits == 512 {
            Length::Zmm
        } else {
            Length::Ymm
        };
        return Some(match tail {
            Tail::Masked => emitter.loops(lir, length),
            Tail::Padded => emitter.padded_loop(lir, length),
        });
    }
    // Cranelift's loops have no masks in any case.
    _ = tail;
    // Kernels on wider vectors beat a loop on narrow ones. And Cranelift's optimiser would undo
    // the interleaving, and has little else to find here.
    let isa = isa::host(false).ok().filter(|_| width.bits() == 128)?;
    cranelift::whole_loop(&**isa, lir, with_listing)
}

/// Compiles specialised functions, of which there is at least one, into one module.
pub(crate) fn compile(
    functions: &[(&Function, &Options)],
    limits: &Limits,
) -> Result<Vec<Native>, Fallback> {
    let permit = Permit::take(limits)?;
    let code = threads::map(functions, |(specialised, options)| {
        function_code(specialised, options, limits, false)
    });
    let code: Vec<MachineCode> = code
        .into_iter()
        .collect::<Option<_>>()
        .ok_or(Fallback::NoCodeGenerator)?;
    let entries = module::link(code.iter(), permit)?
        .into_iter()
        .zip(functions);
    Ok(entries
        .map(|(entry, (specialised, _))| Native::new(entry, specialised))
        .collect())
}

/// Compiles a branch-free function for records that hold these slots.
pub(crate) fn compile_record(
    flat: &Function,
    fields: &[u32],
    draws: bool,
    options: &Options,
    limits: &Limits,
) -> Option<RecordCall> {
    let (permit, lir) = (
        Permit::take(limits).ok()?,
        CallLir::of_record(flat, fields, draws)?,
    );
    #[cfg(target_arch = "x86_64")]
    let own = emitter(options.max_vector_bits, false).and_then(|emitter| emitter.call(&lir));
    #[cfg(not(target_arch = "x86_64"))]
    let own = None;
    let code = own.or_else(|| cranelift::call(&**isa::host(options.optimise).ok()?, &lir))?;
    let entry = module::link([&code].into_iter(), permit).ok()?.pop()?;
    Some(RecordCall::new(entry, flat, fields.len()))
}

/// Compiles stages into one module. Kernels run those that get no loop.
pub(crate) fn compile_loops(
    stages: &[(&Schedule, &Stage, Width, Tail)],
    limits: &Limits,
) -> Vec<Option<Loop>> {
    let linked = || {
        let permit = Permit::take(limits).ok()?;
        let code = threads::map(stages, |&(schedule, stage, width, tail)| {
            loop_code(&Lir::of_stage(schedule, stage)?, width, tail, false)
        });
        code.iter().flatten().next()?;
        let mut entries = module::link(code.iter().flatten().map(|code| &code.code), permit)
            .ok()?
            .into_iter();
        Some(
            code.into_iter()
                .map(|code| code.and_then(|code| Some(Loop::new(entries.next()?, &code))))
                .collect(),
        )
    };
    linked().unwrap_or_else(|| stages.iter().map(|_| None).collect())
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
    cranelift::clif(
        &**isa::host(options.optimise).ok()?,
        specialised,
        limits.work,
    )
}

/// A stage's loop as a line, and as assembly.
pub(crate) fn dump_loop(schedule: &Schedule, stage: &Stage, width: Width) -> Option<[String; 2]> {
    let lir = Lir::of_stage(schedule, stage)?;
    Some([
        lir.to_string(),
        loop_code(&lir, width, Tail::Masked, true)?.code.listing,
    ])
}
