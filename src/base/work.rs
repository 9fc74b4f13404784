//! What is left of an evaluation's budget.

use crate::base::error::{Error, ErrorKind};

/// The work of handling one member or element of a struct or array.
pub(crate) const WORK_PER_VALUE: usize = 32;

/// Work is paid for before it is done, so that running out stops it.
pub(crate) struct Work {
    left: usize,
    limit: usize,
}

impl Work {
    #[inline]
    pub fn new(limit: usize) -> Self {
        Self { left: limit, limit }
    }

    /// For work that the host asks for directly, which has no budget.
    pub fn unlimited() -> Self {
        Self::new(usize::MAX)
    }

    /// Gives `None` if there is not that much left.
    #[inline(always)]
    pub fn spend(&mut self, units: usize) -> Option<()> {
        self.left = self.left.checked_sub(units)?;
        Some(())
    }

    pub fn spend_on_values(&mut self, values: usize) -> Result<(), Error> {
        self.spend(values.saturating_mul(WORK_PER_VALUE))
            .ok_or_else(|| self.exhausted())
    }

    pub fn spent(&self) -> usize {
        self.limit - self.left
    }

    pub fn can_afford(&self, units: usize) -> bool {
        units <= self.left
    }

    pub fn affordable_values(&self) -> usize {
        self.left / WORK_PER_VALUE
    }

    #[cold]
    pub fn exhausted(&self) -> Error {
        let limit = self.limit;
        let message = format!("the evaluation ran out of its budget: the `work` limit of {limit}");
        Error::new(ErrorKind::Budget, message)
    }
}
