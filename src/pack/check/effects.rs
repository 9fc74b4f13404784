//! Lints about particle effects that the game plays otherwise than their authors expect.

use std::ptr;

use foldhash::{HashMap, HashSet};

use crate::base::diagnostic::quoted;
use crate::lint::Lint;
use crate::lint::usage::Usage;
use crate::pack::assets::effect::{Child, ChildKind, Lifetime, Rate, Trigger};
use crate::pack::assets::event::EffectEvent;
use crate::pack::assets::{Effect, Loaded, Name, Term};
use crate::pack::{Molang, Problem};

/// The most living particles that the game keeps for one emitter.
const MOST_PARTICLES: f32 = 1000.0;

/// The names that each of an effect's sources uses.
#[derive(Default)]
pub(super) struct Usages(HashMap<*const Molang, Usage>);

impl Usages {
    pub fn insert(&mut self, source: &Molang, usage: Usage) {
        self.0.insert(ptr::from_ref(source), usage);
    }

    fn get(&self, source: &Molang) -> Option<&Usage> {
        self.0.get(&ptr::from_ref(source))
    }
}

pub(super) fn warnings(effect: &Loaded<Effect>, usages: &Usages) -> Vec<Problem> {
    let mut warnings = misplaced_children(effect);
    warnings.extend(too_many_particles(effect));
    warnings.extend(shared_variables(effect, usages));
    warnings
}

/// A term's value if it is a constant or absent.
fn constant(term: &Option<Term>, default: f32) -> Option<f32> {
    term.as_ref().map_or(Some(default), Term::constant)
}

/// The most particles that one emitter has at once, if constants alone tell.
fn most_alive(effect: &Effect) -> Option<f32> {
    let (spawn_rate, cap) = match &effect.emitter.rate {
        Rate::Instant { num_particles } => return constant(num_particles, 10.0),
        Rate::Manual { .. } => return None,
        Rate::Steady {
            spawn_rate,
            max_particles,
        } => (constant(spawn_rate, 1.0)?, constant(max_particles, 50.0)?),
    };
    let lifetime = effect.particle.lifetime.as_ref()?;
    let expires_early = constant(&lifetime.expiration, 0.0) != Some(0.0);
    let seconds = constant(&lifetime.max_lifetime, f32::MAX).filter(|_| !expires_early)?;
    let active = match &effect.emitter.lifetime {
        Lifetime::Once { active_time } | Lifetime::Looping { active_time, .. } => {
            constant(active_time, 10.0)?
        }
        Lifetime::Expression { .. } => f32::MAX,
    };
    Some(cap.min(spawn_rate * seconds.min(active)))
}

fn too_many_particles(effect: &Effect) -> Option<Problem> {
    let count = most_alive(effect).filter(|count| count.round() > MOST_PARTICLES)?;
    let message = format!(
        "this gives {count:.0} particles at once, and the game keeps {MOST_PARTICLES} for each emitter"
    );
    let warning = effect
        .emitter
        .rate_place
        .as_ref()?
        .warning(Lint::TooManyParticles.name(), message);
    Some(warning.with_help("share them among several emitters"))
}

fn misplaced(name: &Name, message: &str, help: &str) -> Problem {
    name.place
        .warning(Lint::MisplacedEffect.name(), message)
        .with_help(help)
}

fn misplaced_children(effect: &Effect) -> Vec<Problem> {
    let at_birth: &Trigger = &effect.particle.events.creation;
    let at_birth: HashSet<usize> = at_birth.iter().copied().collect();
    // Mojang's drips start their splashes so, which shows that a collision places them rightly.
    let collisions = effect.particle.collision.iter().flat_map(|it| &it.events);
    let on_contact: HashSet<usize> = collisions.flat_map(|it| &it.trigger).copied().collect();
    let mut warnings = Vec::new();
    for (index, event) in effect.events.iter().enumerate() {
        event.walk(&mut |node| match &node.child {
            Some(Child { effect, .. }) if at_birth.contains(&index) => warnings.push(misplaced(
                effect,
                "the game starts the effect of a particle's `creation_event` near the world's origin",
                "start it from the particle's `timeline`",
            )),
            Some(Child { effect, kind: ChildKind::Particle, .. }) if !on_contact.contains(&index) => warnings.push(misplaced(
                effect,
                "the game puts the particle of a `particle` event near the world's origin",
                "use the type `emitter`",
            )),
            _ => {}
        });
    }
    warnings
}

pub(super) fn unbound_on_locator(start: &EffectEvent) -> Option<Problem> {
    let locator = start.locator.as_ref().filter(|_| !start.bind_to_actor)?;
    let message = "the game starts an effect with a locator and `\"bind_to_actor\": false` at the world's origin";
    Some(misplaced(
        locator,
        message,
        "bind it, and leave its particles in world space",
    ))
}

/// The warning for an entity's event, if the effect that it starts cannot follow a path there.
pub(super) fn path_in_world_space(start: &EffectEvent, effect: &Loaded<Effect>) -> Option<Problem> {
    effect
        .particle
        .parametric
        .as_ref()?
        .relative_position
        .as_ref()?;
    (start.bind_to_actor && !effect.emitter.local_space.position).then(|| {
        let id = quoted(&effect.id.written);
        let message = format!(
            "on an entity, the game takes the `relative_position` of {id} from the world's origin"
        );
        misplaced(
            &start.effect,
            &message,
            "set `position` in the effect's `emitter_local_space`",
        )
    })
}

/// An emitter's particles share its variables, and all finish one pass before any begins the next. So
/// a value that a particle leaves for a later pass is overwritten by the last particle's.
fn shared_variables(effect: &Effect, usages: &Usages) -> Vec<Problem> {
    if most_alive(effect).is_some_and(|count| count.round() <= 1.0) || has_cap_of_one(effect) {
        return Vec::new();
    }
    let passes = effect.passes();
    let curves: HashSet<&str> = effect
        .curves
        .iter()
        .map(|curve| curve.name.as_str())
        .collect();
    let own = passes
        .each_ref()
        .map(|pass| own_variables(pass, usages, &curves));
    let (mut warnings, mut reported) = (Vec::new(), HashSet::default());
    for (index, pass) in passes.iter().enumerate() {
        let assigned = pass.iter().filter_map(|source| usages.get(source));
        let assigned: HashSet<&String> = assigned
            .flat_map(|usage| usage.assigned.iter().chain(&usage.updated))
            .collect();
        for (source, usage) in pass.iter().filter_map(|it| Some((it, usages.get(it)?))) {
            for read in usage
                .read
                .iter()
                .filter(|read| !assigned.contains(&read.name))
            {
                let from = (0..PASSES.len()).find(|&other| own[other].contains(&*read.name));
                if let Some(from) = from.filter(|_| reported.insert(&read.name)) {
                    let (name, from, to) = (quoted(&read.name), PASSES[from], PASSES[index]);
                    let message = format!(
                        "each particle assigns {name} {from}, so {to} all read the last one's value"
                    );
                    let warning = source
                        .place_of(read.span.clone())
                        .warning(Lint::SharedVariable.name(), message);
                    warnings.push(warning.with_help(
                        "variables belong to the emitter: assign it again where it is read",
                    ));
                }
            }
        }
    }
    warnings
}

const PASSES: [&str; 3] = ["at birth", "in its update", "in drawing"];

fn has_cap_of_one(effect: &Effect) -> bool {
    match &effect.emitter.rate {
        Rate::Steady { max_particles, .. } | Rate::Manual { max_particles } => {
            constant(max_particles, 50.0).is_some_and(|cap| cap <= 1.0)
        }
        Rate::Instant { .. } => false,
    }
}

/// The variables to which one pass gives a value that differs from particle to particle.
fn own_variables<'u>(
    pass: &[&Molang],
    usages: &'u Usages,
    curves: &HashSet<&str>,
) -> HashSet<&'u str> {
    let mut own: HashSet<&str> = HashSet::default();
    let usages = pass.iter().filter_map(|source| usages.get(source));
    for assignment in usages.flat_map(|usage| &usage.assignments) {
        let differs = |name: &String| {
            let starts = [
                "variable.particle_age",
                "variable.particle_lifetime",
                "variable.particle_random_",
                "math.random",
                "math.die_roll",
            ];
            starts.iter().any(|start| name.starts_with(start))
                || curves.contains(&**name)
                || own.contains(&**name)
        };
        let is_counter = assignment.operands.contains(&assignment.target);
        if is_counter || assignment.operands.iter().any(differs) {
            own.insert(&assignment.target);
        }
    }
    own.retain(|name| name.starts_with("variable."));
    own
}
