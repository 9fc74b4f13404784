//! Operations as Cranelift IR.
//!
//! Every value is an `f32x4`, even where one row runs and all four lanes hold the same: a vector
//! comparison gives a mask, whereas a scalar `select` becomes a branch.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I32, I32X4, I64X2};
use cranelift_codegen::ir::{Constant, Endianness, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::FunctionBuilder;

use crate::math::{Lanes, Op, constant_operands};
use crate::vector::lir::Primitive;

pub(super) fn constant(builder: &mut FunctionBuilder, value: f32) -> Value {
    lanes(builder, [value; 4])
}

pub(super) fn lanes(builder: &mut FunctionBuilder, values: [f32; 4]) -> Value {
    let bytes = values.map(f32::to_le_bytes);
    let handle: Constant = builder
        .func
        .dfg
        .constants
        .insert(bytes.as_flattened().into());
    builder.ins().vconst(F32X4, handle)
}

pub(super) fn cast(builder: &mut FunctionBuilder, ty: Type, value: Value) -> Value {
    builder.ins().bitcast(ty, MemFlagsData::new(), value)
}

/// The bits of the first lane.
pub(super) fn first_bits(builder: &mut FunctionBuilder, vector: Value) -> Value {
    let integers = cast(builder, I32X4, vector);
    builder.ins().extractlane(integers, 0)
}

/// Four of the eight lanes of two vectors. SSE2 can do this if the first two lanes come from one
/// vector, and the last two from one.
pub(super) fn shuffle(
    builder: &mut FunctionBuilder,
    vectors: [Value; 2],
    chosen: [u8; 4],
) -> Value {
    let flags = MemFlagsData::new().with_endianness(Endianness::Little);
    let [a, b] = vectors.map(|vector| builder.ins().bitcast(I8X16, flags, vector));
    let bytes: [u8; 16] = std::array::from_fn(|byte| 4 * chosen[byte / 4] + byte as u8 % 4);
    let order = builder.func.dfg.immediates.push(bytes[..].into());
    let shuffled = builder.ins().shuffle(a, b, order);
    builder.ins().bitcast(F32X4, flags, shuffled)
}

/// The method of `math::scalar`, on two lanes at a time. Cranelift would make a call for each lane.
fn emulated_mul_add(builder: &mut FunctionBuilder, operands: [Value; 3]) -> Value {
    let halves = [false, true].map(|is_high| {
        let [a, b, addend] = operands.map(|operand| {
            let half = match is_high {
                true => shuffle(builder, [operand; 2], [2, 3, 2, 3]),
                false => operand,
            };
            builder.ins().fvpromote_low(half)
        });
        let product = builder.ins().fmul(a, b);
        let sum = sum_rounded_to_odd(builder, product, addend);
        builder.ins().fvdemote(sum)
    });
    shuffle(builder, halves, [0, 1, 4, 5])
}

fn sum_rounded_to_odd(builder: &mut FunctionBuilder, a: Value, b: Value) -> Value {
    let sum = builder.ins().fadd(a, b);
    let b_part = builder.ins().fsub(sum, a);
    let a_part = builder.ins().fsub(sum, b_part);
    let errors = [(a, a_part), (b, b_part)].map(|(term, part)| builder.ins().fsub(term, part));
    let error = builder.ins().fadd(errors[0], errors[1]);
    let direction = builder.ins().fmul(error, sum);
    let zero = builder.func.dfg.constants.insert([0_u8; 16][..].into());
    let zero = builder.ins().vconst(F64X2, zero);
    let [is_too_large, is_too_small] = [FloatCC::LessThan, FloatCC::GreaterThan]
        .map(|condition| builder.ins().fcmp(condition, direction, zero));
    // A mask is -1.
    let bits = cast(builder, I64X2, sum);
    let truncated = builder.ins().iadd(bits, is_too_large);
    let is_inexact = builder.ins().bor(is_too_large, is_too_small);
    let last_bit = builder.ins().ineg(is_inexact);
    let odd = builder.ins().bor(truncated, last_bit);
    cast(builder, F64X2, odd)
}

#[derive(Clone, Copy)]
struct Vector<'a, 'b, 'f> {
    value: Value,
    builder: &'a RefCell<&'b mut FunctionBuilder<'f>>,
    has_fma: bool,
}

impl Vector<'_, '_, '_> {
    fn build(self, make: impl FnOnce(&mut FunctionBuilder) -> Value) -> Self {
        Self {
            value: make(&mut self.builder.borrow_mut()),
            ..self
        }
    }

    /// Builds an instruction that gives integers, from the two vectors as integers.
    fn on_integers(
        self,
        other: Self,
        make: impl FnOnce(&mut FunctionBuilder, Value, Value) -> Value,
    ) -> Self {
        self.build(|builder| {
            let [a, b]: [Value; 2] = [self, other].map(|vector| cast(builder, I32X4, vector.value));
            let integers = make(builder, a, b);
            cast(builder, F32X4, integers)
        })
    }

    fn compare(self, condition: FloatCC, other: Self) -> Self {
        self.build(|builder| {
            let mask = builder.ins().fcmp(condition, self.value, other.value);
            cast(builder, F32X4, mask)
        })
    }
}

/// Implements methods that are one Cranelift instruction each.
macro_rules! instructions {
    ($($method:ident($($operand:ident),*) = $instruction:ident;)*) => {
        $(
            fn $method(self, $($operand: Self),*) -> Self {
                self.build(|builder| builder.ins().$instruction(self.value, $($operand.value),*))
            }
        )*
    };
}

macro_rules! operators {
    ($($operator:ident: $method:ident($($operand:ident)?) = $instruction:ident;)*) => {
        $(
            impl $operator for Vector<'_, '_, '_> {
                type Output = Self;

                instructions! { $method($($operand)?) = $instruction; }
            }
        )*
    };
}

operators! {
    Add: add(other) = fadd;
    Sub: sub(other) = fsub;
    Mul: mul(other) = fmul;
    Div: div(other) = fdiv;
    Neg: neg() = fneg;
}

constant_operands!(Vector<'_, '_, '_>);

impl Lanes for Vector<'_, '_, '_> {
    instructions! {
        sqrt() = sqrt;
        floor() = floor;
        ceil() = ceil;
        trunc() = trunc;
        and(other) = band;
        or(other) = bor;
        xor(other) = bxor;
        not() = bnot;
        select(then, otherwise) = bitselect;
    }

    fn splat(self, value: f32) -> Self {
        self.build(|builder| constant(builder, value))
    }

    /// Cranelift's `fabs` builds this mask afresh each time.
    fn abs(self) -> Self {
        self.and(self.splat(f32::from_bits(u32::MAX >> 1)))
    }

    fn mul_add(self, factor: Self, addend: Self) -> Self {
        let operands @ [a, b, c] = [self, factor, addend].map(|operand| operand.value);
        self.build(|builder| match self.has_fma {
            true => builder.ins().fma(a, b, c),
            false => emulated_mul_add(builder, operands),
        })
    }

    fn less(self, other: Self) -> Self {
        self.compare(FloatCC::LessThan, other)
    }

    fn less_or_equal(self, other: Self) -> Self {
        self.compare(FloatCC::LessThanOrEqual, other)
    }

    fn equal(self, other: Self) -> Self {
        self.compare(FloatCC::Equal, other)
    }

    fn unequal(self, other: Self) -> Self {
        self.compare(FloatCC::NotEqual, other)
    }

    fn same_bits(self, other: Self) -> Self {
        self.on_integers(other, |builder, a, b| {
            builder.ins().icmp(IntCC::Equal, a, b)
        })
    }

    fn greater_bits(self, other: Self) -> Self {
        self.on_integers(other, |builder, a, b| {
            builder.ins().icmp(IntCC::SignedGreaterThan, a, b)
        })
    }

    fn wrapping_add(self, other: Self) -> Self {
        self.on_integers(other, |builder, a, b| builder.ins().iadd(a, b))
    }

    fn wrapping_mul(self, other: Self) -> Self {
        self.on_integers(other, |builder, a, b| builder.ins().imul(a, b))
    }

    fn wrapping_sub(self, other: Self) -> Self {
        self.on_integers(other, |builder, a, b| builder.ins().isub(a, b))
    }

    fn shift_left(self, count: u32) -> Self {
        self.on_integers(self, |builder, x, _| {
            let count = builder.ins().iconst(I32, i64::from(count));
            builder.ins().ishl(x, count)
        })
    }

    fn shift_right(self, count: u32) -> Self {
        self.on_integers(self, |builder, x, _| {
            let count = builder.ins().iconst(I32, i64::from(count));
            builder.ins().ushr(x, count)
        })
    }

    fn integer_to_float(self) -> Self {
        self.build(|builder| {
            let integers = cast(builder, I32X4, self.value);
            builder.ins().fcvt_from_sint(F32X4, integers)
        })
    }
}

/// Builds an operation that is not linked.
pub(super) fn inline(builder: &mut FunctionBuilder, op: Op, operands: [Value; 3]) -> Value {
    let builder = RefCell::new(builder);
    let result = op.on_lanes(operands.map(|value| Vector {
        value,
        builder: &builder,
        // No operation that is always inline has one.
        has_fma: false,
    }));
    result
        .expect("linked operations are called, not built")
        .value
}

pub(super) fn primitive(
    builder: &mut FunctionBuilder,
    primitive: Primitive,
    operands: [Value; 3],
    has_fma: bool,
) -> Value {
    let builder = &RefCell::new(builder);
    primitive
        .apply(operands.map(|value| Vector {
            value,
            builder,
            has_fma,
        }))
        .value
}
