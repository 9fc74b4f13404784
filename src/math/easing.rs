//! The thirty easings: ten shapes, each in three forms.

use super::exponential::exp2;
use super::lanes::Lanes;
use super::polynomial::nearest_whole;
use super::remainder::lift;
use super::trig::sin_radians;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

#[inline(always)]
pub(super) fn ease_in<S: Shape<L>, L: Lanes>(a: L, b: L, t: L) -> L {
    blend::<S, L>(a, b, t, S::ease_in(t))
}

#[inline(always)]
pub(super) fn ease_out<S: Shape<L>, L: Lanes>(a: L, b: L, t: L) -> L {
    blend::<S, L>(a, b, t, S::ease_out(t))
}

#[inline(always)]
pub(super) fn ease_in_out<S: Shape<L>, L: Lanes>(a: L, b: L, t: L) -> L {
    blend::<S, L>(a, b, t, S::ease_in_out(t))
}

#[inline(always)]
fn blend<S: Shape<L>, L: Lanes>(a: L, b: L, t: L, progress: L) -> L {
    if !S::PINNED {
        return a + (b - a) * progress;
    }
    let progress = t.equal(t.splat(1.0)).select(t, progress);
    t.equal(t.splat(0.0)).select(a, a + (b - a) * progress)
}

/// A curve of progress against time, both running from about 0 to about 1 and neither clamped.
pub(super) trait Shape<L: Lanes = f32> {
    /// Whether times 0 and 1 give the end points, whatever the curve says there.
    const PINNED: bool = false;

    fn ease_in(t: L) -> L;

    #[inline(always)]
    fn ease_out(t: L) -> L {
        one_minus(Self::ease_in(one_minus(t)))
    }

    #[inline(always)]
    fn ease_in_out(t: L) -> L {
        unfold(t, Self::ease_in(fold(t)))
    }
}

#[inline(always)]
fn one_minus<L: Lanes>(x: L) -> L {
    x.splat(1.0) - x
}

/// 2t below one half and 2 - 2t from there, so that one evaluation serves both halves.
#[inline(always)]
fn fold<L: Lanes>(t: L) -> L {
    let rising = t * 2.0;
    rising.at_most(t.splat(2.0) - rising)
}

/// Turns the progress at `fold(t)` into the progress at `t`.
#[inline(always)]
fn unfold<L: Lanes>(t: L, progress: L) -> L {
    let half = progress * 0.5;
    t.less(t.splat(0.5)).select(half, one_minus(half))
}

/// t to the power of `N`, multiplied out from the left.
pub(super) struct Power<const N: usize>;

pub(super) type Quad = Power<2>;
pub(super) type Cubic = Power<3>;
pub(super) type Quart = Power<4>;
pub(super) type Quint = Power<5>;

impl<L: Lanes, const N: usize> Shape<L> for Power<N> {
    #[inline(always)]
    fn ease_in(t: L) -> L {
        (1..N).fold(t, |product, _| product * t)
    }
}

/// Stepping is not symmetric, so no form is derived from another.
pub(super) struct Sine;

impl<L: Lanes> Shape<L> for Sine {
    #[inline(always)]
    fn ease_in(t: L) -> L {
        one_minus(stepped_cos(t * FRAC_PI_2))
    }

    #[inline(always)]
    fn ease_out(t: L) -> L {
        stepped_sin(t * FRAC_PI_2)
    }

    #[inline(always)]
    fn ease_in_out(t: L) -> L {
        one_minus(stepped_cos(t * PI)) * 0.5
    }
}

pub(super) struct Expo;

impl<L: Lanes> Shape<L> for Expo {
    #[inline(always)]
    fn ease_in(t: L) -> L {
        exp2(t * 10.0 - 10.0)
    }
}

/// NaN outside its domain, which makes the whole call 0.
pub(super) struct Circ;

impl<L: Lanes> Shape<L> for Circ {
    #[inline(always)]
    fn ease_in(t: L) -> L {
        one_minus(one_minus(t * t).sqrt())
    }
}

pub(super) struct Back;

impl Back {
    /// Overshoots by a tenth.
    const PULL: f32 = 1.70158;

    #[inline(always)]
    fn curve<L: Lanes>(t: L, pull: f32) -> L {
        t * t * (t * (pull + 1.0) - pull)
    }
}

impl<L: Lanes> Shape<L> for Back {
    #[inline(always)]
    fn ease_in(t: L) -> L {
        Self::curve(t, Self::PULL)
    }

    #[inline(always)]
    fn ease_in_out(t: L) -> L {
        unfold(t, Self::curve(fold(t), Self::PULL * 1.525))
    }
}

pub(super) struct Bounce;

impl<L: Lanes> Shape<L> for Bounce {
    #[inline(always)]
    fn ease_in(t: L) -> L {
        one_minus(Self::ease_out(one_minus(t)))
    }

    /// Four parabolas, each ending where the next begins. Between those points the current one is
    /// the lowest, so a minimum picks it without a branch.
    #[inline(always)]
    fn ease_out(t: L) -> L {
        let early = arc(t, 0.0, 0.0).at_most(arc(t, 1.5, 0.75));
        early.at_most(arc(t, 2.25, 0.9375).at_most(arc(t, 2.625, 0.984375)))
    }
}

#[inline(always)]
fn arc<L: Lanes>(t: L, middle: f32, vertex: f32) -> L {
    let offset = t - middle / 2.75;
    offset * 7.5625 * offset + vertex
}

/// Stepping is not symmetric, so no form is derived from another.
pub(super) struct Elastic;

impl Elastic {
    #[inline(always)]
    fn wave<L: Lanes>(x: L) -> L {
        stepped_sin((x - 0.075) * TAU / 0.3)
    }
}

impl<L: Lanes> Shape<L> for Elastic {
    const PINNED: bool = true;

    #[inline(always)]
    fn ease_in(t: L) -> L {
        -Expo::ease_in(t) * Self::wave(t - 1.0)
    }

    #[inline(always)]
    fn ease_out(t: L) -> L {
        exp2(t * -10.0) * Self::wave(t) + 1.0
    }

    #[inline(always)]
    fn ease_in_out(t: L) -> L {
        let w = t * 2.0 - 1.0;
        unfold(t, -exp2(w.abs() * -10.0) * Self::wave(w))
    }
}

/// The game's easings read their sines from a table with this many entries to a turn.
const STEPS_PER_TURN: f32 = 65536.0;
const STEPS_PER_RADIAN: f32 = 10430.378;

#[inline(always)]
fn stepped_sin<L: Lanes>(radians: L) -> L {
    table_entry(radians * STEPS_PER_RADIAN)
}

#[inline(always)]
fn stepped_cos<L: Lanes>(radians: L) -> L {
    table_entry(radians * STEPS_PER_RADIAN + STEPS_PER_TURN / 4.0)
}

/// What that table holds at `trunc(steps) & 65535`.
#[inline(always)]
fn table_entry<L: Lanes>(steps: L) -> L {
    let size = steps.abs();
    let nearest = nearest_whole(size);
    let whole = nearest - size.less(nearest).and(size.splat(1.0));
    let within_turn = whole - nearest_whole(whole * STEPS_PER_TURN.recip()) * STEPS_PER_TURN;
    let index = lift(
        within_turn.xor(steps.and(steps.splat(-0.0))),
        STEPS_PER_TURN,
    );
    // An overflow has made the index NaN, whose bits differ between CPUs.
    sin_radians(index.at_least(index.splat(0.0)) / STEPS_PER_RADIAN)
}
