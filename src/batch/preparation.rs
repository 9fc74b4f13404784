//! Making plans and their code ahead of the first frame.

use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;

use super::Rows;
use crate::base::error::Error;
use crate::compile::{Compiled, make_plans};
use crate::runtime::host::Host;
use crate::vector::Binding;

/// Makes the plans and the code that batches would otherwise make in their first runs: all in one
/// module, and on all cores. The programs may be of any engines.
///
/// ```
/// use molang_jit::{Engine, Preparation};
///
/// let engine = Engine::new();
/// let (fade, age) = (engine.compile("1 - v.particle_age")?, engine.slot("v.particle_age")?);
///
/// let mut preparation = Preparation::new();
/// preparation.add(fade.batch().rows(0).column::<f32>(age, &[]).output::<f32>(0, &mut []))?;
/// preparation.finish();
/// # Ok::<(), molang_jit::Error>(())
/// ```
#[derive(Default)]
#[must_use = "nothing happens until `finish`"]
#[doc(alias("precompile", "warm up"))]
pub struct Preparation {
    wanted: Vec<(Arc<Compiled>, Vec<Binding>)>,
}

impl Preparation {
    /// One with nothing to prepare.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a run, which is not run, and so may have no rows. Its plan serves every batch of the
    /// same program that is given the same kinds of column in the same order.
    ///
    /// # Errors
    ///
    /// If a column or a slot is wrong.
    pub fn add<H: Host>(&mut self, rows: Rows<'_, H>) -> Result<(), Error> {
        rows.batch.columns.finish(rows.given)?;
        let (compiled, bindings) = (&rows.batch.compiled, &rows.batch.columns.bindings);
        compiled.check_ports(bindings)?;
        self.wanted.push((compiled.clone(), bindings.clone()));
        Ok(())
    }

    /// Makes each plan that its program does not have yet.
    pub fn finish(self) {
        let mut seen = HashSet::default();
        let wanted = self.wanted.iter().filter(|(compiled, bindings)| {
            seen.insert((Arc::as_ptr(compiled), bindings))
                && compiled.plans.find(bindings).is_none()
        });
        let wanted: Vec<_> = wanted
            .map(|(compiled, bindings)| (&**compiled, &bindings[..]))
            .collect();
        make_plans(&wanted);
    }
}

impl fmt::Debug for Preparation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preparation")
            .field("runs", &self.wanted.len())
            .finish()
    }
}
