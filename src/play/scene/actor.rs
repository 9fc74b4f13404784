//! What a scene knows of one entity, besides its row in a herd.

use std::array::from_fn;
use std::sync::Arc;

use super::clock::{Elapsed, TICKS_A_SECOND};
use super::given::Given;
use super::motion::{Travel, offset};
use super::slot::ItemSlot;
use super::view::sin_cos;
use crate::play::skeleton::affine::TO_BLOCKS;
use crate::play::vector::Vec3;
use crate::play::{Entity, Matrix, Placement};

/// How many ticks a swing and a hurt last.
const SWING_TICKS: f32 = 6.0;
const HURT_TICKS: f32 = 10.0;

/// In how many ticks a dying entity falls on its side.
const FALL_TICKS: f32 = 12.5;

pub(super) struct Actor {
    pub travel: Travel,
    /// Whether its body turns with its yaw.
    turns: bool,
    /// How far it is turned from the world's axes, with the sine and the cosine of that.
    heading: [f32; 3],
    /// The server's, if the host has given one, and the one in force.
    pub own_scale: Option<f32>,
    pub scale: f32,
    /// The width and the height of its box.
    pub size: [f32; 2],
    /// The ticks since each began, while it lasts.
    pub swing: Option<f32>,
    pub hurt: Option<f32>,
    pub death: Option<f32>,
    /// In the order of their slots.
    pub equipment: Vec<Equipped>,
    pub mount: Option<Relative>,
    /// In the order in which they mounted.
    pub riders: Vec<Relative>,
    pub given: Given,
    pub seed: u64,
    /// Whether its [facts](super::facts) may have changed.
    pub is_stale: bool,
    pub sight: Sight,
    pub held_items: HeldItems,
}

/// What the last step found of an entity's place in the view.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sight {
    /// It has not been through a step.
    New,
    Seen,
    /// Outside the view, where its files ask for its bones all the same.
    Posed,
    Hidden,
}

/// What its type's `held_item_scale` and `hide_held_items` gave in the last step.
#[derive(Clone, Copy)]
pub(super) struct HeldItems {
    pub scale: f32,
    pub are_hidden: bool,
}

pub(super) struct Equipped {
    pub slot: ItemSlot,
    /// In lower case, with its namespace.
    pub item: Box<str>,
    /// The index of the holder type's candidates for it, if any attachable may draw it.
    pub candidates: Option<usize>,
    pub attached: Option<Attached>,
}

/// The attachable that draws an item.
#[derive(Clone, Copy)]
pub(super) struct Attached {
    /// The index of its type.
    pub kind: usize,
    pub entity: Entity,
}

/// A mount or a rider.
#[derive(Clone)]
pub(super) struct Relative {
    pub entity: Entity,
    /// The index of its population, and that type's identifier in lower case.
    pub population: usize,
    pub id: Arc<str>,
}

impl Actor {
    pub fn new(seed: u64, turns: bool) -> Self {
        Self {
            travel: Travel::default(),
            turns,
            heading: [-180.0, 0.0, -1.0],
            own_scale: None,
            scale: 1.0,
            size: [0.6, 1.8],
            swing: None,
            hurt: None,
            death: None,
            equipment: Vec::new(),
            mount: None,
            riders: Vec::new(),
            given: Given::default(),
            seed,
            is_stale: true,
            sight: Sight::New,
            held_items: HeldItems {
                scale: 1.0,
                are_hidden: false,
            },
        }
    }

    #[inline]
    pub fn advance(&mut self, elapsed: &Elapsed) {
        self.travel
            .advance(elapsed, self.mount.is_none() && self.death.is_none());
        let angle = self.travel.now.yaw - 180.0;
        if self.turns && angle != self.heading[0] {
            let (sine, cosine) = sin_cos(angle);
            self.heading = [angle, sine, cosine];
        }
        let later = |ticks: f32| ticks + elapsed.seconds * TICKS_A_SECOND;
        self.swing = self.swing.map(later).filter(|&ticks| ticks < SWING_TICKS);
        self.hurt = self.hurt.map(later).filter(|&ticks| ticks < HURT_TICKS);
        self.death = self.death.map(later);
    }

    /// `v.attack_time`
    pub fn attack_time(&self) -> f32 {
        self.swing.map_or(0.0, |ticks| ticks / SWING_TICKS)
    }

    /// `q.hurt_time`
    pub fn hurt_time(&self) -> f32 {
        self.hurt.map_or(0.0, |ticks| HURT_TICKS - whole(ticks))
    }

    /// `q.death_ticks`
    pub fn death_ticks(&self) -> f32 {
        self.death.map_or(0.0, whole)
    }

    pub fn equipped(&self, slot: ItemSlot) -> Option<&Equipped> {
        self.equipment.iter().find(|it| it.slot == slot)
    }

    /// Its right, its up and what is behind it.
    #[inline(always)]
    fn axes(&self) -> [Vec3; 3] {
        let [_, sine, cosine] = self.heading;
        let [right, up, back] =
            [[cosine, 0.0, sine], [0.0, 1.0, 0.0], [-sine, 0.0, cosine]].map(Vec3);
        let Some(ticks) = self.death else {
            return [right, up, back];
        };
        std::hint::cold_path();
        let (sine, cosine) = sin_cos((ticks / FALL_TICKS).min(1.0).sqrt() * 90.0);
        [right * cosine + up * sine, up * cosine - right * sine, back]
    }

    /// From the space of a geometry on it to the world, as measured from `origin`.
    #[inline]
    pub fn transform(&self, origin: [f64; 3], fit: Fit) -> Matrix {
        let (axes, scale) = (
            self.axes(),
            fit.scale.zip(TO_BLOCKS, |a, b| a * b * self.scale),
        );
        let position = self.place(origin, fit, axes);
        let columns = [0, 1, 2].map(|axis| axes[axis] * scale.0[axis]);
        from_fn(|row| {
            [
                columns[0].0[row],
                columns[1].0[row],
                columns[2].0[row],
                position.0[row],
            ]
        })
    }

    /// The same as particles take it. They apply the scale of the geometry's own type themselves.
    pub fn placement(&self, origin: [f64; 3], fit: Fit) -> Placement {
        let (axes, [width, height]) = (self.axes(), self.size);
        let placement = Placement::with_unit_axes(self.place(origin, fit, axes), axes);
        let [low, high] = [
            [-width / 2.0, 0.0, -width / 2.0],
            [width / 2.0, height, width / 2.0],
        ];
        placement
            .on_entity(low, high)
            .scaled(self.scale * fit.scale.0[1])
    }

    #[inline(always)]
    fn place(&self, origin: [f64; 3], fit: Fit, axes: [Vec3; 3]) -> Vec3 {
        let shift = fit.shift.zip(TO_BLOCKS, |a, b| a * b * self.scale);
        offset(origin, self.travel.now.position) + shift.along(axes)
    }
}

/// How a geometry is scaled and then moved on its entity, in a geometry's axes and units.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub scale: Vec3,
    pub shift: Vec3,
}

impl Fit {
    #[inline]
    pub fn scaled(scale: [f32; 3]) -> Self {
        Self {
            scale: Vec3(scale),
            shift: Vec3::default(),
        }
    }
}

/// A sum of steps may fall just short of the tick that it has reached.
fn whole(ticks: f32) -> f32 {
    (ticks + 1e-3).floor()
}
