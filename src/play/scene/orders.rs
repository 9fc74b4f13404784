//! What the host tells a scene about one entity.

use super::Scene;
use super::actor::Actor;
use super::facts::in_full;
use super::motion::Motion;
use super::slot::ItemSlot;
use super::wardrobe::Sources;
use crate::base::error::Error;
use crate::math::sanitise_one;
use crate::play::{Animation, Entity, Skin};
use crate::value::Value;

/// Those that give a `bool` say whether the entity is in the scene. An attachable is not, for any but
/// [`set_value`](Self::set_value).
impl Scene {
    /// Says where an entity is and how it is turned. Its walk and its speeds follow from how that changes.
    #[inline]
    pub fn move_to(&mut self, entity: Entity, motion: impl Into<Motion>) -> bool {
        self.change(entity, |actor| actor.travel.aim(motion.into()))
    }

    /// Gives an entity the scale that the server sends, which multiplies that of its file. Until then it is
    /// 1, or what the game's server sends for one of Mojang's types: mostly 0.5 while `q.is_baby` is set.
    pub fn set_scale(&mut self, entity: Entity, scale: f32) -> bool {
        self.change(entity, |actor| {
            (actor.own_scale, actor.is_stale) = (Some(sanitise_one(scale)), true)
        })
    }

    /// Gives an entity's box in blocks, which some effects fill. Until then it is a player's, 0.6 by 1.8.
    pub fn set_size(&mut self, entity: Entity, width: f32, height: f32) -> bool {
        self.change(entity, |actor| actor.size = [width, height])
    }

    /// Swings an entity's arm: `v.attack_time` goes from 0 to 1 in 0.3 s.
    pub fn swing(&mut self, entity: Entity) -> bool {
        self.change(entity, |actor| actor.swing = Some(0.0))
    }

    /// Hurts an entity: it is red for half a second, while `q.hurt_time` counts down from 10.
    pub fn hurt(&mut self, entity: Entity) -> bool {
        self.change(entity, |actor| actor.hurt = Some(0.0))
    }

    /// Has an entity die, or live again. A dead one is red and falls on its side, and `q.death_ticks` counts
    /// up until the host removes it.
    pub fn set_dead(&mut self, entity: Entity, is_dead: bool) -> bool {
        self.change(entity, |actor| {
            actor.death = is_dead.then(|| actor.death.unwrap_or(0.0))
        })
    }

    /// Starts the random numbers of an entity and its attachables afresh. Until then its seed is the number
    /// of those that the scene has spawned before it.
    pub fn seed(&mut self, entity: Entity, seed: u64) -> bool {
        let Ok((index, row)) = self.locate(entity) else {
            return false;
        };
        let population = &mut self.populations[index];
        population.actors[row].seed = seed;
        for attached in population.actors[row]
            .equipment
            .iter()
            .filter_map(|it| it.attached)
        {
            self.wardrobe.kinds[attached.kind]
                .herd
                .seed(attached.entity, seed);
        }
        population.herd.seed(entity, seed)
    }

    /// Puts an item such as `minecraft:bow` in a slot, or empties the slot with `None`. The slots are
    /// `main_hand`, `off_hand`, `head`, `chest`, `legs`, `feet` and `body`, which may also be spelled as
    /// commands do: `slot.armor.head`. An item needs no attachable, but the host must then draw it.
    ///
    /// # Errors
    ///
    /// If the entity is not in the scene, there is no such slot, or an attachable is past a limit. Nothing
    /// changes then.
    pub fn equip<'a>(
        &mut self,
        entity: Entity,
        slot: &str,
        item: impl Into<Option<&'a str>>,
    ) -> Result<(), Error> {
        let ((index, row), slot) = (self.locate(entity)?, ItemSlot::parse(slot)?);
        let (mut item, known) = (
            in_full(item.into().unwrap_or_default()),
            self.wardrobe.kinds.len(),
        );
        // That is how a server says that a slot is empty.
        if item == "minecraft:air" {
            item.clear();
        }
        let Self {
            populations,
            wardrobe,
            library,
            problems,
            materials,
            effects,
            ..
        } = self;
        let sources = Sources {
            library,
            particles: &mut effects.particles,
        };
        let outcome = populations[index].equip(row, slot, &item, wardrobe, sources, problems);
        for kind in &wardrobe.kinds[known..] {
            super::resolve_materials(&kind.herd, library, materials);
        }
        outcome
    }

    /// Sets an input or a variable of an entity or an attachable, as [`Herd::set_value`](crate::play::Herd::set_value)
    /// does. It wins over what the scene works out, until [`Value::Missing`] gives it back. A name is parsed
    /// once, so setting a number is quick.
    ///
    /// # Errors
    ///
    /// As for `Herd::set_value`.
    pub fn set_value(
        &mut self,
        entity: Entity,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let value = value.into();
        if let Some(attached) = self.wardrobe.find(entity) {
            return self.wardrobe.set_value(attached, name, value);
        }
        let (index, row) = self.locate(entity)?;
        let population = &mut self.populations[index];
        let input = population
            .answers
            .spellings
            .resolve(&mut population.herd, name)?;
        let actor = &mut population.actors[row];
        actor.is_stale |= matches!(value, Value::Missing);
        actor
            .given
            .set(&mut population.herd, entity, name, input, value)?;
        population.answers.note_given(input);
        population.rescale(row);
        Ok(())
    }

    /// Gives an entity a skin, or takes it off, as [`Herd::set_skin`](crate::play::Herd::set_skin) does.
    ///
    /// # Errors
    ///
    /// If the entity is not in the scene, and as for `Herd::set_skin`.
    pub fn set_skin<'a>(
        &mut self,
        entity: Entity,
        skin: impl Into<Option<&'a Skin>>,
    ) -> Result<(), Error> {
        let (index, _) = self.locate(entity)?;
        let outcome = self.populations[index].herd.set_skin(entity, skin);
        outcome.and(self.populations[index].catch_up(&mut self.effects.particles))
    }

    /// Starts an animation on an entity, as [`Herd::play`](crate::play::Herd::play) does.
    ///
    /// # Errors
    ///
    /// If the entity is not in the scene, and as for `Herd::play`.
    pub fn play<'a>(
        &mut self,
        entity: Entity,
        animation: impl Into<Animation<'a>>,
    ) -> Result<(), Error> {
        let (index, _) = self.locate(entity)?;
        let outcome = self.populations[index].herd.play(entity, animation);
        outcome.and(self.populations[index].catch_up(&mut self.effects.particles))
    }

    #[inline]
    fn change(&mut self, entity: Entity, change: impl FnOnce(&mut Actor)) -> bool {
        self.actor_mut(entity).map(change).is_ok()
    }
}
