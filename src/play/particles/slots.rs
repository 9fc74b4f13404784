//! The variables that the player gives a meaning, and its own state, which no source can spell.

use crate::base::error::Error;
use crate::play::build::{BuildContext, Clock};
use crate::play::runtime::{Column, Table};

/// The flags that a pass adds up in `signal`, for the rows that the player must attend to.
pub(super) mod signal {
    /// A time on the timeline has passed.
    pub const DUE: u32 = 1;
    pub const EXPIRES: u32 = 2;
    /// An emitter has particles to give.
    pub const EMITS: u32 = 4;
    /// An emitter's loop is over.
    pub const LOOPS: u32 = 8;
    /// A particle is past its lifetime, or has crossed the kill plane.
    pub const EXPIRES_UNLESS_NEW: u32 = 16;
    /// A particle has met a surface, fast enough for an event.
    pub const HITS: u32 = 32;
    pub const EXPIRES_ON_CONTACT: u32 = 64;
    /// Those that end a particle's life.
    pub const DIES: u32 = EXPIRES | EXPIRES_UNLESS_NEW | EXPIRES_ON_CONTACT;
}

/// How many numbers drawing gives for a particle.
pub(super) const OUTPUTS: usize = 20;

/// One slot, or an array of them.
pub trait Named: Sized {
    /// A `#` in the name stands for the place in an array, from 1.
    fn named(cx: &BuildContext, name: &str) -> Result<Self, Error>;
}

impl Named for u32 {
    fn named(cx: &BuildContext, name: &str) -> Result<Self, Error> {
        cx.slot(name)
    }
}

impl<T: Named + Copy + Default, const N: usize> Named for [T; N] {
    fn named(cx: &BuildContext, name: &str) -> Result<Self, Error> {
        let mut slots = [T::default(); N];
        for (slot, place) in slots.iter_mut().zip(1..) {
            *slot = T::named(cx, &name.replacen('#', &place.to_string(), 1))?;
        }
        Ok(slots)
    }
}

impl Named for Clock {
    fn named(cx: &BuildContext, name: &str) -> Result<Self, Error> {
        Ok(Self {
            time: cx.slot(name)?,
            remainder: cx.slot(&format!("<remainder of {name}>"))?,
            second_remainder: Some(cx.slot(&format!("<second remainder of {name}>"))?),
        })
    }
}

macro_rules! slots {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $name:literal;)*) => {
        pub(super) struct Slots {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Slots {
            pub fn new(cx: &BuildContext) -> Result<Self, Error> {
                Ok(Self { $($field: Named::named(cx, $name)?,)* })
            }
        }
    };
}

slots! {
    // The same for all rows.
    step: u32 = "<step>";
    /// The camera's position, its right and its up.
    camera: [[u32; 3]; 3] = "<camera # #>";

    // Of emitters and particles alike.
    signal: u32 = "<signal>";
    /// The first time on the timeline that has not fired.
    next_time: u32 = "<next time>";

    // Of an emitter.
    entity_scale: u32 = "variable.entity_scale";
    emitter_clock: Clock = "variable.emitter_age";
    emitter_lifetime: u32 = "variable.emitter_lifetime";
    emitter_randoms: [u32; 4] = "variable.emitter_random_#";
    /// The length of a loop with its sleep.
    period: u32 = "<period>";
    /// How much of this loop passed in the step that ended the last.
    head_start: u32 = "<head start>";
    /// The fraction of a particle that a steady rate owes.
    owed: u32 = "<owed>";
    count: u32 = "<count>";
    max_particles: u32 = "<max particles>";
    was_active: u32 = "<was active>";
    /// Whether it emits nothing by itself, having expired or never begun to.
    is_idle: u32 = "<is idle>";

    // Of a particle, given at its birth.
    origin: [u32; 3] = "<origin #>";
    axes: [[u32; 3]; 3] = "<axis # #>";
    scale: [u32; 3] = "<scale #>";
    entity_box: [[u32; 3]; 2] = "<entity box # #>";
    inherited_velocity: [u32; 3] = "<inherited velocity #>";
    /// Where the emitter of a particle in local space has moved to.
    next_origin: [u32; 3] = "<next origin #>";
    next_frame: [u32; 12] = "<next frame #>";

    // Of a particle. Places and directions are the world's.
    clock: Clock = "variable.particle_age";
    lifetime: u32 = "variable.particle_lifetime";
    randoms: [u32; 4] = "variable.particle_random_#";
    position: [u32; 3] = "<position #>";
    last_position: [u32; 3] = "<last position #>";
    velocity: [u32; 3] = "<velocity #>";
    direction: [u32; 3] = "<direction #>";
    angle: u32 = "<angle>";
    spin: u32 = "<spin>";
    /// Of the surface that it has met in this step, or else zero.
    normal: [u32; 3] = "<normal #>";
    impact_speed: u32 = "<impact speed>";
    /// What drawing gives: an instance's fields in their order, then the size and the angle.
    outputs: [u32; OUTPUTS] = "<output #>";
    collides: u32 = "<collides>";
}

impl Slots {
    /// Whether it has one value for all rows, and so needs no column.
    pub fn is_uniform(&self, slot: u32) -> bool {
        slot == self.step || self.camera.as_flattened().contains(&slot)
    }

    /// Whether it is one of these at all. They come first in an effect's engine.
    pub fn holds(&self, slot: u32) -> bool {
        (self.step..=self.collides).contains(&slot)
    }

    /// Whether it is one of these that Molang can read of an emitter.
    pub fn is_emitter_variable(&self, slot: u32) -> bool {
        let singles = [
            self.entity_scale,
            self.emitter_clock.time,
            self.emitter_lifetime,
        ];
        singles.contains(&slot) || self.emitter_randoms.contains(&slot)
    }

    /// Those that Molang can read of a particle.
    pub fn particle_variables(&self) -> impl Iterator<Item = u32> {
        [self.clock.time, self.lifetime]
            .into_iter()
            .chain(self.randoms)
    }

    /// A table with a column for each output.
    pub fn tile(outputs: [u32; OUTPUTS]) -> Table {
        Table::new(outputs.map(|slot| Column::numbers(slot, 0.0)))
    }

    /// A particle's three axes, and then its scale.
    pub fn frame(&self) -> [u32; 12] {
        std::array::from_fn(|part| self.axes.get(part / 3).unwrap_or(&self.scale)[part % 3])
    }
}
