//! A single call needs only one of a vector's four lanes. Sines and cosines are most of an
//! animation's work, so those of up to four angles share a vector: a small case of SLP vectorisation.

use super::recorder::Recorder;
use super::{Inst, Value};
use crate::ir::{self, Function};
use crate::math::Op;

pub(super) const LANES: usize = 4;

pub(super) fn is_trig(inst: ir::Inst) -> bool {
    matches!(inst, ir::Inst::Apply(Op::Sin | Op::Cos, _))
}

/// The instructions of a function without branches, in rounds. No sine or cosine depends on another
/// of its own round, and the last round is all that none of them depends on.
pub(super) fn rounds(function: &Function) -> Vec<Vec<usize>> {
    let are_trig = || function.insts.iter().map(|&inst| is_trig(inst));
    let mut is_early: Vec<bool> = are_trig().collect();
    for index in (0..is_early.len()).rev() {
        if is_early[index] {
            function.for_each_operand(index, |reg| is_early[reg.index()] = true);
        }
    }
    // For each value, the first round that can use it.
    let mut ready = vec![0; is_early.len()];
    let (mut rounds, mut last) = (Vec::new(), Vec::new());
    for (index, is_trig) in are_trig().enumerate() {
        if !is_early[index] {
            last.push(index);
            continue;
        }
        let mut round = 0;
        function.for_each_operand(index, |reg| round = ready[reg.index()].max(round));
        ready[index] = round + usize::from(is_trig);
        rounds.resize(rounds.len().max(round + 1), Vec::new());
        rounds[round].push(index);
    }
    rounds.push(last);
    rounds
}

impl Recorder {
    /// Up to [`LANES`] angles in one vector, each in its own lane.
    pub(super) fn pack(&mut self, angles: &[Value]) -> Value {
        let mut packed = angles[0];
        for (lane, &angle) in angles.iter().enumerate() {
            self.require_finite(angle);
            if lane > 0 {
                packed = self.push(Inst::Blend(1 << lane, [packed, angle]));
            }
        }
        packed
    }
}
