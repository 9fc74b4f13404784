//! Leaves out the sanitising between the steps of a chain of `+ - *`, where it would triple the
//! latency. An overflow survives to the chain's end, which notes it in a variable; the code then
//! bails out before it has changed anything, and the work is redone exactly.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::{FunctionBuilder, Variable};

use super::vector::{first_bits, inline};
use crate::math::Op;

/// A value, and whether it may be NaN or infinite where the language says 0.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub value: Value,
    pub is_unchecked: bool,
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self {
            value,
            is_unchecked: false,
        }
    }
}

pub(super) struct Speculation {
    /// The largest of the chains' ends, as bits without the sign. Integers keep it out of the
    /// floating-point queue, which a long chain has filled.
    note: Variable,
    is_used: bool,
}

impl Speculation {
    pub fn new(builder: &mut FunctionBuilder) -> Self {
        let (note, nothing) = (builder.declare_var(I32), builder.ins().iconst(I32, 0));
        builder.def_var(note, nothing);
        Self {
            note,
            is_used: false,
        }
    }

    /// Builds an inline operation. `ends_chain` says that its value has a use that would not pass
    /// on an overflow.
    pub fn apply(
        &mut self,
        builder: &mut FunctionBuilder,
        op: Op,
        operands: [Operand; 3],
        ends_chain: bool,
    ) -> Operand {
        let values: [Value; 3] = operands.map(|operand| operand.value);
        if !op.propagates_overflow() {
            return inline(builder, op, values).into();
        }
        let raw = op.without_sanitising();
        let value: Value = match op {
            Op::Sanitise => values[0],
            _ => inline(builder, raw.unwrap_or(op), values),
        };
        let is_unchecked = op == Op::Sanitise
            || raw.is_some()
            || operands.iter().any(|operand| operand.is_unchecked);
        if is_unchecked && ends_chain {
            self.note(builder, value);
        }
        Operand {
            value,
            is_unchecked: is_unchecked && !ends_chain,
        }
    }

    fn note(&mut self, builder: &mut FunctionBuilder, value: Value) {
        self.is_used = true;
        let (before, bits) = (builder.use_var(self.note), first_bits(builder, value));
        let magnitude = builder.ins().ishl_imm_u(bits, 1);
        let after = builder.ins().umax(before, magnitude);
        builder.def_var(self.note, after);
    }

    /// Whether anything has overflowed, or `None` if nothing can have.
    pub fn has_overflowed(&self, builder: &mut FunctionBuilder) -> Option<Value> {
        let note = self.is_used.then(|| builder.use_var(self.note))?;
        let infinity = i64::from(f32::INFINITY.to_bits() << 1);
        Some(
            builder
                .ins()
                .icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, note, infinity),
        )
    }
}
