//! The ways to do without sanitising every result, and the choice between them.

use super::recorder::{Outline, Recorder};
use super::{Inst, Lir};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Speculation {
    /// It checks that its inputs are below [`BOUND`](super::BOUND), which proves that most results are finite.
    #[default]
    SmallInputs,
    /// It checks the end of every chain, and only that it is finite. A code generator can do that
    /// for two values at once, which pays where there are few results.
    FiniteResults,
    /// It sanitises whatever may need it.
    None,
}

/// So many values fit in registers even when a loop is unrolled.
const FEW_REGISTERS: usize = 6;

/// A longer block is recorded only once.
const LONGEST_TO_COMPARE: usize = 128;

impl Lir {
    /// Records a block with the kind of speculation that takes fewer instructions.
    pub(super) fn record_speculative(
        outline: Outline,
        record: impl Fn(&mut Recorder) -> Option<()>,
    ) -> Option<Self> {
        let checks = |lir: &Self| {
            let insts = lir.insts.iter();
            insts.filter(|it| matches!(it, Inst::CheckRange(_))).count()
        };
        let by_inputs = Self::record(outline, Speculation::SmallInputs, &record)?;
        if checks(&by_inputs) < 2 || by_inputs.insts.len() > LONGEST_TO_COMPARE {
            return Some(by_inputs);
        }
        let by_results = Self::record(outline, Speculation::FiniteResults, &record)?;
        // Results are checked in pairs, and one instruction more. But those that overwrite an input
        // wait in registers for the bail-out.
        let is_better = checks(&by_results) + 1 < 2 * checks(&by_inputs)
            && by_results.pressure() <= by_inputs.pressure().max(FEW_REGISTERS);
        Some(if is_better { by_results } else { by_inputs })
    }
}
