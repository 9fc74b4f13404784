//! The work that an entity or an effect may still do in a step.

use crate::base::error::Error;
use crate::base::limits::exceeded;

/// Work in units of about one cheap instruction, with the limit to name when it runs out.
#[derive(Clone, Copy)]
pub(in crate::play) struct Budget {
    pub left: u64,
    name: &'static str,
    limit: usize,
}

impl Budget {
    /// All that the limit called `name` allows.
    pub fn new(name: &'static str, limit: usize) -> Self {
        Self {
            left: limit as u64,
            name,
            limit,
        }
    }

    /// Takes work from it, unless there is not that much.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Error> {
        let left = self.left.checked_sub(work as u64);
        self.left = left.ok_or_else(|| self.exhausted())?;
        Ok(())
    }

    /// The same, for a caller that has no use for the error.
    #[inline]
    pub fn take(&mut self, work: usize) -> bool {
        let left = self.left.checked_sub(work as u64);
        left.inspect(|&left| self.left = left).is_some()
    }

    #[cold]
    pub fn exhausted(&self) -> Error {
        exceeded("the work of one step", self.name, self.limit)
    }
}
