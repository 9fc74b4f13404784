//! Where an entity is, and the walk that follows from how it moves.

use std::array::from_fn;

use super::clock::Elapsed;
use crate::math::sanitise_one;
use crate::play::vector::Vec3;

/// On each tick a walk's speed moves this much of the way to what the entity's movement asks for.
const WALK_EASING: f32 = 0.4;

/// A walk is at full speed from this many blocks a tick.
const FULL_SPEED: f32 = 0.25;

/// After this many ticks of one step, a walk has settled to the last bit.
const SETTLING_TICKS: u64 = 64;

/// Where an entity is and how it is turned, as a server's packet has it. A position converts to one.
///
/// The world is the game's: blocks, with y up. A yaw of 0 faces +z and one of 90 faces -x, and a
/// positive pitch looks down. Numbers that are not finite count as 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Motion {
    position: [f64; 3],
    yaw: f32,
    head_yaw: Option<f32>,
    pitch: f32,
    seconds: f32,
    is_teleport: bool,
}

impl Motion {
    /// With its feet at a position, and looking along +z.
    #[inline]
    pub fn at(position: [f64; 3]) -> Self {
        Self {
            position: finite(position),
            yaw: 0.0,
            head_yaw: None,
            pitch: 0.0,
            seconds: 0.0,
            is_teleport: false,
        }
    }

    /// Turns its body, in degrees. The head goes along, unless it has its [own](Self::head) yaw.
    #[inline]
    pub fn yaw(self, degrees: f32) -> Self {
        Self {
            yaw: wrapped(sanitise_one(degrees)),
            ..self
        }
    }

    /// Turns its head, in degrees. This yaw is the world's too, and not measured from the body.
    #[inline]
    pub fn head(self, yaw: f32, pitch: f32) -> Self {
        let [yaw, pitch] = [yaw, pitch].map(|angle| wrapped(sanitise_one(angle)));
        Self {
            head_yaw: Some(yaw),
            pitch,
            ..self
        }
    }

    /// Has it glide there in this time, which suits packets that come less often than frames. Without
    /// this it is there in the next step.
    #[inline]
    pub fn over(self, seconds: f32) -> Self {
        Self {
            seconds: sanitise_one(seconds).max(0.0),
            ..self
        }
    }

    /// Puts it there without a walk or a speed. So does an entity's first motion.
    pub fn teleport(self) -> Self {
        Self {
            is_teleport: true,
            ..self
        }
    }
}

impl From<[f64; 3]> for Motion {
    #[inline]
    fn from(position: [f64; 3]) -> Self {
        Self::at(position)
    }
}

/// With 0 for each part that is not a finite `f32`, so that no difference overflows.
#[inline]
pub(super) fn finite(position: [f64; 3]) -> [f64; 3] {
    position.map(|part| if (part as f32).is_finite() { part } else { 0.0 })
}

/// The way from one place to another.
#[inline]
pub(super) fn offset(from: [f64; 3], to: [f64; 3]) -> Vec3 {
    Vec3(from_fn(|axis| (to[axis] - from[axis]) as f32))
}

/// The same angle, from -180 to 180.
#[inline]
pub(super) fn wrapped(degrees: f32) -> f32 {
    match degrees.abs() <= 180.0 {
        true => degrees,
        false => unwound(degrees),
    }
}

/// Inline, its remainders would be worked out for every angle.
#[inline(never)]
fn unwound(degrees: f32) -> f32 {
    (degrees % 360.0 + 540.0) % 360.0 - 180.0
}

/// An entity's place and angles at one moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Stance {
    pub position: [f64; 3],
    pub yaw: f32,
    pub head_yaw: f32,
    pub pitch: f32,
}

impl Stance {
    /// Angles turn the short way.
    #[inline]
    fn towards(self, end: Self, share: f64) -> Self {
        if share >= 1.0 {
            return end;
        }
        let turn = |from: f32, to: f32| wrapped(from + wrapped(to - from) * share as f32);
        Self {
            position: from_fn(|axis| {
                self.position[axis] + (end.position[axis] - self.position[axis]) * share
            }),
            yaw: turn(self.yaw, end.yaw),
            head_yaw: turn(self.head_yaw, end.head_yaw),
            pitch: turn(self.pitch, end.pitch),
        }
    }
}

/// An entity's way through the world.
#[derive(Default)]
pub(super) struct Travel {
    /// After the last step.
    pub now: Stance,
    /// Where it is going, and in how many seconds it will be there.
    target: Stance,
    seconds_left: f32,
    /// Whether it has ever been told where it is.
    is_placed: bool,
    /// Where the next step starts from, after a teleport.
    arrival: Option<Stance>,
    at_last_tick: Stance,
    /// What the last tick changed, in blocks and in degrees.
    pub moved: Vec3,
    pub turned: f32,
    /// The walk's speed at the last two ticks, and the sum of all its speeds.
    speed: f32,
    speed_before: f32,
    distance: f64,
    /// The blocks that it has gone on the level.
    walked: f64,
}

impl Travel {
    #[inline]
    pub fn aim(&mut self, motion: Motion) {
        let Motion {
            position,
            yaw,
            pitch,
            ..
        } = motion;
        self.target = Stance {
            position,
            yaw,
            head_yaw: motion.head_yaw.unwrap_or(yaw),
            pitch,
        };
        self.seconds_left = motion.seconds;
        if !std::mem::replace(&mut self.is_placed, true) || motion.is_teleport {
            self.arrival = Some(self.target);
        }
    }

    /// One that is not `on_foot` moves without walking.
    #[inline]
    pub fn advance(&mut self, elapsed: &Elapsed, is_on_foot: bool) {
        if let Some(arrival) = self.arrival.take() {
            (self.now, self.at_last_tick) = (arrival, arrival);
        }
        let (start, target) = (self.now, self.target);
        // The share of the remaining way that the whole step covers.
        let pace = match self.seconds_left > 0.0 {
            true => f64::from(elapsed.seconds) / f64::from(self.seconds_left),
            false => 1.0,
        };
        let at_tick = |tick: u64| start.towards(target, elapsed.share_at(tick) * pace);
        self.now = start.towards(target, pace);
        self.seconds_left = (self.seconds_left - elapsed.seconds).max(0.0);
        for tick in 0..elapsed.ticks.min(SETTLING_TICKS) {
            self.tick(at_tick(tick), is_on_foot);
        }
        if elapsed.ticks > SETTLING_TICKS {
            let rest = (elapsed.ticks - SETTLING_TICKS) as f64;
            self.distance += rest * f64::from(self.speed);
            self.walked += rest * f64::from(self.level_move());
            self.at_last_tick = at_tick(elapsed.ticks - 1);
        }
    }

    fn tick(&mut self, stance: Stance, is_on_foot: bool) {
        self.moved = Vec3::finite(offset(self.at_last_tick.position, stance.position).0);
        self.turned = wrapped(stance.yaw - self.at_last_tick.yaw);
        self.at_last_tick = stance;
        let wanted = if is_on_foot {
            (self.level_move() / FULL_SPEED).min(1.0)
        } else {
            0.0
        };
        self.speed_before = self.speed;
        self.speed += (wanted - self.speed) * WALK_EASING;
        // It would otherwise dwindle into the subnormal numbers, which are slow.
        if self.speed < 1e-9 {
            self.speed = 0.0;
        }
        self.distance += f64::from(self.speed);
        self.walked += f64::from(self.level_move());
    }

    /// The blocks that it went on the level in the last tick.
    #[inline]
    pub fn level_move(&self) -> f32 {
        let [x, _, z] = self.moved.0;
        sanitise_one((x * x + z * z).sqrt())
    }

    /// `q.modified_move_speed`, for a frame that is `alpha` of the way between the last two ticks.
    #[inline]
    pub fn walk_speed(&self, alpha: f32) -> f32 {
        self.speed_before + (self.speed - self.speed_before) * alpha
    }

    /// `q.modified_distance_moved`
    #[inline]
    pub fn walk_phase(&self, alpha: f32) -> f32 {
        (self.distance - f64::from(self.speed * (1.0 - alpha))) as f32
    }

    /// `q.walk_distance`
    #[inline]
    pub fn walked(&self, alpha: f32) -> f32 {
        (self.walked - f64::from(self.level_move() * (1.0 - alpha))) as f32
    }
}
