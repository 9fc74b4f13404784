//! GeckoLib's easings, some of which take an argument and so are not Molang's.

use crate::ir::compose::{Composer, Number};
use crate::math::Op;
use crate::play::entities::model::keys::{Curve, Easing};

/// The progress at a time from 0 to 1.
pub(super) fn ease<'c>(
    c: &'c Composer,
    easing: Easing,
    argument: Number<'c>,
    t: Number<'c>,
) -> Number<'c> {
    match easing {
        Easing::Steps => {
            let steps = argument.map(Op::Floor).max(1.0);
            (t * steps).map(Op::Floor) / steps
        }
        Easing::In(curve) => ease_in(c, curve, argument, t),
        Easing::Out(curve) => 1.0 - ease_in(c, curve, argument, 1.0 - t),
        Easing::InOut(curve) => {
            let half = ease_in(c, curve, argument, t.min(1.0 - t) * 2.0) / 2.0;
            t.lt(0.5).select(half, 1.0 - half)
        }
    }
}

fn ease_in<'c>(c: &'c Composer, curve: Curve, argument: Number<'c>, t: Number<'c>) -> Number<'c> {
    let square = |x: Number<'c>| x * x;
    match curve {
        Curve::Power(power) => (1..power).fold(t, |product, _| product * t),
        Curve::Sine => 1.0 - (t * 90.0).map(Op::Cos),
        Curve::Expo => c.math(Op::EaseInExpo, &[c.constant(0.0), c.constant(1.0), t]),
        Curve::Circ => 1.0 - (1.0 - t * t).map(Op::Sqrt),
        Curve::Back => {
            let overshoot = argument * 1.70158;
            t * t * ((overshoot + 1.0) * t - overshoot)
        }
        Curve::Elastic => {
            let decay = (t * 90.0).map(Op::Cos);
            1.0 - decay * decay * decay * (t * argument * 180.0).map(Op::Cos)
        }
        // The lowest of four parabolas, each of which rebounds by the argument times the last.
        Curve::Bounce => {
            let (mut lowest, mut height) = (square(t * 2.75), c.constant(1.0));
            for (middle, half_width) in [(6.0, 2.0), (9.0, 1.0), (10.5, 0.5)] {
                height = height * argument;
                lowest =
                    lowest.min(1.0 - height * (1.0 - square((t * 11.0 - middle) / half_width)));
            }
            lowest
        }
    }
}
