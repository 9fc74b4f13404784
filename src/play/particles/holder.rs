//! What an emitter takes from the entity that it is on: its frame and its queries.

use std::array::from_fn;
use std::sync::Arc;

use super::effect::Effect;
use super::placement::Placement;
use crate::play::skeleton::affine::TO_BLOCKS;
use crate::play::vector::Vec3;
use crate::play::{Entity, Herd, Look};
use crate::value::Value;

/// The entity that an emitter is on.
pub(super) struct Holder<'a> {
    pub herd: &'a Herd,
    pub entity: Entity,
    pub look: Look<'a>,
    pub at: Placement,
}

impl Holder<'_> {
    pub fn value(&self, name: &str) -> Value {
        let slot = self.herd.slot_of(name);
        slot.map_or(Value::Missing, |it| self.herd.value_at(self.entity, it))
    }

    /// Gives an emitter the entity's scale and queries as they are now.
    pub fn answer(&self, effect: &mut Effect, row: usize, queries: &[Arc<str>]) {
        let mut entity = std::mem::take(effect.emitters.records[row].entity_mut());
        entity.scale = self.look.scale()[1] * self.at.scale.0[1];
        entity.queries.clear();
        entity
            .queries
            .extend(queries.iter().map(|it| (it.clone(), self.value(it))));
        effect.read_entity(row, &entity);
        *effect.emitters.records[row].entity_mut() = entity;
    }

    /// An emitter's place and frame. With no locator, or one that the entity lacks, it is at the feet.
    pub fn frame(&self, locator: Option<&str>) -> Placement {
        let entity = self.at;
        let Some((matrix, ignores_scale)) = locator.and_then(|it| self.look.locator_with_scale(it))
        else {
            let scale = Placement::ORIGIN.scale;
            return Placement { scale, ..entity };
        };
        let scale = Vec3(self.look.scale()).zip(entity.scale, |pack, server| pack * server);
        let column = |column: usize| {
            Vec3(from_fn(|axis| {
                matrix[axis][column] * scale.0[axis] * TO_BLOCKS.0[axis]
            }))
            .along(entity.axes)
        };
        // A locator at rest has the entity's axes, with a half turn about z.
        let axes =
            [0, 1, 2].map(|axis| column(axis) * ([-1.0, -1.0, 1.0][axis] / TO_BLOCKS.0[axis]));
        Placement {
            scale: Vec3::finite(if ignores_scale {
                [1.0; 3]
            } else {
                axes.map(|it| it.length())
            }),
            entity_box: entity.entity_box,
            ..Placement::new((entity.position + column(3)).0, axes.map(|it| it.0))
        }
    }
}
