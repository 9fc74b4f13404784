//! Every pure operation, defined once for the interpreter, constant folding, native code and kernels.

use super::easing::{self, ease_in, ease_in_out, ease_out};
use super::formulas::{self, sanitise};
use super::lanes::Lanes;
use super::scalar::Scalar;
use super::table::operations;
use super::{Type, cells, exponential, inverse_trig, power, random, remainder, trig};
use crate::base::dialect::Rules;

/// An operation as a type.
pub(crate) trait Definition {
    const RESULT: Type;
    /// If `lane` may decline, by giving something that is not finite, the operation to ask instead.
    const IN_FULL: Option<Op> = None;

    /// The branch-free form, which vectorises.
    fn lane<S: Scalar>(operands: [f32; 3]) -> f32;

    /// The same on any lanes, for a row that may use a fused multiply-add.
    fn costly_on_lanes<L: Lanes>(_operands: [L; 3]) -> Option<L> {
        None
    }
}

/// See [`Op::visit`].
pub(crate) trait Visitor {
    type Output;

    fn visit<D: Definition>(self) -> Self::Output;
}

operations! {
    cheap {
        Add (a, b) -> Number = sanitise(a + b);
        Subtract (a, b) -> Number = sanitise(a - b);
        Multiply (a, b) -> Number = sanitise(a * b);
        Divide (a, b) -> Number = sanitise(a / b);
        DivideUnlessTiny (a, b) -> Number = formulas::divide_unless_tiny(a, b);
        Negate (x) -> Number = -x;

        // For results that are known to be finite, or are sanitised later.
        RawAdd (a, b) -> Number = a + b;
        RawSubtract (a, b) -> Number = a - b;
        RawMultiply (a, b) -> Number = a * b;
        RawDivide (a, b) -> Number = a / b;
        Sanitise (x) -> Number = sanitise(x);

        Less (a, b) -> Boolean = a.less(b);
        LessOrEqual (a, b) -> Boolean = a.less_or_equal(b);
        Equal (a, b) -> Boolean = a.equal(b);
        ApproximatelyEqual (a, b) -> Boolean = formulas::approximately_equal(a, b);
        And (a, b) -> Boolean = a.and(b);
        Or (a, b) -> Boolean = a.or(b);
        Not (x) -> Boolean = x.not();
        Select (condition, then, otherwise) -> Any = condition.select(then, otherwise);

        NonZero (x) -> Boolean = x.unequal(x.splat(0.0));
        ZeroOrOne (x) -> Number = x.and(x.splat(1.0));
        AsNumber (x) -> Number = cells::number(x);
        Truthy (x) -> Boolean = cells::truthy(x);
        Present (x) -> Boolean = cells::present(x);
        ZeroIfMissing (x) -> Any = cells::present(x).and(x);
        SameCell (a, b) -> Boolean = a.same_bits(b);
        CellsEqual (a, b) -> Boolean = cells::equal(a, b);
        CellsLooselyEqual (a, b) -> Boolean = cells::loosely_equal(a, b);
        // A value as the host may see it: without -0.
        Canonicalise (x) -> Any = cells::without_negative_zero(x);
        CanonicaliseNumber (x) -> Number = x + 0.0;

        SignOrOne (x) -> Number = formulas::copy_sign(x.splat(1.0), x);
        Passes (count) -> Number = formulas::passes(count);
        Dice (count) -> Number = formulas::dice(count);
        Mix (key, word) -> Bits = random::mix(key, word);
        Increment (count) -> Bits = random::increment(count);
        Unit (key, count) -> Number = random::unit(key, count);
        Between (a, b, unit) -> Number = formulas::between(a, b, unit);
        IntegerBetween (a, b, unit) -> Number = formulas::integer_between(a, b, unit);

        Abs as "abs" (x) -> Number = x.abs();
        Ceil as "ceil" (x) -> Number = x.ceil();
        Clamp as "clamp" (x, low, high) -> Number = formulas::clamp(x, low, high);
        CopySign as "copy_sign" (x, sign) -> Number = formulas::copy_sign(x, sign);
        Floor as "floor" (x) -> Number = x.floor();
        HermiteBlend as "hermite_blend" (t) -> Number = sanitise(formulas::hermite_blend(t));
        InverseLerp as "inverse_lerp" (a, b, x) -> Number = sanitise((x - a) / (b - a));
        Lerp as "lerp" (a, b, t) -> Number = sanitise((b - a) * t + a);
        Max as "max" (a, b) -> Number = formulas::max(a, b);
        Min as "min" (a, b) -> Number = formulas::min(a, b);
        Round as "round" (x) -> Number = formulas::round(x);
        Sign as "sign" (x) -> Number = formulas::sign(x);
        Sqrt as "sqrt" (x) -> Number = sanitise(Lanes::sqrt(x));
        ToDegrees as "r2d" (x) -> Number = sanitise(x * x.splat(57.295_776));
        ToRadians as "d2r" (x) -> Number = x * x.splat(0.017_453_292);
        Trunc as "trunc" (x) -> Number = x.trunc();
    }

    costly {
        Sin as "sin" (x) -> Number = trig::sin(x);
        Cos as "cos" (x) -> Number = trig::cos(x);
        Exp as "exp" (x) -> Number = sanitise(exponential::exp(x));
        Pow as "pow" (a, b) -> Number = sanitise(power::pow(a, b)),
            or_quickly sanitise(power::branch_free_pow(a, b));
        // What `pow` comes to with a constant on one side.
        PowOneAndAHalf (x) -> Number = sanitise(power::one_and_a_half(x));
        PowTwoAndAHalf (x) -> Number = sanitise(power::two_and_a_half(x));
        Cube (x) -> Number = sanitise(power::cube(x));
        FourthPower (x) -> Number = sanitise(power::fourth(x));
        FifthPower (x) -> Number = sanitise(power::fifth(x));
        PowByLogarithm (a, b) -> Number = sanitise(power::by_logarithm(a, b));
        PowFromLogarithm (b, high, low) -> Number = sanitise(power::from_logarithm(b, high, low));
        Mod as "mod" (a, b) -> Number = sanitise(remainder::modulo(a, b)),
            or_quickly remainder::quick_modulo(a, b);
        MinAngle as "min_angle" (x) -> Number = sanitise(remainder::min_angle(x)),
            or_quickly remainder::quick_min_angle(x);
        LerpRotate as "lerprotate" (a, b, t) -> Number = sanitise(remainder::lerprotate(a, b, t)),
            or_quickly remainder::quick_lerprotate(a, b, t);

        EaseInQuad as "ease_in_quad" (a, b, t) -> Number = sanitise(ease_in::<easing::Quad, _>(a, b, t));
        EaseOutQuad as "ease_out_quad" (a, b, t) -> Number = sanitise(ease_out::<easing::Quad, _>(a, b, t));
        EaseInOutQuad as "ease_in_out_quad" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Quad, _>(a, b, t));
        EaseInCubic as "ease_in_cubic" (a, b, t) -> Number = sanitise(ease_in::<easing::Cubic, _>(a, b, t));
        EaseOutCubic as "ease_out_cubic" (a, b, t) -> Number = sanitise(ease_out::<easing::Cubic, _>(a, b, t));
        EaseInOutCubic as "ease_in_out_cubic" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Cubic, _>(a, b, t));
        EaseInQuart as "ease_in_quart" (a, b, t) -> Number = sanitise(ease_in::<easing::Quart, _>(a, b, t));
        EaseOutQuart as "ease_out_quart" (a, b, t) -> Number = sanitise(ease_out::<easing::Quart, _>(a, b, t));
        EaseInOutQuart as "ease_in_out_quart" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Quart, _>(a, b, t));
        EaseInQuint as "ease_in_quint" (a, b, t) -> Number = sanitise(ease_in::<easing::Quint, _>(a, b, t));
        EaseOutQuint as "ease_out_quint" (a, b, t) -> Number = sanitise(ease_out::<easing::Quint, _>(a, b, t));
        EaseInOutQuint as "ease_in_out_quint" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Quint, _>(a, b, t));
        EaseInSine as "ease_in_sine" (a, b, t) -> Number = sanitise(ease_in::<easing::Sine, _>(a, b, t));
        EaseOutSine as "ease_out_sine" (a, b, t) -> Number = sanitise(ease_out::<easing::Sine, _>(a, b, t));
        EaseInOutSine as "ease_in_out_sine" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Sine, _>(a, b, t));
        EaseInCirc as "ease_in_circ" (a, b, t) -> Number = sanitise(ease_in::<easing::Circ, _>(a, b, t));
        EaseOutCirc as "ease_out_circ" (a, b, t) -> Number = sanitise(ease_out::<easing::Circ, _>(a, b, t));
        EaseInOutCirc as "ease_in_out_circ" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Circ, _>(a, b, t));
        EaseInBack as "ease_in_back" (a, b, t) -> Number = sanitise(ease_in::<easing::Back, _>(a, b, t));
        EaseOutBack as "ease_out_back" (a, b, t) -> Number = sanitise(ease_out::<easing::Back, _>(a, b, t));
        EaseInOutBack as "ease_in_out_back" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Back, _>(a, b, t));
        EaseInBounce as "ease_in_bounce" (a, b, t) -> Number = sanitise(ease_in::<easing::Bounce, _>(a, b, t));
        EaseOutBounce as "ease_out_bounce" (a, b, t) -> Number = sanitise(ease_out::<easing::Bounce, _>(a, b, t));
        EaseInOutBounce as "ease_in_out_bounce" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Bounce, _>(a, b, t));
        EaseInExpo as "ease_in_expo" (a, b, t) -> Number = sanitise(ease_in::<easing::Expo, _>(a, b, t));
        EaseOutExpo as "ease_out_expo" (a, b, t) -> Number = sanitise(ease_out::<easing::Expo, _>(a, b, t));
        EaseInOutExpo as "ease_in_out_expo" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Expo, _>(a, b, t));
        EaseInElastic as "ease_in_elastic" (a, b, t) -> Number = sanitise(ease_in::<easing::Elastic, _>(a, b, t));
        EaseOutElastic as "ease_out_elastic" (a, b, t) -> Number = sanitise(ease_out::<easing::Elastic, _>(a, b, t));
        EaseInOutElastic as "ease_in_out_elastic" (a, b, t) -> Number = sanitise(ease_in_out::<easing::Elastic, _>(a, b, t));
    }

    out_of_line {
        Asin as "asin" (x) -> Number = sanitise(inverse_trig::asin(x));
        Acos as "acos" (x) -> Number = sanitise(inverse_trig::acos(x));
        Atan as "atan" (x) -> Number = sanitise(inverse_trig::atan(x));
        Atan2 as "atan2" (y, x) -> Number = sanitise(inverse_trig::atan2(y, x));
        Ln as "ln" (x) -> Number = sanitise(exponential::ln(x));
    }
}

impl Op {
    /// The operation that a dialect has in this one's place.
    pub fn under(self, rules: &Rules) -> Op {
        match self {
            Op::Divide if rules.tiny_divisor_is_zero => Op::DivideUnlessTiny,
            Op::Sign if rules.sign_of_zero_is_one => Op::SignOrOne,
            _ => self,
        }
    }

    /// Whether, left unsanitised, it turns a NaN or an infinity among its operands into another.
    #[cfg(feature = "jit")]
    pub fn propagates_overflow(self) -> bool {
        use Op::{Add, Multiply, Negate, RawAdd, RawMultiply, RawSubtract, Sanitise, Subtract};
        matches!(
            self,
            Add | Subtract | Multiply | RawAdd | RawSubtract | RawMultiply | Negate | Sanitise
        )
    }

    /// Whether it is made of `+ - *` on numbers, or is the sanitising of one.
    #[cfg(feature = "jit")]
    pub fn is_arithmetic(self) -> bool {
        self != Op::Negate && self.propagates_overflow()
            || matches!(self, Op::Lerp | Op::HermiteBlend | Op::ToDegrees | Op::Cube)
    }

    /// The operation on the base alone that `pow` is with this exponent, if there is one.
    pub fn power(exponent: f32) -> Option<Op> {
        Some(match exponent {
            0.5 => Op::Sqrt,
            1.5 => Op::PowOneAndAHalf,
            2.5 => Op::PowTwoAndAHalf,
            3.0 => Op::Cube,
            4.0 => Op::FourthPower,
            5.0 => Op::FifthPower,
            _ => return None,
        })
    }

    /// The same arithmetic, leaving NaN and infinity as they are.
    pub fn without_sanitising(self) -> Option<Op> {
        match self {
            Op::Add => Some(Op::RawAdd),
            Op::Subtract => Some(Op::RawSubtract),
            Op::Multiply => Some(Op::RawMultiply),
            Op::Divide => Some(Op::RawDivide),
            _ => None,
        }
    }
}
