//! The operations of LIR, each of which is about one vector instruction.

use crate::math::Lanes;

/// Defines the primitives, each as the method of [`Lanes`] that it stands for.
macro_rules! primitives {
    ($($name:ident $(($count:ident))? [$($operand:ident),*] = $meaning:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Primitive {
            $($name $((primitives!(@type $count)))?,)*
        }

        impl Primitive {
            pub fn arity(self) -> usize {
                match self {
                    $(Self::$name { .. } => [$(stringify!($operand)),*].len(),)*
                }
            }

            pub fn apply<L: Lanes>(self, operands: [L; 3]) -> L {
                match self {
                    $(Self::$name $(($count))? => {
                        let [$($operand),*, ..] = operands;
                        $meaning
                    })*
                }
            }
        }
    };
    (@type $count:ident) => { u8 };
}

primitives! {
    Add [a, b] = a + b;
    Subtract [a, b] = a - b;
    Multiply [a, b] = a * b;
    Divide [a, b] = a / b;
    MulAdd [a, b, c] = a.mul_add(b, c);
    // For a product that cannot underflow, so that it makes no difference whether this is fused.
    MulAddZero [a, b] = a * b + 0.0;
    MulSubtract [a, b, c] = a.mul_add(b, -c);
    NegatedMulAdd [a, b, c] = (-a).mul_add(b, c);
    AtMost [a, b] = a.at_most(b);
    AtLeast [a, b] = a.at_least(b);
    Sanitise [x] = x.sanitise();
    Sqrt [x] = x.sqrt();
    Floor [x] = x.floor();
    Ceil [x] = x.ceil();
    Trunc [x] = x.trunc();
    Less [a, b] = a.less(b);
    LessOrEqual [a, b] = a.less_or_equal(b);
    Equal [a, b] = a.equal(b);
    Unequal [a, b] = a.unequal(b);
    SameBits [a, b] = a.same_bits(b);
    GreaterBits [a, b] = a.greater_bits(b);
    And [a, b] = a.and(b);
    NotAnd [a, b] = a.not().and(b);
    Or [a, b] = a.or(b);
    Xor [a, b] = a.xor(b);
    Select [mask, then, otherwise] = mask.select(then, otherwise);
    WrappingAdd [a, b] = a.wrapping_add(b);
    WrappingSubtract [a, b] = a.wrapping_sub(b);
    WrappingMultiply [a, b] = a.wrapping_mul(b);
    ShiftLeft(count) [x] = x.shift_left(count.into());
    ShiftRight(count) [x] = x.shift_right(count.into());
    IntegerToFloat [x] = x.integer_to_float();
}
