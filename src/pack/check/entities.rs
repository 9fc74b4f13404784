//! Holds an entity together with the animations and controllers that it plays.

use std::collections::BTreeSet;
use std::ptr;

use foldhash::HashSet;

use super::effects::path_in_world_space;
use super::game::ENTITY_VARIABLES;
use super::linker::{HOW_TO_SET, Linker};
use super::links::{Kept, Origin};
use super::names::{Key, Space};
use crate::base::diagnostic::quoted;
use crate::lint::Lint;
use crate::pack::assets::entity::ShortNames;
use crate::pack::assets::event::Event;
use crate::pack::assets::{Animation, Assets, Controller, Entity, Loaded, Name, ServerEntity};
use crate::pack::problems::Identity;
use crate::pack::{Kind, Place, Problem, Problems};

/// A short name may stand for either, and the controller comes first.
const PLAYABLE: &[Kind] = &[Kind::AnimationController, Kind::Animation];

/// An animation or a controller, as an entity lists it.
#[derive(Clone, Copy)]
struct Part<'e> {
    kinds: &'static [Kind],
    id: &'e Name,
}

/// An entity with all that it lists.
struct Assembly<'a> {
    entity: &'a Kept,
    /// All that they assign, unless one of them cannot be seen.
    variables: Option<BTreeSet<&'a str>>,
}

impl<'a> Linker<'a, '_> {
    pub fn check_entity(&mut self, kept: &'a Kept) {
        if let Some(entity) = kept.asset::<ServerEntity>() {
            self.check_parts(kept, &entity.animations, Vec::new());
        }
        let Some(entity) = kept.asset::<Entity>().filter(|it| self.is_in_use(kept, it)) else {
            return;
        };
        let render = entity.render_controllers.iter().map(|it| Part {
            kinds: &[Kind::RenderController],
            id: &it.name,
        });
        let old_list = entity.animation_controllers.iter().map(|it| Part {
            kinds: PLAYABLE,
            id: &it.target,
        });
        for part in self.check_parts(kept, &entity.animations, render.chain(old_list).collect()) {
            self.check_effects_of(part, kept, &entity);
        }
        for (kind, table) in [
            (Kind::Geometry, &entity.geometry),
            (Kind::Particle, &entity.particle_effects),
        ] {
            for entry in &table.list {
                self.check_reference(kept, &[kind], &entry.target);
            }
        }
        let cycles = Problems::default();
        self.report_cost(self.budget.entity(&self.view(kept), &entity, &cycles));
        let too_new = entity.version_warning(kept.pack.version);
        cycles
            .take()
            .into_iter()
            .chain(too_new)
            .for_each(|problem| self.report(problem));
    }

    /// A version for other engines was written for the animations of its day.
    fn is_in_use(&mut self, kept: &Kept, entity: &Entity) -> bool {
        self.steps += self.view(kept).versions(kept);
        let winner = self.view(kept).find(kept.kind, &kept.id.written);
        let winner = winner.and_then(Kept::asset::<Entity>);
        winner.is_none_or(|winner| winner.min_engine_version == entity.min_engine_version)
    }

    /// Checks what an entity lists, of which the `unnamed` play without a short name. Gives those that
    /// play, which alone are held to the entity: shared lists often name more than it uses.
    fn check_parts<'e>(
        &mut self,
        entity: &'a Kept,
        named: &'e ShortNames,
        unnamed: Vec<Part<'e>>,
    ) -> Vec<&'a Kept> {
        let playable = |id| Part {
            kinds: PLAYABLE,
            id,
        };
        let listed = named.list.iter().map(|it| playable(&it.target));
        let assembly = self.assemble(entity, listed.chain(unnamed.iter().copied()));
        let (mut played, mut seen) = (Vec::new(), HashSet::default());
        let mut pending: Vec<Option<Part>> =
            unnamed.into_iter().rev().map(Some).chain([None]).collect();
        while let Some(part) = pending.pop() {
            let found = part.map_or(Some(entity), |part| self.find(entity, part));
            let Some(kept) = found.filter(|&it| seen.insert(ptr::from_ref(it))) else {
                continue;
            };
            played.push(kept);
            self.steps += kept.names.needed.len();
            // The base is not the author's to mend, so its needs are shown where it is named.
            let through = part
                .filter(|_| kept.origin == Origin::Base)
                .map(|part| part.id);
            for (key, place) in &kept.names.needed {
                if key.space == Space::Animation {
                    pending.extend(named.get(&key.name).map(|id| Some(playable(id))));
                }
                if self.lacks(&assembly, key) {
                    let place = through.map_or(place, |id| &id.place);
                    let warning = |it: &Self| it.warning(&assembly, kept, key, place, through);
                    self.report_once(Identity::at(place, &key.name), warning);
                }
            }
        }
        played
    }

    fn find(&self, entity: &Kept, part: Part<'_>) -> Option<&'a Kept> {
        let view = self.view(entity);
        part.kinds
            .iter()
            .find_map(|&kind| view.find(kind, &part.id.written))
    }

    fn assemble<'e>(
        &mut self,
        entity: &'a Kept,
        parts: impl Iterator<Item = Part<'e>>,
    ) -> Assembly<'a> {
        let mut variables: BTreeSet<&str> = entity.names.declared_in(Space::Variable).collect();
        let (mut is_all_seen, mut seen) = (!entity.names.is_faulty, HashSet::default());
        for part in parts {
            self.check_reference(entity, part.kinds, part.id);
            let found = self.find(entity, part);
            is_all_seen &= found.is_some_and(|it| !it.names.is_faulty);
            if let Some(kept) = found.filter(|&it| seen.insert(ptr::from_ref(it))) {
                self.steps += kept.names.declared.len();
                variables.extend(kept.names.declared_in(Space::Variable));
            }
        }
        Assembly {
            entity,
            variables: is_all_seen.then_some(variables),
        }
    }

    fn lacks(&self, assembly: &Assembly<'_>, key: &Key) -> bool {
        let (entity, name) = (assembly.entity, key.name.as_str());
        match key.space {
            _ if entity.names.declared.contains(key) => false,
            Space::Animation | Space::Resource => true,
            Space::Particle | Space::Sound => entity.kind != Kind::ServerEntity,
            Space::Variable => {
                assembly
                    .variables
                    .as_ref()
                    .is_some_and(|assigned| !assigned.contains(name))
                    && !ENTITY_VARIABLES.contains(name)
                    && !self.links.for_owners.declared.contains(key)
            }
            Space::Property => match entity.kind {
                Kind::ServerEntity => true,
                Kind::Entity => {
                    let known = self.properties.get(&*entity.id.lower);
                    known.is_some_and(|known| !known.contains(name))
                }
                // An attachable asks its holder, which may be any entity.
                _ => false,
            },
            Space::Updated | Space::Temp | Space::Array | Space::BlockState => false,
        }
    }

    /// `part` needs the name. If it is the base's, `through` is where the entity lists it.
    fn warning(
        &self,
        assembly: &Assembly<'_>,
        part: &Kept,
        key: &Key,
        place: &Place,
        through: Option<&Name>,
    ) -> Problem {
        let (entity, name) = (assembly.entity, quoted(&key.name));
        let owner = match &*entity.id.lower {
            "" => "this entity".to_owned(),
            id => quoted(id),
        };
        let ending = part.names.unset_ending(&key.name);
        let undeclared = |what| {
            (
                Lint::UndeclaredName,
                format!("{owner} declares no {what}{name}"),
            )
        };
        let (lint, mut message) = match key.space {
            Space::Variable => (
                Lint::UnsetVariable,
                format!("nothing in {owner} assigns {name}{ending}"),
            ),
            Space::Animation => undeclared("animation "),
            Space::Particle => undeclared("particle effect "),
            Space::Sound => undeclared("sound effect "),
            Space::Property => undeclared("property "),
            _ => undeclared(""),
        };
        if let Some(id) = through {
            message += &format!(", which {} uses", quoted(&id.lower));
        }
        let suggester = &self.links.suggester;
        let help = match (
            key.space,
            &assembly.variables,
            self.properties.get(&*entity.id.lower),
        ) {
            // A name in the base is no misspelling of the author's.
            _ if through.is_some() => None,
            (Space::Variable, Some(assigned), _) => {
                let known = assigned
                    .iter()
                    .copied()
                    .chain(ENTITY_VARIABLES.iter().map(String::as_str));
                suggester
                    .suggest(&key.name, known)
                    .or(Some(HOW_TO_SET.to_owned()))
            }
            (Space::Property, _, Some(known)) => {
                suggester.suggest(&key.name, known.iter().copied())
            }
            _ => suggester.suggest(&key.name, entity.names.declared_in(key.space)),
        };
        place.warning(lint.name(), message).with_any_help(help)
    }

    /// Checks the effects that one of an entity's animations or controllers starts.
    fn check_effects_of(&mut self, part: &Kept, kept: &Kept, entity: &Loaded<Entity>) {
        if part.origin == Origin::Base {
            return;
        }
        let (animation, controller) = (part.asset::<Animation>(), part.asset::<Controller>());
        self.steps += controller.as_ref().map_or(0, |it| it.states.len());
        let of_animation = animation.iter().flat_map(|it| it.events());
        for event in of_animation.chain(controller.iter().flat_map(|it| it.events())) {
            self.steps += 1;
            if let Event::Particle(start) = event
                && let Some(id) = entity.particle_effects.get(&start.effect.lower)
                && let Some(effect) = self.view(kept).asset(&id.written)
                && let Some(warning) = path_in_world_space(start, &effect)
            {
                self.report(warning);
            }
        }
    }
}
