//! A single call needs only one of a vector's four lanes. Sines and cosines are most of an
//! animation's work, so up to four of them that do not depend on each other share a vector.

use super::recorder::Recorder;
use super::{Inst, Value};
use crate::ir::{self, Function};
use crate::math::Op;
use crate::value::cell::Cell;

pub(super) const LANES: usize = 4;

pub(super) fn is_trig(inst: ir::Inst) -> bool {
    matches!(inst, ir::Inst::Apply(Op::Sin | Op::Cos, _))
}

/// The instructions of a function without branches, in rounds. No wave needs another of its own
/// round, and the last round is all that no wave needs.
pub(super) fn rounds(function: &Function) -> Vec<Vec<usize>> {
    let waves = || function.insts.iter().map(|&inst| is_trig(inst));
    let mut is_early: Vec<bool> = waves().collect();
    for index in (0..is_early.len()).rev() {
        if is_early[index] {
            function.for_each_operand(index, |reg| is_early[reg.index()] = true);
        }
    }
    // For each value, the first round that can use it.
    let mut ready = vec![0; is_early.len()];
    let (mut rounds, mut last) = (Vec::new(), Vec::new());
    for (index, is_trig) in waves().enumerate() {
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
    /// From two to [`LANES`] sines and cosines of these angles, each in its own lane.
    pub(super) fn packed_trig(&mut self, waves: &[(Op, Value)]) -> Value {
        let cosines = waves
            .iter()
            .rev()
            .fold(0, |lanes, wave| lanes << 1 | u8::from(wave.0 == Op::Cos));
        let is_mixed = waves.iter().any(|wave| wave.0 != waves[0].0);
        let mut angles = None;
        for (lane, &(op, mut angle)) in waves.iter().enumerate() {
            self.require_finite(angle);
            if is_mixed && op == Op::Cos {
                angle = self.operation(Op::Abs, [angle; 3]);
            }
            angles = Some(angles.map_or(angle, |angles| {
                self.push(Inst::Blend(1 << lane, [angles, angle]))
            }));
        }
        let angles = angles.unwrap_or_default();
        if !is_mixed {
            return self.operation(waves[0].0, [angles; 3]);
        }
        let halves = [0.0, 0.5].map(|half| self.constant(Cell::from_float(half)));
        let halves = self.push(Inst::Blend(cosines, halves));
        self.sin_or_cos(angles, halves)
    }
}
