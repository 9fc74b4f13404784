//! What stands in for native code when the `jit` feature is off: types with no values.

use std::ops::Range;

use super::kernels::Width;
use crate::backend::Tail;
use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::ir::Function;
use crate::ir::options::Options;
use crate::runtime::calls::Calls;
use crate::value::cell::Cell;
use crate::vector::{Schedule, Stage};

pub(crate) enum Native {}

impl Native {
    pub fn run(&self, _: &mut [Cell], _: &mut [f32], _: Option<&mut Calls>) -> Cell {
        match *self {}
    }

    pub fn shortcut(&self, _: u64, _: usize) -> Shortcut {
        match *self {}
    }
}

pub(crate) struct Shortcut;

impl Shortcut {
    pub fn none() -> Self {
        Self
    }

    #[inline]
    pub fn run(&self, _: u64, _: &mut [Cell], _: &mut [f32]) -> Option<Cell> {
        None
    }
}

pub(crate) struct RecordCall;

impl RecordCall {
    pub fn none() -> Self {
        Self
    }

    pub fn exists(&self) -> bool {
        false
    }

    pub fn has_cells(&self) -> bool {
        false
    }

    pub fn take_cells(&mut self, _: &mut Vec<Cell>) {}

    pub fn return_cells(&mut self, _: &mut Vec<Cell>) {}

    #[inline]
    pub fn result(&mut self, _: &[f32]) -> f32 {
        f32::NAN
    }

    #[inline]
    pub fn outputs(&mut self, _: &[f32], _: &mut [f32]) -> bool {
        false
    }
}

#[derive(Clone)]
pub(crate) enum Loop {}

impl Loop {
    pub fn spill_bytes(&self) -> usize {
        match *self {}
    }

    pub fn takes_masks(&self) -> bool {
        match *self {}
    }

    pub fn whole_rows(&self, _: usize) -> usize {
        match *self {}
    }

    #[cfg(feature = "play")]
    pub fn padded_rows(&self, _: usize) -> usize {
        match *self {}
    }

    #[allow(unsafe_code)]
    pub unsafe fn run(
        &self,
        _: *const *mut f32,
        _: *mut f32,
        _: Range<usize>,
        _: Option<*const f32>,
    ) -> usize {
        match *self {}
    }
}

pub(crate) fn check(_: &Function, _: &Limits) -> Result<(), Fallback> {
    Err(Fallback::NoCodeGenerator)
}

pub(crate) fn compile(_: &[(&Function, &Options)], _: &Limits) -> Result<Vec<Native>, Fallback> {
    Err(Fallback::NoCodeGenerator)
}

pub(crate) fn compile_record(
    _: &Function,
    _: &[u32],
    _: bool,
    _: &Options,
    _: &Limits,
) -> Option<RecordCall> {
    None
}

pub(crate) fn compile_loops(
    stages: &[(&Schedule, &Stage, Width, Tail)],
    _: &Limits,
) -> Vec<Option<Loop>> {
    stages.iter().map(|_| None).collect()
}

pub(crate) fn dump_assembly(_: &Function, _: &Options, _: &Limits) -> Option<String> {
    None
}

pub(crate) fn dump_clif(_: &Function, _: &Options, _: &Limits) -> Option<String> {
    None
}

pub(crate) fn dump_loop(_: &Schedule, _: &Stage, _: Width) -> Option<[String; 2]> {
    None
}
