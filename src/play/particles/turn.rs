//! What the effects of one scene share, and what one of them works with in its turn.

use super::event::{Emitter, ParticleEvent};
use super::rules::Rules;
use super::slots::Slots;
use crate::backend::kernels::Width;
use crate::base::error::Error;
use crate::math::Op;
use crate::play::runtime::{Budget, SlotMap, Table, Workspace};
use crate::play::vector::Vec3;
use crate::play::{Library, Limits};
use crate::value::cell::Cell;

/// Where an emitter is kept.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub effect: u32,
    pub row: u32,
    /// How many emitters are bound to this one, which stays for their sake.
    pub followers: u32,
}

/// An event's request for another effect.
#[derive(Clone, Copy)]
pub(super) struct Spawn {
    /// The effect that fired, and which of its children it wants.
    pub effect: u32,
    pub child: usize,
    pub position: Vec3,
    pub velocity: Vec3,
    /// What a bound emitter would follow.
    pub leader: Emitter,
    /// Where its temporaries start among those that are handed on.
    pub temporaries: usize,
}

pub(super) struct Shared {
    pub limits: Limits,
    pub handles: SlotMap<Location>,
    pub seed: u64,
    pub is_parallel: bool,
    /// The length of the step.
    pub seconds: f32,
    pub events: Vec<ParticleEvent>,
    pub spawns: Vec<Spawn>,
    pub handed: Vec<Cell>,
    /// The work that the effect whose turn it is may still do.
    pub budget: Budget,
    /// What the render pass writes to. Each effect binds its own slots to these columns.
    pub tile: Table,
    pub width: Width,
    by_owner: Vec<u32>,
    /// How many random numbers events have taken.
    randoms: u32,
}

impl Shared {
    pub fn new(library: &Library) -> Self {
        let limits = library.limits().clone();
        Self {
            tile: Slots::tile(std::array::from_fn(|it| it as u32)),
            width: Width::widest(library.options().max_vector_bits),
            budget: Budget::new("particle_work", limits.particle_work),
            limits,
            handles: SlotMap::default(),
            seed: 0,
            is_parallel: true,
            seconds: 0.0,
            events: Vec::new(),
            spawns: Vec::new(),
            handed: Vec::new(),
            by_owner: Vec::new(),
            randoms: 0,
        }
    }

    /// The row of the emitter whose handle has this index.
    #[inline]
    pub fn row(&self, owner: u32) -> usize {
        self.handles.at(owner).row as usize
    }

    #[inline]
    pub fn emitter(&self, owner: u32) -> Emitter {
        Emitter(self.handles.handle(owner))
    }

    /// Scratch, with an element for each handle's index, and those handles.
    #[inline]
    pub fn by_owner(&mut self) -> (&mut [u32], &SlotMap<Location>) {
        self.by_owner.resize(self.handles.indices(), 0);
        (&mut self.by_owner, &self.handles)
    }

    /// A random number in [0, 1).
    pub fn random(&mut self) -> f32 {
        self.randoms = self.randoms.wrapping_add(1);
        let key = (self.seed ^ self.seed >> 32) as u32;
        Op::Unit.apply([key, self.randoms, 0].map(f32::from_bits))
    }
}

/// All that an effect's emitters and particles need besides themselves.
pub(super) struct Turn<'a> {
    pub rules: &'a Rules,
    pub workspace: &'a mut Workspace,
    pub shared: &'a mut Shared,
}

impl Turn<'_> {
    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Error> {
        self.shared.budget.spend(work)
    }

    /// Gives a value to a slot that has no column.
    #[inline]
    pub fn set_uniform(&mut self, slot: u32, number: f32) {
        self.workspace.context.cells[slot as usize] = Cell::from(number);
    }
}
