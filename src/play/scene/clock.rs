//! The game's ticks, and where a frame lies between two of them.

pub(super) const TICKS_A_SECOND: f32 = 20.0;

/// A step that ends this close to a tick has reached it, since an `f32` holds 1/100 s only roughly.
const SLACK: f64 = 1e-4;

#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    /// How many ticks have passed.
    pub ticks: f64,
    /// How much of the next has.
    fraction: f64,
}

/// One step, and the ticks that fall in it.
#[derive(Clone, Copy)]
pub(super) struct Elapsed {
    pub seconds: f32,
    pub ticks: u64,
    /// The step's length in ticks, and how far into it the first falls.
    length: f64,
    first: f64,
}

impl Clock {
    pub fn advance(&mut self, seconds: f32) -> Elapsed {
        let (length, first) = (
            f64::from(seconds) * f64::from(TICKS_A_SECOND),
            1.0 - self.fraction,
        );
        let ticks = (self.fraction + length + SLACK).floor();
        self.fraction = self.fraction + length - ticks;
        self.ticks += ticks;
        Elapsed {
            seconds,
            ticks: ticks as u64,
            length,
            first,
        }
    }

    /// `q.frame_alpha`
    #[inline]
    pub fn alpha(&self) -> f32 {
        (self.fraction as f32).max(0.0)
    }
}

impl Elapsed {
    /// The share of the step that has passed at one of its ticks, counted from 0.
    #[inline]
    pub fn share_at(&self, tick: u64) -> f64 {
        ((self.first + tick as f64) / self.length).min(1.0)
    }
}
