//! Powers. The exponents that content uses most are multiplied out, and the rest go by a logarithm.
//!
//! Either way the result is within one ulp, and is the true value wherever that is an f32. A
//! constant exponent lets the compiler pick the way ahead, which changes no bit.

use super::exponential::{DoubleFloat, exp2_of_double, log2_as_double};
use super::lanes::Lanes;
use super::polynomial::nearest_whole;
use super::scalar::Scalar;

/// The exponents for which [`multiplied_out`] gives a result.
const SPECIAL_EXPONENTS: [f32; 7] = [0.5, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0];

/// `pow` for one lane, which can afford branches.
#[inline(always)]
pub(super) fn pow<S: Scalar>(a: S, b: S) -> S {
    match multiplied_out(a, b.get()) {
        Some(power) => power,
        None => by_logarithm(a, b),
    }
}

#[inline(always)]
pub(super) fn branch_free_pow<L: Lanes>(a: L, b: L) -> L {
    let [e0, e1, e2, e3, e4, e5, e6] = SPECIAL_EXPONENTS;
    // Written out, since kernels do not vectorise around a loop this large.
    let power = by_logarithm(a, b);
    let power = unless_special(unless_special(power, a, b, e0), a, b, e1);
    let power = unless_special(unless_special(power, a, b, e2), a, b, e3);
    let power = unless_special(unless_special(power, a, b, e4), a, b, e5);
    unless_special(power, a, b, e6)
}

#[inline(always)]
fn unless_special<L: Lanes>(power: L, a: L, b: L, exponent: f32) -> L {
    let special = multiplied_out(a, exponent).unwrap_or(power);
    b.equal(b.splat(exponent)).select(special, power)
}

#[inline(always)]
fn multiplied_out<L: Lanes>(a: L, exponent: f32) -> Option<L> {
    Some(match exponent {
        0.5 => a.at_least(a.splat(0.0)).sqrt(),
        1.5 => one_and_a_half(a),
        2.0 => a * a,
        2.5 => two_and_a_half(a),
        3.0 => cube(a),
        4.0 => fourth(a),
        5.0 => fifth(a),
        _ => return None,
    })
}

/// The last product of a power, with its one rounding.
#[inline(always)]
fn rounded_product<L: Lanes>(x: DoubleFloat<L>, factor: L) -> L {
    x.high.mul_add(factor, x.low * factor)
}

#[inline(always)]
pub(super) fn cube<L: Lanes>(a: L) -> L {
    rounded_product(DoubleFloat::product(a, a), a)
}

#[inline(always)]
pub(super) fn fourth<L: Lanes>(a: L) -> L {
    let DoubleFloat { high, low } = DoubleFloat::product(a, a);
    high.mul_add(high, (high + high) * low)
}

#[inline(always)]
pub(super) fn fifth<L: Lanes>(a: L) -> L {
    rounded_product(DoubleFloat::product(a, a).times(a).times(a), a)
}

/// The base, or 0 if it is negative; its rounded root; and half of what the root's square lacks.
/// The true root is then the rounded one times 1 + half / base.
#[inline(always)]
fn root<L: Lanes>(a: L) -> [L; 3] {
    let base = a.at_least(a.splat(0.0));
    let root = base.sqrt();
    [base, root, (-root).mul_add(root, base) * 0.5]
}

#[inline(always)]
pub(super) fn one_and_a_half<L: Lanes>(a: L) -> L {
    let [high, root, low] = root(a);
    rounded_product(DoubleFloat { high, low }, root)
}

#[inline(always)]
pub(super) fn two_and_a_half<L: Lanes>(a: L) -> L {
    let [high, root, low] = root(a);
    rounded_product(DoubleFloat { high, low }.times(high), root)
}

/// `pow` for an exponent that is not special.
#[inline(always)]
pub(super) fn by_logarithm<L: Lanes>(a: L, b: L) -> L {
    let magnitude = exp2_of_double(log2_as_double(a.abs()).times(b));
    let (zero, size) = (a.splat(0.0), b.abs());
    let is_whole = nearest_whole(size).equal(size);
    let is_odd = (nearest_whole(size * 0.5) * 2.0).unequal(size);
    let is_real = zero.less(a).or(a.less(zero).and(is_whole));
    let sign = a.and(is_odd.and(is_whole).and(a.splat(-0.0)));
    is_real.or(b.equal(zero)).and(magnitude).xor(sign)
}

/// `pow` of a base whose [`logarithm`] is `high + low`.
#[inline(always)]
pub(super) fn from_logarithm<L: Lanes>(b: L, high: L, low: L) -> L {
    exp2_of_double(DoubleFloat { high, low }.times(b))
}

/// The logarithm of a base, if [`from_logarithm`] then gives what `pow` does for every exponent.
/// For most positive bases it does.
pub(crate) fn logarithm(a: f32) -> Option<DoubleFloat<f32>> {
    let logarithm = (a > 0.0).then(|| log2_as_double(a))?;
    let agrees = |&b: &f32| {
        from_logarithm(b, logarithm.high, logarithm.low).sanitise() == pow(a, b).sanitise()
    };
    SPECIAL_EXPONENTS.iter().all(agrees).then_some(logarithm)
}
