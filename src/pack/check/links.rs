//! Holds the names that each entity and effect uses against those that its pieces declare.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use super::Listener;
use super::piece::{Part, Piece, Role, Space, warning};
use super::suggester::Suggester;
use crate::base::diagnostic::quoted;
use crate::lint::Lint;
use crate::pack::problem::Text;
use crate::pack::{Place, Problem};

/// The most names that are compared in all. Many entities may share one animation of many names.
const MOST_STEPS: usize = 20_000_000;

/// What a warning counts as, since each is remembered.
const WARNING_STEPS: usize = 100;

const HOW_TO_SET: &str =
    "assign it, give it a default with `??`, or `--declare` it if a script or the host sets it";

static SET_FOR_ENTITIES: LazyLock<BTreeSet<String>> =
    LazyLock::new(|| set_by_the_game("[entities]"));
static SET_FOR_EFFECTS: LazyLock<BTreeSet<String>> = LazyLock::new(|| set_by_the_game("[effects]"));

fn set_by_the_game(heading: &str) -> BTreeSet<String> {
    let lines = include_str!("variables.txt").lines();
    let section = lines
        .skip_while(|&line| line != heading)
        .skip(1)
        .take_while(|line| !line.is_empty());
    section
        .flat_map(str::split_whitespace)
        .map(|name| format!("variable.{name}"))
        .collect()
}

#[derive(Default)]
pub(super) struct Links {
    pub pieces: Vec<Piece>,
    /// The variables that any script assigns for an effect that it starts.
    pub lent_to_effects: BTreeSet<String>,
    /// Those that any attachable assigns for its owner.
    pub lent_to_owners: BTreeSet<String>,
}

/// Where an identifier is looked for. Packs that are checked together may have nothing to do with
/// each other, so none sees another's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Pack(usize),
    Base { is_behaviour: bool },
}

impl Scope {
    fn base_of(piece: &Piece) -> Self {
        let is_behaviour = piece.pack.is_behaviour;
        Self::Base { is_behaviour }
    }
}

struct Linker<'a> {
    links: &'a Links,
    suggester: &'a Suggester,
    listener: &'a mut dyn Listener,
    by_id: BTreeMap<(Scope, Role, &'a str), &'a Piece>,
    /// Each entity's properties, which a behaviour pack declares for both packs.
    properties: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// An effect that an entity starts can read the entity's variables.
    of_any_entity: BTreeSet<&'a str>,
    /// The sides, server or client, for which a base was given.
    bases: BTreeSet<Scope>,
    /// A fault in a piece that many entities share is reported once.
    reported: BTreeSet<(*const Text, usize, &'a str)>,
    steps: usize,
}

/// An entity with its parts.
struct Assembly<'a> {
    entity: &'a Piece,
    /// All that its pieces assign, unless some piece cannot be seen.
    variables: Option<BTreeSet<&'a str>>,
}

impl Links {
    /// Reports what is used and not declared. It is false if that took too long to finish.
    pub fn check(&self, suggester: &Suggester, listener: &mut dyn Listener) -> bool {
        let mut linker = Linker {
            links: self,
            suggester,
            listener,
            by_id: BTreeMap::new(),
            properties: BTreeMap::new(),
            of_any_entity: BTreeSet::new(),
            bases: BTreeSet::new(),
            reported: BTreeSet::new(),
            steps: 0,
        };
        self.pieces.iter().for_each(|piece| linker.index(piece));
        self.pieces
            .iter()
            .filter(|piece| !piece.is_base)
            .all(|piece| {
                match piece.role {
                    Role::ClientEntity | Role::Attachable | Role::ServerEntity => {
                        linker.check_entity(piece)
                    }
                    Role::Effect => linker.check_effect(piece),
                    _ => {}
                }
                linker.steps <= MOST_STEPS
            })
    }
}

impl<'a> Linker<'a> {
    fn index(&mut self, piece: &'a Piece) {
        let scope = match piece.is_base {
            true => Scope::base_of(piece),
            false => Scope::Pack(piece.pack.order),
        };
        self.bases.extend(piece.is_base.then_some(scope));
        let winner = self
            .by_id
            .entry((scope, piece.role, &piece.id))
            .or_insert(piece);
        if winner.rank <= piece.rank {
            *winner = piece;
        }
        if piece.role == Role::ServerEntity && !piece.id.is_empty() {
            let properties = self.properties.entry(&piece.id).or_default();
            properties.extend(piece.names_in(Space::Property));
        }
        if piece.role != Role::Effect && !piece.is_base {
            self.of_any_entity.extend(piece.names_in(Space::Variable));
        }
    }

    fn find(&self, entity: &Piece, part: &'a Part) -> Option<&'a Piece> {
        let scopes = [Scope::Pack(entity.pack.order), Scope::base_of(entity)];
        let find = |scope| {
            self.by_id
                .get(&(scope, part.role, part.id.as_str()))
                .copied()
        };
        scopes.into_iter().find_map(find)
    }

    fn check_entity(&mut self, entity: &'a Piece) {
        // A version for other engines was written for the animations of its day.
        let key = (Scope::Pack(entity.pack.order), entity.role, &*entity.id);
        if self.by_id[&key].rank > entity.rank {
            return;
        }
        let assembly = self.assemble(entity);
        // Only what plays is held to the entity: shared lists often name more than it uses.
        let mut played: BTreeSet<*const Piece> = BTreeSet::new();
        let mut pending: Vec<&Part> = entity.other_parts.iter().rev().collect();
        self.check_needs(&assembly, entity, None, &mut pending);
        while let Some(part) = pending.pop() {
            if let Some(piece) = self.find(entity, part)
                && played.insert(piece)
            {
                self.check_needs(&assembly, piece, Some(part), &mut pending);
            }
        }
    }

    fn assemble(&mut self, entity: &'a Piece) -> Assembly<'a> {
        let mut variables: BTreeSet<&str> = entity.names_in(Space::Variable).collect();
        let mut is_all_seen = !entity.is_faulty;
        let mut seen: BTreeSet<*const Piece> = BTreeSet::new();
        for part in entity.named_parts.values().chain(&entity.other_parts) {
            let piece = self.find(entity, part);
            is_all_seen &= piece.is_some_and(|piece| !piece.is_faulty);
            match piece {
                Some(piece) if seen.insert(piece) => {
                    self.steps += piece.declared.len();
                    variables.extend(piece.names_in(Space::Variable));
                }
                None if entity.is_in_whole_pack && self.bases.contains(&Scope::base_of(entity)) => {
                    let message = format!(
                        "neither this pack nor its base defines {}",
                        quoted(&part.id)
                    );
                    self.listener
                        .problem(part.place.warning(Lint::UndeclaredName.name(), message));
                }
                _ => {}
            }
        }
        Assembly {
            entity,
            variables: is_all_seen.then_some(variables),
        }
    }

    /// `part` is how the entity lists `piece`, unless the piece is the entity itself.
    fn check_needs(
        &mut self,
        assembly: &Assembly<'a>,
        piece: &'a Piece,
        part: Option<&'a Part>,
        pending: &mut Vec<&'a Part>,
    ) {
        self.steps += piece.needs.len();
        for (key, place) in &piece.needs {
            if key.0 == Space::Animation {
                pending.extend(assembly.entity.named_parts.get(&key.1));
            }
            // The base is not the author's to mend, so its needs are shown where it is named.
            let through = part.filter(|_| piece.is_base);
            let place = through.map_or(place, |part| &part.place);
            if self.steps <= MOST_STEPS
                && self.lacks(assembly, key)
                && self
                    .reported
                    .insert((Arc::as_ptr(&place.text), place.span.start, &key.1))
            {
                let warning = self.warning(assembly, key, place, through);
                self.listener.problem(warning);
            }
        }
    }

    fn lacks(&self, assembly: &Assembly<'_>, key: &(Space, String)) -> bool {
        let (entity, name) = (assembly.entity, key.1.as_str());
        match key.0 {
            _ if entity.declared.contains(key) => false,
            Space::Animation | Space::Resource => true,
            Space::Variable => {
                assembly
                    .variables
                    .as_ref()
                    .is_some_and(|assigned| !assigned.contains(name))
                    && !SET_FOR_ENTITIES.contains(name)
                    && !self.links.lent_to_owners.contains(name)
            }
            Space::Property => match entity.role {
                Role::ServerEntity => true,
                Role::ClientEntity => self
                    .properties
                    .get(&*entity.id)
                    .is_some_and(|known| !known.contains(name)),
                // An attachable asks its holder, which may be any entity.
                _ => false,
            },
            _ => false,
        }
    }

    fn warning(
        &mut self,
        assembly: &Assembly<'_>,
        (space, name): &(Space, String),
        place: &Place,
        through: Option<&Part>,
    ) -> Problem {
        self.steps += WARNING_STEPS;
        let entity = assembly.entity;
        let owner = match entity.id.as_str() {
            "" => "this entity".to_owned(),
            id => quoted(id),
        };
        let quoted_name = quoted(name);
        let (lint, mut message) = match space {
            Space::Variable => (
                Lint::UnsetVariable,
                format!("nothing in {owner} assigns {quoted_name}"),
            ),
            Space::Animation => (
                Lint::UndeclaredName,
                format!("{owner} declares no animation {quoted_name}"),
            ),
            Space::Property => (
                Lint::UndeclaredName,
                format!("{owner} declares no property {quoted_name}"),
            ),
            _ => (
                Lint::UndeclaredName,
                format!("{owner} declares no {quoted_name}"),
            ),
        };
        if let Some(part) = through {
            message += &format!(", which {} uses", quoted(&part.id));
        }
        let properties = self.properties.get(&*entity.id);
        let help = match (space, &assembly.variables, properties) {
            // A name in the base is no misspelling of the author's.
            _ if through.is_some() => None,
            (Space::Variable, Some(assigned), _) => {
                let known = assigned
                    .iter()
                    .copied()
                    .chain(SET_FOR_ENTITIES.iter().map(String::as_str));
                self.suggester
                    .suggest(name, known)
                    .or_else(|| Some(HOW_TO_SET.to_owned()))
            }
            (Space::Property, _, Some(known)) => {
                self.suggester.suggest(name, known.iter().copied())
            }
            _ => self.suggester.suggest(name, entity.names_in(*space)),
        };
        warning(lint, place, &message, help)
    }

    fn check_effect(&mut self, effect: &Piece) {
        for (key @ (space, name), place) in &effect.needs {
            let is_set = effect.declared.contains(key)
                || SET_FOR_EFFECTS.contains(name.as_str())
                || self.links.lent_to_effects.contains(name)
                || self.of_any_entity.contains(name.as_str());
            if *space != Space::Variable || is_set || effect.is_faulty {
                continue;
            }
            let known = effect
                .names_in(*space)
                .chain(SET_FOR_EFFECTS.iter().map(String::as_str));
            let near = self.suggester.suggest(name, known);
            // A file that was not read may start the effect with this variable, but hardly with a
            // misspelling of one that it has.
            if near.is_some() || effect.is_in_whole_pack {
                let message = format!("nothing in this effect assigns {}", quoted(name));
                let help = near.or_else(|| Some(HOW_TO_SET.to_owned()));
                self.listener
                    .problem(warning(Lint::UnsetVariable, place, &message, help));
            }
        }
    }
}
