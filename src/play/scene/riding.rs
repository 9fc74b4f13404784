//! Who rides whom, and what each reads of the other.

use super::Scene;
use super::actor::{Actor, Relative};
use super::population::{Population, report};
use crate::base::error::{Error, ErrorKind};
use crate::pack::Problem;
use crate::play::input_name::split_arrow;
use crate::play::{Entity, Input, InputName};
use crate::value::Value;

/// An input that is one of a mount's or a rider's.
pub(super) struct Relation {
    /// The index of the rider, or none for the mount.
    rider: Option<usize>,
    /// What that calls it, in full.
    name: String,
    /// For each population that it has been read of, its input there if `->` may read that.
    resolved: Vec<(usize, Option<Input>)>,
}

impl Relation {
    pub fn find(name: &InputName) -> Option<Self> {
        let relation = |rider, name| {
            Some(Self {
                rider,
                name,
                resolved: Vec::new(),
            })
        };
        if let Some((entity, theirs)) = split_arrow(name.text()) {
            return (entity == "query.get_ride").then(|| relation(None, theirs.to_owned()))?;
        }
        let (whose, angle) = name.name().strip_prefix("query.")?.split_once('_')?;
        let (rider, limit) = match (whose, name.arguments()) {
            ("ride", limit) => (None, limit),
            ("rider", [seat, limit @ ..]) => (Some(seat.number() as usize), limit),
            _ => return None,
        };
        let theirs = match (angle, limit) {
            ("body_x_rotation" | "body_y_rotation", []) => format!("query.{angle}"),
            ("head_x_rotation" | "head_y_rotation", []) => format!("query.{angle}(0)"),
            ("head_y_rotation", [Value::Number(most)]) => format!("query.{angle}({most})"),
            _ => return None,
        };
        relation(rider, theirs)
    }

    fn relative<'a>(&self, actor: &'a Actor) -> Option<&'a Relative> {
        match self.rider {
            Some(seat) => actor.riders.get(seat),
            None => actor.mount.as_ref(),
        }
    }

    fn input_in(&self, population: usize) -> Option<Option<Input>> {
        self.resolved
            .iter()
            .find(|it| it.0 == population)
            .map(|it| it.1)
    }
}

impl Scene {
    /// Puts an entity on a mount, or takes it off with `None`. The host still says where the rider is.
    /// Seats are numbered in the order of mounting.
    ///
    /// # Errors
    ///
    /// If either is not in the scene, or they are the same.
    pub fn ride(&mut self, rider: Entity, mount: impl Into<Option<Entity>>) -> Result<(), Error> {
        let (own, mount) = (
            self.relative(rider)?,
            mount.into().map(|it| self.relative(it)).transpose()?,
        );
        if mount.as_ref().is_some_and(|it| it.entity == rider) {
            return Err(Error::new(ErrorKind::Usage, "an entity cannot ride itself"));
        }
        let entity_of = |it: &Option<Relative>| it.as_ref().map(|it| it.entity);
        let (new, actor) = (entity_of(&mount), self.actor_mut(rider)?);
        let old = entity_of(&std::mem::replace(&mut actor.mount, mount));
        if old == new {
            return Ok(());
        }
        actor.is_stale = true;
        if let Some(old) = old {
            let actor = self.actor_mut(old)?;
            actor.riders.retain(|it| it.entity != rider);
            actor.is_stale = true;
        }
        if let Some(new) = new {
            let actor = self.actor_mut(new)?;
            actor.riders.push(own);
            actor.is_stale = true;
        }
        Ok(())
    }

    fn relative(&self, entity: Entity) -> Result<Relative, Error> {
        let (population, _) = self.locate(entity)?;
        Ok(Relative {
            entity,
            population,
            id: self.populations[population].id.clone(),
        })
    }
}

/// Has the mounts and riders of one population answer all that it reads of them.
pub(super) fn resolve(populations: &mut [Population], index: usize) {
    for at in 0..populations[index].answers.relations.len() {
        for row in 0..populations[index].actors.len() {
            let relation = &populations[index].answers.relations[at].rule;
            let other = relation
                .relative(&populations[index].actors[row])
                .map(|it| it.population);
            if let Some(other) = other.filter(|&it| relation.input_in(it).is_none()) {
                let (name, theirs) = (relation.name.clone(), &mut populations[other]);
                let input = theirs
                    .herd
                    .shows(&name)
                    .then(|| theirs.want(&name).ok())
                    .flatten();
                populations[index].answers.relations[at]
                    .rule
                    .resolved
                    .push((other, input));
            }
        }
    }
}

/// Gives one population's entities what they read of their mounts and riders.
pub(super) fn relate(populations: &mut [Population], index: usize, problems: &mut Vec<Problem>) {
    for at in 0..populations[index].answers.relations.len() {
        for row in 0..populations[index].actors.len() {
            let (answer, actor) = (
                &populations[index].answers.relations[at],
                &populations[index].actors[row],
            );
            let value = answer.rule.relative(actor).and_then(|it| {
                let theirs = &populations[it.population].herd;
                Some(theirs.read(
                    theirs.row(it.entity).ok()?,
                    answer.rule.input_in(it.population)??,
                ))
            });
            let input = answer.input;
            if !actor.given.has(input) {
                let herd = &mut populations[index].herd;
                report(
                    herd.answer(row, input, &value.unwrap_or_default()),
                    herd,
                    problems,
                );
            }
        }
    }
}

/// Forgets what was resolved in a population that another has replaced.
pub(super) fn forget(populations: &mut [Population], replaced: usize) {
    for answer in populations
        .iter_mut()
        .flat_map(|it| &mut it.answers.relations)
    {
        answer.rule.resolved.retain(|it| it.0 != replaced);
    }
}
