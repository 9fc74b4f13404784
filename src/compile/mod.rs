//! The pipeline from sources to something that runs.

mod evaluate;
mod info;

use std::sync::Arc;

use foldhash::HashMap;

use crate::cell::Cell;
use crate::error::Error;
use crate::fallback::Fallback;
use crate::ir::{self, Definitions, Function, Inst, Shape};
use crate::jit::{self, Native};
use crate::options::{Backend, Options};
use crate::state::Registry;

pub use info::{Info, Stage};

/// What tries an evaluation first. The general function is always there behind it.
pub(crate) enum Body {
    /// A group's outputs and then the result, which need no code.
    Constant(Box<[Cell]>),
    Native(Native),
    Plain(Box<Function>),
    General,
}

pub(crate) struct Compiler<'a> {
    pub registry: &'a Arc<Registry>,
    pub definitions: &'a Definitions,
    pub options: &'a Options,
}

impl Compiler<'_> {
    pub fn one(&self, sources: &[&str], shape: Shape) -> Result<Arc<Info>, Error> {
        let mut info: Info = self.prepare(sources, shape)?;
        self.generate(vec![&mut info]);
        Ok(Arc::new(info))
    }

    /// Compiles each distinct source once.
    pub fn all(&self, sources: &[&str]) -> Vec<Result<Arc<Info>, Error>> {
        let mut distinct: Vec<Result<Info, Error>> = Vec::new();
        let mut seen: HashMap<&str, usize> = HashMap::default();
        let mut position = |source| -> usize {
            *seen.entry(source).or_insert_with(|| {
                distinct.push(self.prepare(&[source], Shape::Program));
                distinct.len() - 1
            })
        };
        let positions: Vec<usize> = sources.iter().map(|&source| position(source)).collect();
        self.generate(distinct.iter_mut().flatten().collect());
        let distinct: Vec<Result<Arc<Info>, Error>> = distinct
            .into_iter()
            .map(|info| info.map(Arc::new))
            .collect();
        positions
            .into_iter()
            .map(|position| distinct[position].clone())
            .collect()
    }

    /// Everything short of native code.
    fn prepare(&self, sources: &[&str], shape: Shape) -> Result<Info, Error> {
        let general: Function = ir::resolve(
            sources,
            shape,
            self.options,
            self.registry,
            self.definitions,
        )?;
        let mut info: Info = Info::new(sources, shape, general, self.registry, self.options);
        let wants_native: bool = self.options.backend == Backend::Jit;
        if !wants_native && !self.options.optimise {
            info.fallback = Some(Fallback::Requested);
            return Ok(info);
        }
        match info.specialise(None) {
            Err(reason) => info.fallback = Some(reason),
            Ok(plain) => {
                info.fallback = match wants_native {
                    true => jit::check(&plain, &self.registry.limits).err(),
                    false => Some(Fallback::Requested),
                };
                info.body = match constants(&plain).filter(|_| self.options.optimise) {
                    Some(cells) => Body::Constant(cells),
                    None => Body::Plain(Box::new(plain)),
                };
            }
        }
        Ok(info)
    }

    /// Gives native code, in one module, to each program that can have it.
    fn generate(&self, mut infos: Vec<&mut Info>) {
        infos.retain(|info| info.fallback.is_none() && matches!(info.body, Body::Plain(_)));
        let functions: Vec<&Function> = infos.iter().filter_map(|info| info.plain()).collect();
        if functions.is_empty() {
            return;
        }
        match jit::compile(&functions, self.options.optimise, &self.registry.limits) {
            Ok(natives) => infos
                .into_iter()
                .zip(natives)
                .for_each(|(info, native)| info.body = Body::Native(native)),
            Err(reason) => infos
                .into_iter()
                .for_each(|info| info.fallback = Some(reason)),
        }
    }
}

/// All that a plain function gives, if it does nothing but give constants.
fn constants(plain: &Function) -> Option<Box<[Cell]>> {
    let mut cells: Vec<Cell> = Vec::new();
    for inst in &plain.insts {
        match *inst {
            Inst::Const(_) => {}
            Inst::Output(_, value) | Inst::Return(value) => match plain.insts[value.index()] {
                Inst::Const(cell) => cells.push(cell),
                _ => return None,
            },
            _ => return None,
        }
    }
    plain.guards.is_empty().then(|| cells.into())
}
