//! GeckoLib's easings, some of which take an argument and so are not Molang's.

use std::ops::{Add, Div, Mul, Sub};

use crate::ir::compose::Number;
use crate::math::Op;
use crate::pack::assets::keyframe::{Ease, EaseCurve};
use crate::play::vector::Scalar;

/// An `f32` for keys that are data, or a composed number for those that are Molang.
pub(in crate::play) trait Real:
    Scalar
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
    + Div<f32, Output = Self>
{
    fn map(self, op: Op) -> Self;
    fn min(self, other: Self) -> Self;
    fn below_half(self, then: Self, otherwise: Self) -> Self;
    /// Molang's `ease_in_expo` from 0 to 1.
    fn exponential(self) -> Self;
}

impl Real for f32 {
    fn map(self, op: Op) -> Self {
        op.apply([self; 3])
    }

    fn min(self, other: Self) -> Self {
        f32::min(self, other)
    }

    fn below_half(self, then: Self, otherwise: Self) -> Self {
        if self < 0.5 { then } else { otherwise }
    }

    fn exponential(self) -> Self {
        Op::EaseInExpo.apply([0.0, 1.0, self])
    }
}

impl Real for Number<'_> {
    fn map(self, op: Op) -> Self {
        Number::map(self, op)
    }

    fn min(self, other: Self) -> Self {
        Number::min(self, other)
    }

    fn below_half(self, then: Self, otherwise: Self) -> Self {
        self.lt(0.5).select(then, otherwise)
    }

    fn exponential(self) -> Self {
        let c = self.composer();
        c.math(Op::EaseInExpo, &[c.constant(0.0), c.constant(1.0), self])
    }
}

/// The progress at a time from 0 to 1.
pub(in crate::play) fn ease<T: Real>(function: Ease, argument: T, t: T) -> T {
    match function {
        Ease::Steps => {
            let fewest = argument * 0.0 + 1.0;
            let steps = -(-argument.map(Op::Floor)).min(-fewest);
            (t * steps).map(Op::Floor) / steps
        }
        Ease::In(curve) => ease_in(curve, argument, t),
        Ease::Out(curve) => one_minus(ease_in(curve, argument, one_minus(t))),
        Ease::InOut(curve) => {
            let half = ease_in(curve, argument, t.min(one_minus(t)) * 2.0) / 2.0;
            t.below_half(half, one_minus(half))
        }
    }
}

fn one_minus<T: Real>(x: T) -> T {
    -x + 1.0
}

fn ease_in<T: Real>(curve: EaseCurve, argument: T, t: T) -> T {
    let square = |x: T| x * x;
    match curve {
        EaseCurve::Power(power) => (1..power).fold(t, |product, _| product * t),
        EaseCurve::Sine => one_minus((t * 90.0).map(Op::Cos)),
        EaseCurve::Expo => t.exponential(),
        EaseCurve::Circ => one_minus(one_minus(t * t).map(Op::Sqrt)),
        EaseCurve::Back => {
            let overshoot = argument * 1.70158;
            t * t * ((overshoot + 1.0) * t - overshoot)
        }
        EaseCurve::Elastic => {
            let decay = (t * 90.0).map(Op::Cos);
            one_minus(decay * decay * decay * (t * argument * 180.0).map(Op::Cos))
        }
        // The lowest of four parabolas, each of which rebounds by the argument times the last.
        EaseCurve::Bounce => {
            let (mut lowest, mut height) = (square(t * 2.75), argument);
            for (middle, half_width) in [(6.0, 2.0), (9.0, 1.0), (10.5, 0.5)] {
                let arc = one_minus(square((t * 11.0 - middle) / half_width));
                lowest = lowest.min(one_minus(height * arc));
                height = height * argument;
            }
            lowest
        }
    }
}
