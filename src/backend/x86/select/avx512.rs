//! The primitives that AVX-512 does in a way of its own, mostly through mask registers.

use super::{EQUAL, LESS, LESS_OR_EQUAL, NOTHING, Selector, UNEQUAL};
use crate::backend::x86::encoding::Masking;
use crate::backend::x86::forms::{self, Form};
use crate::backend::x86::inst::{COMPARISON, Constraint, Opcode, Virtual};
use crate::vector::lir::{Inst, Primitive, Value};

fn comparison(primitive: Primitive) -> Option<(&'static Form, Option<u8>)> {
    Some(match primitive {
        Primitive::Less => (forms::COMPARE, Some(LESS)),
        Primitive::LessOrEqual => (forms::COMPARE, Some(LESS_OR_EQUAL)),
        Primitive::Equal => (forms::COMPARE, Some(EQUAL)),
        Primitive::Unequal => (forms::COMPARE, Some(UNEQUAL)),
        Primitive::SameBits => (forms::SAME_BITS, None),
        Primitive::GreaterBits => (forms::GREATER_BITS, None),
        _ => return None,
    })
}

impl Selector<'_> {
    /// Whether a value is a comparison that its one user can take from a mask register.
    fn is_left_to_user(&self, value: Value) -> bool {
        self.values[value.index()] == NOTHING
    }

    pub(super) fn compare_to_mask(&mut self, value: Value) {
        if let Inst::Apply(primitive, [a, b, _]) = self.lir.insts[value.index()]
            && let Some((form, predicate)) = comparison(primitive)
        {
            let operands = [a, b].map(|operand| self.value(operand));
            self.compute(form, Constraint::ToMask, predicate, &operands);
        }
    }

    /// Gives none for a primitive that is the same as on AVX2.
    pub(super) fn with_avx512(
        &mut self,
        primitive: Primitive,
        [a, b, c]: [Value; 3],
        defines: Value,
    ) -> Option<Virtual> {
        /// For `vfixupimmps`: 0 for both NaNs and both infinities, and the input for the rest.
        const SANITISING: u32 = 0x1188_1188;
        /// For `vpternlogd`: the first operand where the second is set, and else the third.
        const SELECTING: u8 = 0xE2;

        Some(match primitive {
            _ if comparison(primitive).is_some() => {
                if self.uses[defines.index()] == 1 {
                    return Some(NOTHING);
                }
                self.compare_to_mask(defines);
                self.push(Opcode::MaskToVector, &[])
            }
            Primitive::Select if self.is_left_to_user(a) => {
                let operands = [c, b].map(|operand| self.value(operand));
                self.compare_to_mask(a);
                let opcode = Opcode::Compute(
                    forms::BLEND_BY_MASK,
                    Constraint::Ordered,
                    None,
                    Masking::Only(COMPARISON),
                );
                self.push(opcode, &operands)
            }
            Primitive::Select => {
                let operands = [b, a, c].map(|operand| self.value(operand));
                self.compute(
                    forms::TRUTH_TABLE,
                    Constraint::Accumulating,
                    Some(SELECTING),
                    &operands,
                )
            }
            Primitive::And if self.is_left_to_user(a) => {
                let kept = self.value(b);
                self.compare_to_mask(a);
                let opcode = Opcode::Compute(
                    forms::MOVE,
                    Constraint::InRegisters,
                    None,
                    Masking::Zeroing(COMPARISON),
                );
                self.push(opcode, &[kept])
            }
            Primitive::Sanitise => {
                let operands = [
                    self.value(a),
                    self.value(a),
                    self.constant(f32::from_bits(SANITISING)),
                ];
                self.compute(forms::FIX_UP, Constraint::Accumulating, Some(0), &operands)
            }
            _ => return None,
        })
    }
}
