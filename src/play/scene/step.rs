//! One step of a scene: inputs, holders, items and effects, in that order.

use super::actor::Fit;
use super::equipment::fit;
use super::measures::Moment;
use super::view::View;
use super::{Scene, riding};
use crate::base::error::{Error, ErrorKind};
use crate::play::{Placement, World};

impl Scene {
    /// Plays everything on by some seconds, and makes all that there is to draw. An entity outside
    /// the view keeps its states and times and sets off its events, but is not posed.
    ///
    /// # Errors
    ///
    /// If `seconds` is negative or not finite. Nothing changes then. Nothing that a pack does is an
    /// error here: see [`take_problems`](Self::take_problems).
    pub fn step(&mut self, seconds: f32, view: &View, world: &mut dyn World) -> Result<(), Error> {
        if !(seconds >= 0.0 && seconds.is_finite()) {
            let message = format!("a step must be a finite time from 0 up, not {seconds}");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        self.eye = view.position;
        self.answer_inputs(seconds, view);
        self.step_holders(seconds, view)?;
        for kind in &mut self.wardrobe.kinds {
            if kind.is_active || !kind.items.is_empty() {
                kind.herd.step(seconds)?;
            }
        }
        self.effects.recentre(view);
        self.follow();
        self.effects.step(seconds, view, world)
    }

    fn answer_inputs(&mut self, seconds: f32, view: &View) {
        let elapsed = self.clock.advance(seconds);
        let moment = Moment::new(view, self.clock);
        for index in 0..self.populations.len() {
            riding::resolve(&mut self.populations, index);
        }
        for population in self
            .populations
            .iter_mut()
            .filter(|it| !it.actors.is_empty())
        {
            population.advance(&elapsed, &moment, &mut self.problems);
        }
    }

    /// The types that read a mount or a rider come last, so that they see this step's variables.
    fn step_holders(&mut self, seconds: f32, view: &View) -> Result<(), Error> {
        let Self {
            populations,
            wardrobe,
            problems,
            ..
        } = self;
        for is_last_round in [false, true] {
            for index in 0..populations.len() {
                let population = &populations[index];
                let is_idle = !population.is_active && population.actors.is_empty();
                let has_relations = !population.answers.relations.is_empty();
                if is_idle || has_relations != is_last_round {
                    continue;
                }
                riding::relate(populations, index, problems);
                let population = &mut populations[index];
                population.cull(view, wardrobe, problems);
                if population.has_attachables {
                    population.set_up_items(wardrobe, problems);
                }
                population.herd.step(seconds)?;
                if population.has_attachables {
                    population.judge_held_items(problems);
                    population.hang_items(wardrobe, problems);
                }
            }
        }
        Ok(())
    }

    /// Starts, moves and stops the effects on entities and attachables.
    fn follow(&mut self) {
        let Self {
            populations,
            wardrobe,
            effects,
            by_entity,
            ..
        } = self;
        let (origin, nowhere) = (effects.origin, Placement::from([0.0; 3]));
        for population in populations.iter_mut() {
            let (herd, actors) = (&population.herd, &population.actors);
            let was_active = std::mem::replace(&mut population.is_active, !actors.is_empty());
            if population.starts_effects && (was_active || population.is_active) {
                let place = |row: usize| actors[row].placement(origin, Fit::scaled([1.0; 3]));
                effects
                    .particles
                    .follow(herd, |entity| herd.row(entity).map_or(nowhere, place));
            }
        }
        for kind in &mut wardrobe.kinds {
            let was_active = std::mem::replace(&mut kind.is_active, !kind.items.is_empty());
            if kind.starts_effects && (was_active || kind.is_active) {
                let place = |entity| {
                    let own = kind.herd.row(entity).ok()?;
                    let item = &kind.items[own];
                    let holders = &populations[*by_entity.get(&item.holder)?];
                    let row = holders.herd.row(item.holder).ok()?;
                    let (holder, look) = (&holders.actors[row], holders.herd.look_at(row));
                    let shift = fit(holder, look, item.slot, kind.herd.look_at(own).scale()).shift;
                    Some(holder.placement(
                        origin,
                        Fit {
                            shift,
                            ..fit(holder, look, item.slot, [1.0; 3])
                        },
                    ))
                };
                effects
                    .particles
                    .follow(&kind.herd, |entity| place(entity).unwrap_or(nowhere));
            }
        }
    }
}
