//! Range checks, each of which is a multiply-add into a sum, and the bail-out that tests the total.

use super::{NOT_LESS, NOTHING, Selector};
use crate::backend::x86::forms;
use crate::backend::x86::inst::{Constraint, Opcode, Virtual};
use crate::backend::x86::operand::Length;
use crate::vector::lir::{BOUND, CHECKS_PER_SUM, Primitive, Speculation, Value};

#[derive(Default)]
pub(super) struct RangeChecks {
    /// The total of the finished sums, and the current sum.
    sums: [Option<Virtual>; 2],
    terms: usize,
    /// A value whose check waits for another to share an instruction with.
    unpaired: Option<Virtual>,
}

impl Selector<'_> {
    /// Adds the value's square to a sum. Where it need only be finite, its product with the next
    /// value will do for both.
    pub(super) fn check_range(&mut self, value: Value) -> Virtual {
        let value = self.value(value);
        match (self.lir.speculation, self.checks.unpaired.take()) {
            (Speculation::FiniteResults, None) => self.checks.unpaired = Some(value),
            (_, other) => self.add_to_sum(value, other.unwrap_or(value)),
        }
        NOTHING
    }

    /// A sum starts from 1, so that it is not denormal, which would be slow.
    fn add_to_sum(&mut self, a: Virtual, b: Virtual) {
        let sum = self.checks.sums[1].unwrap_or_else(|| self.constant(1.0));
        self.checks.sums[1] = Some(self.primitive(Primitive::MulAdd, [a, b, sum]));
        self.checks.terms += 1;
        if self.checks.terms.is_multiple_of(CHECKS_PER_SUM) {
            self.end_sum();
        }
    }

    fn end_sum(&mut self) {
        let total = match self.checks.sums {
            [Some(a), Some(b)] => Some(self.primitive(Primitive::Add, [a, b, a])),
            [a, b] => a.or(b),
        };
        self.checks.sums = [total, None];
    }

    pub(super) fn bail_out(&mut self) -> Virtual {
        const LIMIT: f32 = BOUND * BOUND;
        if let Some(value) = self.checks.unpaired.take() {
            self.add_to_sum(value, value);
        }
        self.end_sum();
        let Some(mut sum) = self.checks.sums[0] else {
            return NOTHING;
        };
        if self.lir.speculation == Speculation::FiniteResults {
            // This is 0 for a finite sum of either sign, and otherwise NaN.
            sum = self.primitive(Primitive::Subtract, [sum; 3]);
        }
        if self.length == Length::Xmm {
            return self.push(Opcode::BailOutFrom(LIMIT.to_bits()), &[sum]);
        }
        let operands = [sum, self.constant(LIMIT)];
        if self.length == Length::Zmm {
            self.compute(
                forms::COMPARE,
                Constraint::ToMask,
                Some(NOT_LESS),
                &operands,
            );
        } else {
            let failed = self.compute(
                forms::COMPARE,
                Constraint::Ordered,
                Some(NOT_LESS),
                &operands,
            );
            self.compute(forms::TEST, Constraint::ToFlags, None, &[failed, failed]);
        }
        self.push(Opcode::BailOut, &[])
    }
}
