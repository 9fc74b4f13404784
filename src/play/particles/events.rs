//! Firing an effect's events.

use std::sync::Arc;

use super::compose::{Life, Node, Rules};
use super::emitters::Emitters;
use super::handles::Emitter;
use super::placement::Vector;
use super::shared::Shared;
use super::spawn::Spawn;
use crate::base::error::Error;

/// The work of one node of an event. It also bounds the memory of a step's events.
const NODE_WORK: usize = 128;

/// Something that an effect's event did in the last step.
#[derive(Clone, Debug, PartialEq)]
pub struct ParticleEvent {
    kind: ParticleEventKind,
    name: Arc<str>,
    position: Vector,
    emitter: Emitter,
}

/// What a [`ParticleEvent`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParticleEventKind {
    /// It asks the host to play a sound.
    Sound,
    /// It has a line for the content log.
    Log,
    /// It started another effect, which the scene plays by itself.
    Effect,
}

impl ParticleEvent {
    /// What it did.
    pub fn kind(&self) -> ParticleEventKind {
        self.kind
    }

    /// The sound's name, the line, or the effect's identifier. It is the pack's own text.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the particle or the emitter was.
    pub fn position(&self) -> [f32; 3] {
        self.position
    }

    /// The emitter that fired it, or whose particle did.
    pub fn emitter(&self) -> Emitter {
        self.emitter
    }
}

/// The emitter or particle that fires an event.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    /// The emitter's row.
    pub row: usize,
    pub position: Vector,
    pub velocity: Vector,
    pub is_particle: bool,
}

impl Emitters {
    pub fn fire(
        &mut self,
        events: &[usize],
        cause: Cause,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        (events.iter())
            .try_for_each(|&event| self.run_node(&rules.events[event], cause, rules, shared))
    }

    /// Fires a timeline's entries from the one at `next` while `is_due`, and gives the time after.
    pub fn fire_timeline(
        &mut self,
        life: &Life,
        next: f32,
        is_due: impl Fn(f32) -> bool,
        cause: Cause,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Result<f32, Error> {
        let mut index = life.timeline.partition_point(|&(time, _)| time < next);
        while let Some((_, events)) = life.timeline.get(index).filter(|entry| is_due(entry.0)) {
            shared.spend(1)?;
            self.fire(events, cause, rules, shared)?;
            index += 1;
        }
        Ok(life.time(index))
    }

    fn run_node(
        &mut self,
        node: &Node,
        cause: Cause,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        shared.spend(NODE_WORK)?;
        for step in &node.sequence {
            self.run_node(step, cause, rules, shared)?;
        }
        if let Some(&(total, _)) = node.choices.last() {
            let drawn = shared.draw() * total;
            let chosen = node.choices.partition_point(|&(sum, _)| sum <= drawn);
            if let Some((_, choice)) = node.choices.get(chosen) {
                self.run_node(choice, cause, rules, shared)?;
            }
        }
        if let Some(script) = node.script {
            self.run_other(script, cause.row, shared)?;
        }
        let emitter = shared.handles.handle(self.table.owners[cause.row]);
        let child = node.child.map(|child| &rules.children[child].id);
        for (kind, name) in [
            (ParticleEventKind::Sound, node.sound.as_ref()),
            (ParticleEventKind::Log, node.log.as_ref()),
            (ParticleEventKind::Effect, child),
        ] {
            shared.events.extend(name.map(|name| ParticleEvent {
                kind,
                name: name.clone(),
                position: cause.position,
                emitter,
            }));
        }
        if let Some(child) = node.child {
            let record = &self.records[cause.row];
            let can_bind = !cause.is_particle || record.placement.entity_box.is_some();
            shared.spawns.push(Spawn {
                effect: self.effect,
                child,
                position: cause.position,
                velocity: cause.velocity,
                leader: can_bind.then_some(record.leader.unwrap_or(emitter)),
            });
        }
        Ok(())
    }
}
