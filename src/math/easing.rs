//! The thirty easings: ten shapes, each in three forms.

use super::exponential::exp2;
use super::polynomial::nearest_whole;
use super::remainder::lift;
use super::trig::sin_radians;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

#[inline(always)]
pub(super) fn ease_in<S: Shape>(a: f32, b: f32, t: f32) -> f32 {
    blend::<S>(a, b, t, S::ease_in(t))
}

#[inline(always)]
pub(super) fn ease_out<S: Shape>(a: f32, b: f32, t: f32) -> f32 {
    blend::<S>(a, b, t, S::ease_out(t))
}

#[inline(always)]
pub(super) fn ease_in_out<S: Shape>(a: f32, b: f32, t: f32) -> f32 {
    blend::<S>(a, b, t, S::ease_in_out(t))
}

#[inline(always)]
fn blend<S: Shape>(a: f32, b: f32, t: f32, progress: f32) -> f32 {
    let progress: f32 = if S::PINNED & (t == 1.0) {
        1.0
    } else {
        progress
    };
    if S::PINNED & (t == 0.0) {
        a
    } else {
        a + (b - a) * progress
    }
}

/// A curve of progress against time, both running from about 0 to about 1 and neither clamped.
pub(super) trait Shape {
    /// Whether times 0 and 1 give the end points, whatever the curve says there.
    const PINNED: bool = false;

    fn ease_in(t: f32) -> f32;

    #[inline(always)]
    fn ease_out(t: f32) -> f32 {
        1.0 - Self::ease_in(1.0 - t)
    }

    #[inline(always)]
    fn ease_in_out(t: f32) -> f32 {
        unfold(t, Self::ease_in(fold(t)))
    }
}

/// 2t below one half and 2 - 2t from there, so that one evaluation serves both halves.
#[inline(always)]
fn fold(t: f32) -> f32 {
    let (rising, falling): (f32, f32) = (2.0 * t, 2.0 - 2.0 * t);
    if rising < falling { rising } else { falling }
}

/// Turns the progress at `fold(t)` into the progress at `t`.
#[inline(always)]
fn unfold(t: f32, progress: f32) -> f32 {
    let half: f32 = progress / 2.0;
    if t < 0.5 { half } else { 1.0 - half }
}

pub(super) struct Quad;

impl Shape for Quad {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        t * t
    }
}

pub(super) struct Cubic;

impl Shape for Cubic {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        t * t * t
    }
}

pub(super) struct Quart;

impl Shape for Quart {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        t * t * t * t
    }
}

pub(super) struct Quint;

impl Shape for Quint {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        t * t * t * t * t
    }
}

/// Stepping is not symmetric, so no form is derived from another.
pub(super) struct Sine;

impl Shape for Sine {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        1.0 - stepped_cos(t * FRAC_PI_2)
    }

    #[inline(always)]
    fn ease_out(t: f32) -> f32 {
        stepped_sin(t * FRAC_PI_2)
    }

    #[inline(always)]
    fn ease_in_out(t: f32) -> f32 {
        (1.0 - stepped_cos(t * PI)) / 2.0
    }
}

pub(super) struct Expo;

impl Shape for Expo {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        exp2(f64::from(10.0 * t - 10.0))
    }
}

/// NaN outside its domain, which makes the whole call 0.
pub(super) struct Circ;

impl Shape for Circ {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        1.0 - (1.0 - t * t).sqrt()
    }
}

pub(super) struct Back;

impl Back {
    /// Overshoots by a tenth.
    const PULL: f32 = 1.70158;

    #[inline(always)]
    fn curve(t: f32, pull: f32) -> f32 {
        t * t * ((pull + 1.0) * t - pull)
    }
}

impl Shape for Back {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        Self::curve(t, Self::PULL)
    }

    #[inline(always)]
    fn ease_in_out(t: f32) -> f32 {
        unfold(t, Self::curve(fold(t), Self::PULL * 1.525))
    }
}

pub(super) struct Bounce;

impl Shape for Bounce {
    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        1.0 - Self::ease_out(1.0 - t)
    }

    /// Four parabolas, each ending where the next begins. Between those points the current one is
    /// the lowest, so a minimum picks it without a branch.
    #[inline(always)]
    fn ease_out(t: f32) -> f32 {
        let lower = |a: f32, b: f32| -> f32 { if a < b { a } else { b } };
        lower(
            lower(arc(t, 0.0, 0.0), arc(t, 1.5, 0.75)),
            lower(arc(t, 2.25, 0.9375), arc(t, 2.625, 0.984375)),
        )
    }
}

#[inline(always)]
fn arc(t: f32, middle: f32, vertex: f32) -> f32 {
    let offset: f32 = t - middle / 2.75;
    7.5625 * offset * offset + vertex
}

/// Stepping is not symmetric, so no form is derived from another.
pub(super) struct Elastic;

impl Elastic {
    #[inline(always)]
    fn wave(x: f32) -> f32 {
        stepped_sin((x - 0.075) * TAU / 0.3)
    }
}

impl Shape for Elastic {
    const PINNED: bool = true;

    #[inline(always)]
    fn ease_in(t: f32) -> f32 {
        -Expo::ease_in(t) * Self::wave(t - 1.0)
    }

    #[inline(always)]
    fn ease_out(t: f32) -> f32 {
        exp2(f64::from(-10.0 * t)) * Self::wave(t) + 1.0
    }

    #[inline(always)]
    fn ease_in_out(t: f32) -> f32 {
        let w: f32 = 2.0 * t - 1.0;
        unfold(t, -exp2(f64::from(-10.0 * w.abs())) * Self::wave(w))
    }
}

/// The game's easings read their sines from a table with this many entries to a turn.
const STEPS_PER_TURN: f32 = 65536.0;
const STEPS_PER_RADIAN: f32 = 10430.378;

#[inline(always)]
fn stepped_sin(radians: f32) -> f32 {
    table_entry(radians * STEPS_PER_RADIAN)
}

#[inline(always)]
fn stepped_cos(radians: f32) -> f32 {
    table_entry(radians * STEPS_PER_RADIAN + STEPS_PER_TURN / 4.0)
}

/// What that table holds at `trunc(steps) & 65535`.
#[inline(always)]
fn table_entry(steps: f32) -> f32 {
    let size: f32 = steps.abs();
    let nearest: f32 = nearest_whole(size);
    let whole: f32 = nearest - if nearest > size { 1.0 } else { 0.0 };
    let within_turn: f32 = whole - nearest_whole(whole / STEPS_PER_TURN) * STEPS_PER_TURN;
    let index: f32 = lift(within_turn * 1.0_f32.copysign(steps), STEPS_PER_TURN);
    sin_radians(index / STEPS_PER_RADIAN)
}
