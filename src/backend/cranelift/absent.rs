//! What stands in for the JIT when the `jit` feature is off: types with no values.

use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::batch::Run;
use crate::ir::Function;
use crate::runtime::calls::Calls;
use crate::value::cell::Cell;

pub(crate) enum Native {}

pub(crate) enum FusedLoop {}

pub(crate) struct Shortcut;

impl Native {
    pub fn run(&self, _: &mut [Cell], _: &mut [f32], _: Option<&mut Calls>) -> Cell {
        match *self {}
    }

    pub fn shortcut(&self, _: u64) -> Shortcut {
        match *self {}
    }
}

impl FusedLoop {
    pub fn code(&self) -> crate::batch::LoopCode {
        match *self {}
    }
}

impl Shortcut {
    pub fn none() -> Self {
        Self
    }

    #[inline]
    pub fn run(&self, _: u64, _: &mut [Cell]) -> Option<Cell> {
        None
    }
}

pub(crate) fn check(_: &Function, _: &Limits) -> Result<(), Fallback> {
    Err(Fallback::NoCodeGenerator)
}

pub(crate) fn compile(_: &[&Function], _: bool, _: &Limits) -> Result<Vec<Native>, Fallback> {
    Err(Fallback::NoCodeGenerator)
}

pub(crate) fn compile_loops(_: &[Run], _: bool, _: &Limits) -> Result<Vec<FusedLoop>, Fallback> {
    Err(Fallback::NoCodeGenerator)
}

pub(crate) fn dump(_: &Function, _: bool, _: &Limits, _: bool) -> Option<String> {
    None
}
