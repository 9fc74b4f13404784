//! Native code: which generator makes it, where it lives, and the ways in.
#![allow(unsafe_code)]

mod call;
mod generate;
mod loops;
mod module;
mod pages;
mod provider;
mod quota;
#[cfg(test)]
pub(super) mod tests;
#[cfg(windows)]
mod unwind;

use super::Tail;
use super::code::MachineCode;
use super::kernels::Width;
use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::base::threads;
use crate::ir::Function;
use crate::ir::options::Options;
use crate::vector::lir::{CallLir, Lir};
use crate::vector::{Schedule, Stage};
use quota::Permit;

pub(crate) use call::{Native, RecordCall, Shortcut};
pub(crate) use generate::{check, dump_assembly, dump_clif, dump_loop};
pub(crate) use loops::Loop;

/// Compiles specialised functions, of which there is at least one, into one module.
pub(crate) fn compile(
    functions: &[(&Function, &Options)],
    limits: &Limits,
) -> Result<Vec<Native>, Fallback> {
    let permit = Permit::take(limits)?;
    let code = threads::map(functions, |(specialised, options)| {
        generate::function_code(specialised, options, limits, false)
    });
    let code: Option<Vec<&MachineCode>> = code.iter().map(Option::as_ref).collect();
    let entries = module::link(&code.ok_or(Fallback::NoCodeGenerator)?, permit)?;
    // SAFETY: the entries are in the order of the functions that they were made from.
    let native = |(entry, &(specialised, _))| unsafe { Native::new(entry, specialised) };
    Ok(entries.into_iter().zip(functions).map(native).collect())
}

/// Compiles a branch-free function for records that hold these slots.
pub(crate) fn compile_record(
    flat: &Function,
    fields: &[u32],
    draws: bool,
    options: &Options,
    limits: &Limits,
) -> Option<RecordCall> {
    let permit = Permit::take(limits).ok()?;
    let code = generate::record_code(&CallLir::of_record(flat, fields, draws)?, options)?;
    let entry = module::link(&[&code], permit).ok()?.pop()?;
    // SAFETY: the code was made from this function, for these fields.
    Some(unsafe { RecordCall::new(entry, flat, fields.len()) })
}

/// Compiles stages into one module. Kernels run those that get no loop.
pub(crate) fn compile_loops(
    stages: &[(&Schedule, &Stage, Width, Tail)],
    limits: &Limits,
) -> Vec<Option<Loop>> {
    link_loops(stages, limits).unwrap_or_else(|| stages.iter().map(|_| None).collect())
}

fn link_loops(
    stages: &[(&Schedule, &Stage, Width, Tail)],
    limits: &Limits,
) -> Option<Vec<Option<Loop>>> {
    let permit = Permit::take(limits).ok()?;
    let loops = threads::map(stages, |&(schedule, stage, width, tail)| {
        generate::loop_code(&Lir::of_stage(schedule, stage)?, width, tail, false)
    });
    let code: Vec<&MachineCode> = loops.iter().flatten().map(|it| &it.code).collect();
    code.first()?;
    let mut entries = module::link(&code, permit).ok()?.into_iter();
    let linked = loops.iter().zip(stages).map(|(code, (schedule, ..))| {
        let code = code.as_ref()?;
        // SAFETY: the entries are in the order of the loops, each made from its schedule.
        Some(unsafe { Loop::new(entries.next()?, code, &schedule.tables) })
    });
    Some(linked.collect())
}
