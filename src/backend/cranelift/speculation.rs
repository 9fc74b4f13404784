//! Leaves out the cleaning between the steps of a chain of `+ - *`, where it would triple the
//! latency. An overflow survives to the chain's end, which notes it in a variable; the code then
//! gives up before it has changed anything, and the work is redone exactly.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, I32, I32X4};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::{FunctionBuilder, Variable};

use super::vector::{cast, constant, first_bits, inline};
use crate::math::Op;

/// A value, and whether it may be NaN or infinite where the language says 0.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub value: Value,
    pub is_suspect: bool,
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self {
            value,
            is_suspect: false,
        }
    }
}

/// Which lanes hold rows of their own.
#[derive(Clone, Copy)]
pub(super) enum Watch {
    /// The note is the largest of the numbers' bits without their signs. Integers keep it out of
    /// the floating-point queue, which a long chain has filled.
    FirstLane,
    /// The note is the sum of the numbers. If that overflows by itself, the redo is merely idle.
    AllLanes,
}

pub(super) struct Speculation {
    watch: Watch,
    note: Variable,
    /// With all lanes, what this pass of the loop has to add to the note.
    pass: Option<Value>,
    is_used: bool,
}

impl Speculation {
    pub fn new(builder: &mut FunctionBuilder, watch: Watch) -> Self {
        let (note, nothing): (Variable, Value) = match watch {
            Watch::FirstLane => (builder.declare_var(I32), builder.ins().iconst(I32, 0)),
            Watch::AllLanes => (builder.declare_var(F32X4), constant(builder, 0.0)),
        };
        builder.def_var(note, nothing);
        Self {
            watch,
            note,
            pass: None,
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
        if !op.passes_on_overflow() {
            return inline(builder, op, values).into();
        }
        let raw: Option<Op> = op.without_cleaning();
        let value: Value = match op {
            Op::Clean => values[0],
            _ => inline(builder, raw.unwrap_or(op), values),
        };
        let is_suspect: bool =
            op == Op::Clean || raw.is_some() || operands.iter().any(|operand| operand.is_suspect);
        if is_suspect && ends_chain {
            self.note(builder, value);
        }
        Operand {
            value,
            is_suspect: is_suspect && !ends_chain,
        }
    }

    fn note(&mut self, builder: &mut FunctionBuilder, value: Value) {
        self.is_used = true;
        match self.watch {
            Watch::FirstLane => {
                let (before, bits): (Value, Value) =
                    (builder.use_var(self.note), first_bits(builder, value));
                let magnitude: Value = builder.ins().ishl_imm_u(bits, 1);
                let after: Value = builder.ins().umax(before, magnitude);
                builder.def_var(self.note, after);
            }
            Watch::AllLanes => {
                self.pass = Some(
                    self.pass
                        .map_or(value, |sum| builder.ins().fadd(sum, value)),
                )
            }
        }
    }

    /// Ends a loop's body. Adding to the note only here keeps one pass from waiting on the last.
    pub fn end_pass(&mut self, builder: &mut FunctionBuilder) {
        if let Some(sum) = self.pass.take() {
            let before: Value = builder.use_var(self.note);
            let after: Value = builder.ins().fadd(before, sum);
            builder.def_var(self.note, after);
        }
    }

    /// Whether anything has overflowed, or `None` if nothing can have.
    pub fn has_overflowed(&self, builder: &mut FunctionBuilder) -> Option<Value> {
        let note: Value = self.is_used.then(|| builder.use_var(self.note))?;
        Some(match self.watch {
            Watch::FirstLane => {
                let infinity: i64 = (f32::INFINITY.to_bits() << 1).into();
                builder
                    .ins()
                    .icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, note, infinity)
            }
            Watch::AllLanes => {
                let zero_if_finite: Value = builder.ins().fsub(note, note);
                let integers: Value = cast(builder, I32X4, zero_if_finite);
                builder.ins().vany_true(integers)
            }
        })
    }
}
