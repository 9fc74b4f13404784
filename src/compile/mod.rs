//! The pipeline from sources to something that runs.

mod compiled;
mod evaluate;
mod info;
mod plan;
mod plans;

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use crate::backend::native;
use crate::base::error::Error;
use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::ir::options::{Backend, Options};
use crate::ir::{self, Definitions, Function, Inst, Shape};
use crate::state::Registry;
use crate::syntax::{self, tree::Statements};
use crate::value::cell::Cell;

pub(crate) use compiled::{Body, Compiled};
pub(crate) use evaluate::{Outcome, Terms};
pub use info::{Info, Stage};
pub(crate) use plan::{Plan, Vectorised};
pub(crate) use plans::make_plans;

#[derive(Clone, Copy)]
pub(crate) struct Compiler<'a> {
    pub registry: &'a Arc<Registry>,
    pub definitions: &'a Definitions,
    pub options: &'a Options,
    pub tokens: Option<&'a syntax::TokenCache>,
}

impl Compiler<'_> {
    pub fn one(&self, sources: &[&str], shape: Shape) -> Result<Arc<Compiled>, Error> {
        let mut compiled = self.prepare(sources, shape)?;
        generate(vec![&mut compiled], &self.registry.limits);
        Ok(Arc::new(compiled))
    }

    /// Compiles each distinct source once.
    pub fn all(&self, sources: &[&str]) -> Vec<Result<Arc<Compiled>, Error>> {
        let wanted = sources
            .iter()
            .map(|source| (source, *self, std::slice::from_ref(source)));
        compile_many(wanted, Shape::Program, &self.registry.limits)
    }

    /// A group out of a function that was built, not written. It is meant for batches over padded
    /// columns, and so gets no native code for single evaluations.
    #[cfg(feature = "play")]
    pub fn composed(&self, generic: Function) -> Arc<Compiled> {
        let mut compiled = Compiled::new(&[], Shape::Group, generic, self.registry, self.options);
        compiled.fallback = Some(Fallback::Requested);
        compiled.tail = crate::backend::Tail::Padded;
        // Without calls or loops it seldom goes row by row, and the generic function serves then.
        let loops = |inst: &Inst| matches!(inst, Inst::Loop { .. });
        if (!compiled.is_self_contained || compiled.generic.insts.iter().any(loops))
            && let Ok(specialised) = compiled.specialise(None)
        {
            compiled.body = Body::Specialised(Box::new(specialised));
        }
        Arc::new(compiled)
    }

    /// Parses and resolves.
    pub fn generic(&self, sources: &[&str], shape: Shape) -> Result<Function, Error> {
        let (limits, rules) = (&self.registry.limits, self.options.rules());
        let number = |index: usize, error: Error| match shape {
            Shape::Program => error,
            Shape::Group => error.in_output(index),
        };
        let locate = |index: usize, error: Error| number(index, error.in_source(sources[index]));
        let parse = |(index, source)| {
            limits
                .check_source(source)
                .map_err(|error| number(index, error))?;
            syntax::parse_with(source, &rules, limits.nesting, self.tokens)
                .map_err(|error| locate(index, error))
        };
        let trees: Vec<Statements> = sources
            .iter()
            .copied()
            .enumerate()
            .map(parse)
            .collect::<Result<_, _>>()?;
        ir::resolve(
            &trees,
            shape,
            self.options,
            self.registry,
            self.definitions,
            locate,
        )
    }

    /// Everything short of native code.
    pub fn prepare(&self, sources: &[&str], shape: Shape) -> Result<Compiled, Error> {
        let generic = self.generic(sources, shape)?;
        let mut compiled = Compiled::new(sources, shape, generic, self.registry, self.options);
        let wants_native = self.options.backend != Backend::Interpreter;
        if !wants_native && !self.options.optimise {
            compiled.fallback = Some(Fallback::Requested);
            return Ok(compiled);
        }
        match compiled.specialise(None) {
            Err(reason) => compiled.fallback = Some(reason),
            Ok(specialised) => {
                compiled.fallback = match wants_native {
                    true => native::check(&specialised, &self.registry.limits).err(),
                    false => Some(Fallback::Requested),
                };
                compiled.body = match constants(&specialised).filter(|_| self.options.optimise) {
                    Some(cells) => Body::Constant(cells),
                    None => Body::Specialised(Box::new(specialised)),
                };
            }
        }
        Ok(compiled)
    }
}

/// Gives native code, in one module, to each program that can have it.
fn generate(mut programs: Vec<&mut Compiled>, limits: &Limits) {
    programs.retain(|compiled| compiled.fallback.is_none() && compiled.specialised().is_some());
    let functions: Vec<_> = (programs.iter())
        .filter_map(|compiled| Some((compiled.specialised()?, &compiled.options)))
        .collect();
    if functions.is_empty() {
        return;
    }
    match native::compile(&functions, limits) {
        Ok(natives) => (programs.into_iter().zip(natives))
            .for_each(|(compiled, native)| compiled.body = Body::Native(native)),
        Err(reason) => programs
            .into_iter()
            .for_each(|compiled| compiled.fallback = Some(reason)),
    }
}

/// Compiles many programs or groups of one engine into one module. Of several with the same key,
/// only the first is compiled.
pub(crate) fn compile_many<'a, K: Hash + Eq>(
    wanted: impl Iterator<Item = (K, Compiler<'a>, &'a [&'a str])>,
    shape: Shape,
    limits: &Limits,
) -> Vec<Result<Arc<Compiled>, Error>> {
    let mut distinct = Vec::new();
    let mut seen: HashMap<K, usize> = HashMap::default();
    // On one thread, so that names get their slots in the same order every time.
    let position = |(key, compiler, sources): (K, Compiler, _)| {
        *seen.entry(key).or_insert_with(|| {
            distinct.push(compiler.prepare(sources, shape));
            distinct.len() - 1
        })
    };
    let positions: Vec<usize> = wanted.map(position).collect();
    generate(distinct.iter_mut().flatten().collect(), limits);
    let distinct: Vec<_> = distinct
        .into_iter()
        .map(|compiled| compiled.map(Arc::new))
        .collect();
    positions
        .into_iter()
        .map(|position| distinct[position].clone())
        .collect()
}

/// All that a specialised function gives, if it does nothing but give constants.
fn constants(specialised: &Function) -> Option<Box<[Cell]>> {
    let mut cells: Vec<Cell> = Vec::new();
    for inst in &specialised.insts {
        match *inst {
            Inst::Const(_) => {}
            Inst::Output(_, value) | Inst::Return(value) => {
                match specialised.insts[value.index()] {
                    Inst::Const(cell) => cells.push(cell),
                    _ => return None,
                }
            }
            _ => return None,
        }
    }
    specialised.guards.is_empty().then(|| cells.into())
}
