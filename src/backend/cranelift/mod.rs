//! Native code, through Cranelift.

mod fused;
mod isa;
mod lower;
mod module;
mod native;
mod speculation;
#[cfg(test)]
mod tests;
mod vector;

use cranelift_codegen::isa::TargetIsa;

use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::ir::{Function, Inst};
use module::{Generator, MachineCode, Module};

pub(crate) use fused::compile_loops;
pub(crate) use native::{FusedLoop, Native, Shortcut};

/// Whether a plain function can have native code.
pub(crate) fn check(function: &Function, limits: &Limits) -> Result<(), Fallback> {
    isa::host(true)?;
    match size(function) <= limits.native_instructions {
        true => Ok(()),
        false => Err(Fallback::TooLarge),
    }
}

/// How many instructions of arithmetic would take Cranelift as long.
fn size(function: &Function) -> usize {
    let count = |is_kind: fn(&&Inst) -> bool| function.insts.iter().filter(is_kind).count();
    let joins: usize = count(|inst| {
        matches!(
            inst,
            Inst::If { .. } | Inst::Exit { .. } | Inst::Loop { .. }
        )
    });
    let checks: usize =
        function.guards.len() + count(|inst| matches!(inst, Inst::Call(_) | Inst::Charge(_)));
    let arguments: usize = function.sites.iter().map(|site| site.arguments.len()).sum();
    // Wherever paths join, each local may need a move.
    let moves: usize = joins.saturating_mul(function.locals as usize);
    function.insts.len() + arguments + 3 * (joins + checks) + moves / 4
}

/// Compiles plain functions into one module.
pub(crate) fn compile(
    functions: &[&Function],
    optimise: bool,
    limits: &Limits,
) -> Result<Vec<Native>, Fallback> {
    compile_for(isa::host(optimise)?, functions, limits)
}

fn compile_for(
    isa: &isa::Isa,
    functions: &[&Function],
    limits: &Limits,
) -> Result<Vec<Native>, Fallback> {
    let permit: module::Permit = module::Permit::take(limits)?;
    let code: Vec<MachineCode> = generate(&**isa, functions, limits.work)?;
    let entries = Module::link(isa, &code, permit)?.into_iter().zip(functions);
    Ok(entries
        .map(|(entry, function)| Native::new(entry, function))
        .collect())
}

fn generate(
    isa: &dyn TargetIsa,
    functions: &[&Function],
    work: usize,
) -> Result<Vec<MachineCode>, Fallback> {
    let some = |functions: &[&Function]| -> Result<Vec<MachineCode>, Fallback> {
        let mut generator: Generator = Generator::new(isa);
        functions
            .iter()
            .map(|function| generator.generate(|builder| lower::lower(function, work, builder)))
            .collect()
    };
    #[cfg(feature = "parallel")]
    {
        use rayon::prelude::*;

        /// Enough to be worth a thread, and a generator of their own.
        const CHUNK: usize = 64;
        if functions.len() > CHUNK {
            let chunks: Vec<Vec<MachineCode>> = functions
                .par_chunks(CHUNK)
                .map(some)
                .collect::<Result<_, _>>()?;
            return Ok(chunks.into_iter().flatten().collect());
        }
    }
    some(functions)
}

/// A plain function as Cranelift's IR, or as assembly.
pub(crate) fn dump(
    function: &Function,
    optimise: bool,
    limits: &Limits,
    assembly: bool,
) -> Option<String> {
    let generator: Generator = Generator::new(&**isa::host(optimise).ok()?);
    generator.dump(assembly, |builder| {
        lower::lower(function, limits.work, builder)
    })
}
