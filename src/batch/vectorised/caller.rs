//! The host's side of a vectorised run that calls closures.
#![allow(unsafe_code)]

use crate::base::error::Error;
use crate::batch::columns::Borrowed;
use crate::batch::row_by_row::{RowByRow, Scratch};
use crate::compile::{Compiled, Plan};
use crate::ir::CallSite;
use crate::runtime::calls::{Calls, Journal, World};
use crate::runtime::context::Context;
use crate::runtime::host::{Bound, Closures, Host};
use crate::value::cell::Cell;

/// Memory that a batch's calls reuse from run to run.
#[derive(Default)]
pub(in crate::batch) struct CallBuffers {
    journal: Journal,
    pub block: BlockCall,
}

/// The live rows of a block, their arguments one after another, and their results.
#[derive(Default)]
pub(in crate::batch) struct BlockCall {
    pub rows: Vec<u32>,
    pub arguments: Vec<Cell>,
    pub results: Vec<f32>,
}

/// A [`Caller`], with the host's types erased.
pub(in crate::batch) trait Calling {
    /// Tells the host of rows that make no calls.
    fn pass(&mut self, rows: &[u32]);

    /// Tells the host of a row, and has `make_calls` make its calls. If that gives false, it runs
    /// the whole row by itself, and gives false too.
    fn row(&mut self, row: u32, make_calls: &mut dyn FnMut(&mut Calls) -> bool) -> bool;

    fn block_call(&mut self) -> &mut BlockCall;

    fn call_block(&mut self, site: &CallSite);
}

pub(in crate::batch) struct Caller<'a, 's, H: Host, E> {
    pub compiled: &'a Compiled,
    pub plan: &'a Plan,
    pub columns: Borrowed<'a>,
    pub context: &'a Context,
    pub closures: &'a Closures<H>,
    pub state: &'a mut H::State<'s>,
    pub enter_row: E,
    pub buffers: &'a mut CallBuffers,
    pub scratch: &'a mut Option<Box<Scratch>>,
    /// Whether `scratch` has had the context's values in this run.
    pub is_scratch_fresh: bool,
    /// What is left of the run's budget, once the vectorised rows are paid for.
    pub budget: Option<&'a mut u64>,
    pub stopped: &'a mut Vec<u32>,
    pub outcome: &'a mut Result<(), Error>,
}

impl<'s, H: Host, E: FnMut(&mut H::State<'s>, u32)> Calling for Caller<'_, 's, H, E> {
    fn pass(&mut self, rows: &[u32]) {
        rows.iter()
            .for_each(|&row| (self.enter_row)(self.state, row));
    }

    fn row(&mut self, row: u32, make_calls: &mut dyn FnMut(&mut Calls) -> bool) -> bool {
        (self.enter_row)(self.state, row);
        let world = &mut Bound {
            closures: self.closures,
            state: self.state,
        };
        let mut calls = Calls::new(&self.compiled.registry, world, &mut self.buffers.journal);
        calls.row = row;
        if make_calls(&mut calls) {
            return true;
        }
        // SAFETY: a run that calls closures stays on one thread.
        let mut by_itself = unsafe {
            RowByRow::new(
                self.compiled,
                self.plan,
                self.columns,
                self.context,
                self.scratch,
            )
        };
        if !std::mem::replace(&mut self.is_scratch_fresh, true) {
            by_itself.begin();
        }
        if let Err(error) = by_itself.resume(row, &mut calls, self.budget.as_deref_mut()) {
            self.stopped.push(row);
            *self.outcome = Err(error);
        }
        false
    }

    fn block_call(&mut self) -> &mut BlockCall {
        &mut self.buffers.block
    }

    fn call_block(&mut self, site: &CallSite) {
        let BlockCall {
            rows,
            arguments,
            results,
        } = &mut self.buffers.block;
        results.resize(rows.len(), 0.0);
        let mut world = Bound {
            closures: self.closures,
            state: self.state,
        };
        world.call_block(site, rows, arguments, &self.compiled.registry, results);
    }
}
