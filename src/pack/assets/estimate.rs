//! Works out the [`Cost`] of one entity type or effect, visiting each of its assets once.
//!
//! The weights follow how the players build. A clip and a state's event scripts are compiled once for
//! each type. A controller's transitions, variables and weights are compiled once for each place that
//! plays it, and a render controller each time that it is listed. Geometries and constant keyframes
//! are data, built once for a library.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::controller::State;
use super::cost::Cost;
use super::event::Event;
use super::geometry::{CubeUv, ancestry};
use super::{
    Animation, Assets, Controller, Effect, Entity, Entry, Loaded, MergedGeometry, Name,
    RenderController, Term,
};
use crate::base::diagnostic::quoted;
use crate::pack::{Molang, Problems};

/// What each of these counts as, in instructions, besides its Molang. They are fitted to the time
/// and memory of building packs that repeat one of them: about 100 bytes for each instruction.
const TYPE: usize = 500;
const EFFECT: usize = 2000;
const EFFECT_SCRIPT: usize = 100;
const RENDER_CONTROLLER: usize = 32;
const PLACE: usize = 8;
const STATE: usize = 8;
const ITEM: usize = 4;
const SOURCE: usize = 4;
const MATH: usize = 8;
const POWER: usize = 96;
const CURVE: usize = 32;
/// An event's script is a function of its own.
const EVENT_SCRIPT: usize = 32;
/// A small constant count of dice is rolled one by one.
const DIE_ROLL: usize = 256;

/// How many times over a source with a `loop` counts, since a short loop is unrolled.
const UNROLLING: usize = 8;

/// How many pieces of plain data, such as faces, count as one instruction.
const DATA_PER_INSTRUCTION: usize = 16;

/// What a geometry counts as at least, since much is worked out for each.
const FEWEST_BONES: usize = 16;

/// Controllers nest no deeper than this under any limit, since each level takes some stack.
const DEEPEST: usize = 256;

/// The stages of every effect that may evaluate its curves. Each event's script is one more.
const CURVE_STAGES: usize = 4;

#[derive(Default)]
pub(super) struct Estimate {
    pub cost: Cost,
    /// What making the estimate took, in instructions.
    pub work: usize,
}

/// About how many instructions a source makes: one for each name, number and operator, and more for
/// what the compiler spells out.
pub(super) fn size(molang: &Molang) -> usize {
    let (text, mut loops) = (molang.text(), 0);
    let mut word_size = |word: &str| {
        let starts = |start: &str| {
            word.get(..start.len())
                .is_some_and(|it| it.eq_ignore_ascii_case(start))
        };
        loops += usize::from(word.eq_ignore_ascii_case("loop"));
        if starts("math.die_roll") {
            DIE_ROLL
        } else if starts("math.pow") {
            POWER
        } else if starts("math.") {
            MATH
        } else {
            usize::from(!word.is_empty())
        }
    };
    let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
    let words: usize = text.split(|c| !is_in_word(c)).map(&mut word_size).sum();
    let operators = text.bytes().filter(|byte| b"+-*/<>=!&|?[".contains(byte));
    let written = SOURCE + words + operators.count() + text.len() / 64;
    written * if loops > 0 { UNROLLING } else { 1 }
}

fn term_size(term: Option<&Term>) -> usize {
    term.and_then(Term::molang).map_or(0, |molang| size(molang))
}

pub(super) fn effect(effect: &Loaded<Effect>) -> Estimate {
    let (mut nodes, mut scripts) = (0, 0);
    for event in &effect.events {
        event.walk(&mut |node| {
            let for_child = node.child.iter().flat_map(|it| &it.pre_effect_expression);
            scripts += node.expression.iter().chain(for_child).count();
            nodes += 1;
        });
    }
    let curve = |curve: &super::effect::Curve| {
        let terms = curve.terms().map(|term| term_size(Some(term)));
        CURVE + 2 * ITEM * curve.shape.node_count() + terms.sum::<usize>()
    };
    let curves: usize = effect.curves.iter().map(curve).sum();
    let work = nodes + effect.instructions + PLACE * effect.tint.stop_count();
    let instructions = curves
        .saturating_mul(CURVE_STAGES + scripts)
        .saturating_add(EFFECT + EFFECT_SCRIPT * scripts + work);
    let cost = Cost {
        instructions,
        ..Cost::default()
    };
    Estimate { cost, work }
}

#[derive(Clone, Copy)]
pub(super) struct GeometrySize {
    bones: usize,
    faces: usize,
    /// What building it counts as.
    pub instructions: usize,
}

impl GeometrySize {
    /// Counts only as far as one bone past `most_bones`.
    pub fn of(assets: &impl Assets, id: &str, most_bones: usize) -> Option<Self> {
        let unheard = Problems::default();
        let ancestry = ancestry(assets.asset(id)?, |id| assets.asset(id), &unheard);
        let merged = MergedGeometry::merge(&ancestry, most_bones.saturating_add(1), &unheard)?;
        let (mut faces, mut parts) = (0, 0);
        for bone in &merged.bones {
            let sides = bone.cubes().map(|cube| match &cube.uv {
                CubeUv::Box(_) => 6,
                CubeUv::Faces(sides) => sides.iter().flatten().count(),
            });
            let polygons = bone.poly_mesh.as_ref().map_or(0, |it| it.polygons.len());
            faces += sides.sum::<usize>() + 2 * bone.texture_meshes().count() + polygons;
            parts += bone.cubes().count() + bone.locators().count();
        }
        let definitions: usize = ancestry.iter().map(|it| it.bones.len()).sum();
        let bindings = merged
            .bones
            .iter()
            .map(|bone| term_size(bone.binding.as_ref()));
        Some(Self {
            bones: merged.bones.len(),
            faces,
            instructions: definitions + (faces + parts) / ITEM + bindings.sum::<usize>(),
        })
    }
}

pub(super) fn entity(
    assets: &impl Assets,
    entity: &Loaded<Entity>,
    limits: &Cost,
    geometry: impl Fn(&Name) -> Option<GeometrySize>,
    problems: &Problems,
) -> Estimate {
    let mut walk = Walk {
        assets,
        entity,
        problems,
        most_depth: limits.controller_depth.min(DEEPEST),
        known: HashMap::default(),
        once: TYPE + entity.instructions,
        work: 0,
    };
    let mut cost = match &entity.scripts.animate {
        Some(entries) => walk.entries(entries, 0),
        None => {
            let old_list = entity.animation_controllers.iter();
            old_list.fold(Cost::default(), |sum, it| {
                add(sum, walk.place(&it.target, &it.name, 0))
            })
        }
    };
    let mut seen = HashSet::default();
    let ids = entity.geometry.list.iter().map(|it| &it.target);
    for size in ids.filter(|id| seen.insert(&id.lower)).filter_map(geometry) {
        cost.bones += size.bones.max(FEWEST_BONES);
        cost.faces = cost.faces.saturating_add(size.faces);
        if cost.bones > limits.bones || cost.faces > limits.faces {
            break;
        }
    }
    let drawing = walk.render_controllers(cost.bones);
    cost.instructions = cost
        .instructions
        .saturating_add(walk.once + cost.bones)
        .saturating_add(drawing);
    Estimate {
        cost,
        work: walk.once + walk.work,
    }
}

/// The cost of two things that play side by side.
fn add(a: Cost, b: Cost) -> Cost {
    Cost {
        instructions: a.instructions.saturating_add(b.instructions),
        animations: a.animations.saturating_add(b.animations),
        controller_depth: a.controller_depth.max(b.controller_depth),
        ..a
    }
}

/// A walk over all that one entity plays.
struct Walk<'a, A> {
    assets: &'a A,
    entity: &'a Entity,
    problems: &'a Problems,
    most_depth: usize,
    /// The cost of one more place for each clip or controller, by its identifier in lower case. It is
    /// `None` for a controller that is still being walked.
    known: HashMap<Arc<str>, Option<Cost>>,
    /// The instructions that are compiled once for the type.
    once: usize,
    work: usize,
}

impl<A: Assets> Walk<'_, A> {
    fn entries(&mut self, entries: &[Entry], depth: usize) -> Cost {
        let mut sum = Cost::default();
        for entry in entries {
            let weight = 1 + term_size(entry.weight.as_ref());
            self.work += weight;
            sum.instructions = sum.instructions.saturating_add(weight);
            if let Some(id) = self.entity.animations.get(&entry.name.lower) {
                sum = add(sum, self.place(id, &entry.name, depth));
            }
        }
        sum
    }

    /// The cost of playing `id`, which is called `name` there, under `depth` controllers.
    fn place(&mut self, id: &Name, name: &Name, depth: usize) -> Cost {
        if let Some(known) = self.known.get(&id.lower) {
            if known.is_none() {
                let message = format!("this makes {} play itself", quoted(&id.written));
                self.problems.report(name.place.error("cycle", message));
            }
            return known.unwrap_or_default();
        }
        let mut cost = Cost {
            instructions: PLACE,
            animations: 1,
            ..Cost::default()
        };
        if let Some(controller) = self.assets.asset::<Controller>(&id.written) {
            self.known.insert(id.lower.clone(), None);
            if depth >= self.most_depth {
                cost.controller_depth = usize::MAX;
            } else {
                cost = controller
                    .states
                    .iter()
                    .fold(cost, |sum, it| add(sum, self.state(it, depth + 1)));
                cost.controller_depth = cost.controller_depth.saturating_add(1);
            }
        } else if let Some(clip) = self.assets.asset::<Animation>(&id.written) {
            let events = clip.events().map(|it| {
                if matches!(it, Event::Script(_)) {
                    EVENT_SCRIPT
                } else {
                    ITEM
                }
            });
            let tracks = clip.bones.iter().map(|bone| 1 + bone.tracks.len());
            self.once += clip.instructions + tracks.sum::<usize>() / ITEM + events.sum::<usize>();
        } else {
            cost = Cost::default();
        }
        self.known.insert(id.lower.clone(), Some(cost));
        cost
    }

    fn state(&mut self, state: &State, depth: usize) -> Cost {
        for event in state.on_entry.iter().chain(&state.on_exit) {
            self.once += ITEM
                + match event {
                    Event::Script(script) => EVENT_SCRIPT + size(script),
                    Event::Particle(effect) => effect.pre_effect_script.as_deref().map_or(0, size),
                    Event::Command(_) | Event::Sound(_) => 0,
                };
        }
        let transitions = state
            .transitions
            .iter()
            .map(|it| ITEM + term_size(Some(&it.condition)));
        let variables = state.variables.iter();
        let variables =
            variables.map(|it| ITEM * (1 + it.remap_curve.len()) + term_size(Some(&it.input)));
        let instructions =
            STATE + ITEM * state.fade.len() + transitions.chain(variables).sum::<usize>();
        self.work += instructions;
        add(
            Cost {
                instructions,
                ..Cost::default()
            },
            self.entries(&state.animations, depth),
        )
    }

    fn render_controllers(&mut self, bones: usize) -> usize {
        let mut sizes: HashMap<&str, usize> = HashMap::default();
        let mut sum = 0_usize;
        for Entry { name, .. } in &self.entity.render_controllers {
            let size = sizes.entry(&name.lower).or_insert_with(|| {
                let Some(controller) = self.assets.asset::<RenderController>(&name.written) else {
                    return 0;
                };
                let rules = controller.materials.len() + controller.part_visibility.len();
                let own =
                    RENDER_CONTROLLER + controller.instructions + rules + controller.textures.len();
                self.work += own;
                // Each geometry's name is compared with what the controller gives.
                let data = controller
                    .matching_effort()
                    .saturating_mul(bones)
                    .saturating_add(controller.flat_elements);
                own + self.entity.geometry.list.len() + data / DATA_PER_INSTRUCTION
            });
            sum = sum.saturating_add(*size);
        }
        sum
    }
}
