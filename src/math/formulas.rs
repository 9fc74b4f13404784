//! Operations on numbers that are cheap enough to inline everywhere.

use super::lanes::Lanes;
use super::scalar::Scalar;

/// The most passes that one `loop` makes.
pub(crate) const MAX_PASSES: u32 = 1024;

/// Turns NaN and infinity into 0. Since every cell that is no number is a NaN, this also reads a
/// cell as a number.
#[inline(always)]
pub(crate) fn sanitise<L: Lanes>(x: L) -> L {
    x.sanitise()
}

/// The same for one lane, with a branch: what follows need not wait for it as it would for a mask.
#[inline(always)]
pub(crate) fn sanitise_one<S: Scalar>(x: S) -> S {
    if x.get().is_finite() {
        return x;
    }
    std::hint::cold_path();
    S::new(0.0)
}

#[inline(always)]
pub(super) fn min<L: Lanes>(a: L, b: L) -> L {
    a.at_most(b)
}

#[inline(always)]
pub(super) fn max<L: Lanes>(a: L, b: L) -> L {
    a.at_least(b)
}

#[inline(always)]
pub(super) fn clamp<L: Lanes>(x: L, low: L, high: L) -> L {
    high.less(x).select(high, max(x, low))
}

/// Reads a `sign` of -0 as positive.
#[inline(always)]
pub(super) fn copy_sign<L: Lanes>(x: L, sign: L) -> L {
    x.abs().or(sign.less(x.splat(0.0)).and(x.splat(-0.0)))
}

#[inline(always)]
pub(super) fn sign<L: Lanes>(x: L) -> L {
    x.unequal(x.splat(0.0)).and(copy_sign(x.splat(1.0), x))
}

/// Adding the number just below one half sends halves away from zero, and nothing smaller.
#[inline(always)]
pub(super) fn round<L: Lanes>(x: L) -> L {
    (x + copy_sign(x.splat(0.5_f32.next_down()), x)).trunc()
}

#[inline(always)]
pub(super) fn hermite_blend<L: Lanes>(t: L) -> L {
    t.splat(3.0) * t * t - t.splat(2.0) * t * t * t
}

/// Division as the game does it: 0 for any divisor below 2^-23.
#[inline(always)]
pub(super) fn divide_unless_tiny<L: Lanes>(a: L, b: L) -> L {
    near_zero(b).not().and(sanitise(a / b))
}

#[inline(always)]
fn near_zero<L: Lanes>(x: L) -> L {
    x.abs().less(x.splat(f32::EPSILON))
}

#[inline(always)]
pub(super) fn approximately_equal<L: Lanes>(a: L, b: L) -> L {
    (a - b).abs().less_or_equal(a.splat(f32::EPSILON))
}

/// How many passes `loop(count, …)` makes.
#[inline(always)]
pub(super) fn passes<L: Lanes>(count: L) -> L {
    let most = count.splat(MAX_PASSES as f32);
    max(min(count.ceil(), most), count.splat(0.0))
}

/// How many dice `die_roll(count, …)` throws.
#[inline(always)]
pub(super) fn dice<L: Lanes>(count: L) -> L {
    let possible = count.less(count.splat(2_147_483_648.0));
    possible.and(max(count.trunc(), count.splat(0.0)))
}

/// The point at `unit`, in [0, 1), between two bounds given in either order.
#[inline(always)]
pub(super) fn between<L: Lanes>(a: L, b: L, unit: L) -> L {
    let (low, high): (L, L) = (min(a, b), max(a, b));
    // Weighting both ends cannot overflow, as their difference could.
    let point = low * (unit.splat(1.0) - unit) + high * unit;
    max(min(point, high), low)
}

/// Like [`between`], for the whole numbers from one floored bound to the other.
#[inline(always)]
pub(super) fn integer_between<L: Lanes>(a: L, b: L, unit: L) -> L {
    let (low, high): (L, L) = (min(a, b).floor(), max(a, b).floor());
    let choices = high - low + unit.splat(1.0);
    let counted = min(low + (unit * choices).floor(), high);
    choices
        .less(unit.splat(f32::INFINITY))
        .select(counted, between(low, high, unit).floor())
}
