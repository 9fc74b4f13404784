//! Firing an effect's events.

use super::emitters::Emitters;
use super::event::{ParticleEvent, ParticleEventKind};
use super::record::Motion;
use super::rules::{Node, time_at};
use super::turn::{Spawn, Turn};
use crate::base::error::Error;
use crate::pack::assets::effect::Timeline;

/// The work of one node of an event. It also bounds the memory of a step's events.
const NODE_WORK: usize = 128;
/// Likewise of starting another effect.
const CHILD_WORK: usize = 512;

/// The emitter or particle that fires an event.
pub(super) struct Cause<'a> {
    pub emitters: &'a mut Emitters,
    /// The emitter's row.
    pub row: usize,
    pub motion: Motion,
}

impl<'a> Cause<'a> {
    pub fn emitter(emitters: &'a mut Emitters, row: usize) -> Self {
        let (position, velocity) = (
            emitters.records[row].placement.position,
            emitters.velocity(row),
        );
        Self {
            emitters,
            row,
            motion: Motion { position, velocity },
        }
    }

    pub fn fire(&mut self, events: &[usize], turn: &mut Turn) -> Result<(), Error> {
        let nodes = &turn.rules.events;
        events
            .iter()
            .try_for_each(|&event| self.run(&nodes[event], turn))
    }

    /// Fires a timeline's entries from the one at `next` while `is_due`, and gives the time after.
    pub fn fire_timeline(
        &mut self,
        timeline: &Timeline,
        next: f32,
        is_due: impl Fn(f32) -> bool,
        turn: &mut Turn,
    ) -> Result<f32, Error> {
        let mut index = timeline.partition_point(|entry| entry.key < next);
        while let Some(entry) = timeline.get(index).filter(|entry| is_due(entry.key)) {
            turn.spend(1)?;
            self.fire(&entry.value, turn)?;
            index += 1;
        }
        Ok(time_at(timeline, index))
    }

    fn run(&mut self, node: &Node, turn: &mut Turn) -> Result<(), Error> {
        turn.spend(NODE_WORK)?;
        for step in &node.sequence {
            self.run(step, turn)?;
        }
        if let Some(last) = node.choices.last() {
            let random = turn.shared.random() * last.threshold;
            let chosen = node.choices.partition_point(|it| it.threshold <= random);
            // None is chosen if all weights are 0.
            self.run(
                &node.choices.get(chosen).unwrap_or(&node.choices[0]).node,
                turn,
            )?;
        }
        let emitter = turn.shared.emitter(self.emitters.table.owners[self.row]);
        let child = node.child.map(|it| &turn.rules.children[it].effect.written);
        for (kind, name) in [
            (ParticleEventKind::Sound, node.sound.as_ref()),
            (ParticleEventKind::Log, node.log.as_ref()),
            (ParticleEventKind::Effect, child),
        ] {
            turn.shared.events.extend(name.map(|name| ParticleEvent {
                kind,
                name: name.clone(),
                position: self.motion.position.0,
                emitter,
            }));
        }
        if let Some(child) = node.child {
            let (handed, table) = (&turn.rules.variables.handed, &self.emitters.table);
            turn.spend(CHILD_WORK + 16 * handed.len())?;
            turn.shared.spawns.push(Spawn {
                effect: self.emitters.effect,
                child,
                position: self.motion.position,
                velocity: self.motion.velocity,
                leader: self.emitters.records[self.row].leader.unwrap_or(emitter),
                temporaries: turn.shared.handed.len(),
            });
            turn.shared
                .handed
                .extend(handed.iter().map(|&slot| table.get(slot, self.row)));
        }
        node.script
            .map_or(Ok(()), |it| self.emitters.run_script(it, self.row, turn))
    }
}
