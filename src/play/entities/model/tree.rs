//! The tree of animations: the entries of `animate`, and the clips and controllers that they play.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::clip::{Clip, ClipLinker};
use super::event::{Event, EventLinker};
use super::formula::{Formula, Summary};
use crate::base::diagnostic::quoted;
use crate::base::dialect::EngineVersion;
use crate::pack::assets::controller::{self, Variable};
use crate::pack::assets::{self, Animation, Keyed, Loaded, Name};

/// Before this format, an initial state that is left in its first frame does not run `on_exit`.
const FIRST_EXIT_RUNS: EngineVersion = EngineVersion::new(1, 18, 10);

/// Controllers nest no deeper than this under any limit, since each level takes some stack.
const DEEPEST: usize = 256;

#[derive(Default)]
pub(in crate::play::entities) struct Tree {
    pub animate: Vec<Entry>,
    /// Every clip that it reaches.
    pub clips: Vec<Rc<Clip>>,
}

/// One line of an `animate` list, or of a state's `animations`.
pub(in crate::play::entities) struct Entry {
    pub name: Name,
    pub weight: Option<Formula>,
    pub node: Node,
}

#[derive(Clone)]
pub(in crate::play::entities) enum Node {
    Clip(Rc<Clip>),
    Controller(Rc<Controller>),
}

pub(in crate::play::entities) struct Controller {
    pub id: Name,
    pub states: Vec<State>,
    pub initial: usize,
    pub skips_first_exit: bool,
    /// Of its variables, transitions and events.
    pub own: Summary,
    /// With all that its states play.
    pub whole: Summary,
}

pub(in crate::play::entities) struct State {
    pub name: Name,
    pub entries: Vec<Entry>,
    pub variables: Vec<StateVariable>,
    /// The index of each target, with its condition.
    pub transitions: Vec<(usize, Formula)>,
    /// The state's weight against the time since it was left. It is empty if it ends at once.
    pub fade: Vec<Keyed<f32>>,
    pub takes_shortest_path: bool,
    pub on_entry: Vec<Event>,
    pub on_exit: Vec<Event>,
}

pub(in crate::play::entities) struct StateVariable {
    pub slot: u32,
    pub input: Formula,
    /// Empty if the input is taken as it is.
    pub curve: Vec<Keyed<f32>>,
}

impl Entry {
    /// Of all that it plays.
    pub fn summary(&self) -> Summary {
        Summary::of(&self.weight)
            + match &self.node {
                Node::Clip(clip) => clip.timing + clip.posing,
                Node::Controller(controller) => controller.whole,
            }
    }
}

impl Tree {
    pub fn link(clips: &mut ClipLinker) -> Self {
        let entity = clips.entity;
        let mut linker = Linker {
            clips,
            nodes: HashMap::default(),
            linked: Vec::new(),
            depth: 0,
        };
        let animate = match &entity.scripts.animate {
            Some(entries) => linker.entries(entries),
            None => {
                let entry = |line: &assets::entity::ShortName| {
                    Some(Entry {
                        name: line.name.clone(),
                        weight: None,
                        node: linker.node(&line.target, &line.name)?,
                    })
                };
                entity
                    .animation_controllers
                    .iter()
                    .filter_map(entry)
                    .collect()
            }
        };
        Self {
            animate,
            clips: linker.linked,
        }
    }
}

struct Linker<'l, 'a> {
    clips: &'l mut ClipLinker<'a>,
    /// By identifier in lower case. `None` is a controller that is still being linked.
    nodes: HashMap<Arc<str>, Option<Node>>,
    linked: Vec<Rc<Clip>>,
    depth: usize,
}

impl Linker<'_, '_> {
    fn entries(&mut self, entries: &[assets::Entry]) -> Vec<Entry> {
        let (resolver, names) = (self.clips.resolver, &self.clips.entity.animations);
        let entry = |assets::Entry { name, weight }: &assets::Entry| {
            let Some(id) = names.get(&name.lower) else {
                let message = format!("the entity's `animations` has no {}", quoted(&name.written));
                let problem = name.place.error("missing", message);
                resolver
                    .cx
                    .problems
                    .report_unknown(problem, &name.lower, names.names());
                return None;
            };
            Some(Entry {
                name: name.clone(),
                node: self.node(id, name)?,
                weight: match weight {
                    Some(weight) => Some(resolver.term(weight)?),
                    None => None,
                },
            })
        };
        entries.iter().filter_map(entry).collect()
    }

    /// The clip or controller that `id` stands for, which is played as `name`.
    fn node(&mut self, id: &Name, name: &Name) -> Option<Node> {
        let cx = self.clips.resolver.cx;
        if let Some(known) = self.nodes.get(&id.lower) {
            if known.is_none() {
                let message = format!("this makes {} play itself", quoted(&id.written));
                cx.report(name.place.error("cycle", message));
            }
            return known.clone();
        }
        let (stack, limit) = (
            cx.library.stack(),
            cx.library.limits().controller_depth.min(DEEPEST),
        );
        let node = if let Some(controller) = stack.asset(&id.written) {
            if self.depth >= limit {
                cx.report_limit(
                    &name.place,
                    "the nesting of controllers",
                    "controller_depth",
                    limit,
                );
                return None;
            }
            self.nodes.insert(id.lower.clone(), None);
            self.depth += 1;
            let controller = self.controller(&controller);
            self.depth -= 1;
            Node::Controller(Rc::new(controller))
        } else if let Some(clip) = stack.asset::<Animation>(&id.written) {
            let clip = Rc::new(self.clips.link(clip));
            self.linked.push(clip.clone());
            Node::Clip(clip)
        } else {
            cx.report_missing(id, "animation or controller");
            return None;
        };
        self.nodes.insert(id.lower.clone(), Some(node.clone()));
        Some(node)
    }

    fn controller(&mut self, asset: &Loaded<assets::Controller>) -> Controller {
        self.clips.resolver.cx.problems.extend(&asset.problems);
        let states: Vec<State> = asset.states.iter().map(|state| self.state(state)).collect();
        let mut own: Summary = states.iter().map(State::summary).sum();
        let played: Summary = states
            .iter()
            .flat_map(|state| &state.entries)
            .map(Entry::summary)
            .sum();
        own.has_memory |= (own + played).reads_state_time || (own + played).reads_finished;
        Controller {
            id: asset.id.clone(),
            states,
            initial: asset.initial,
            skips_first_exit: asset.format_version.is_some_and(|it| it < FIRST_EXIT_RUNS),
            own,
            whole: own + played,
        }
    }

    fn state(&mut self, state: &controller::State) -> State {
        let resolver = self.clips.resolver;
        let mut events = EventLinker::new(resolver, self.clips.entity, &state.name.lower);
        let variable = |variable: &Variable| {
            let slot = resolver.cx.slot(&variable.name);
            let report = |error: crate::base::error::Error| {
                resolver
                    .cx
                    .report(variable.place.problem(error.diagnostic().clone()));
            };
            Some(StateVariable {
                slot: slot.map_err(report).ok()?,
                input: resolver.term(&variable.input)?,
                curve: variable.remap_curve.clone(),
            })
        };
        let transitions = state.transitions.iter();
        State {
            name: state.name.clone(),
            entries: self.entries(&state.animations),
            variables: state.variables.iter().filter_map(variable).collect(),
            transitions: transitions
                .filter_map(|it| Some((it.target, resolver.term(&it.condition)?)))
                .collect(),
            fade: state.fade.clone(),
            takes_shortest_path: state.blend_via_shortest_path,
            on_entry: state
                .on_entry
                .iter()
                .filter_map(|it| events.link(it))
                .collect(),
            on_exit: state
                .on_exit
                .iter()
                .filter_map(|it| events.link(it))
                .collect(),
        }
    }
}

impl State {
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.on_entry.iter().chain(&self.on_exit)
    }

    fn summary(&self) -> Summary {
        let conditions = self.transitions.iter().map(|(_, condition)| condition);
        let inputs = self.variables.iter().map(|variable| &variable.input);
        let curves = self.variables.iter().map(|variable| variable.curve.len());
        let points = self.fade.len() + curves.sum::<usize>();
        let own = Summary {
            assigns: !self.variables.is_empty(),
            has_memory: !self.transitions.is_empty()
                || !self.variables.is_empty()
                || self.events().next().is_some(),
            ..Summary::sized(8 + 8 * (self.transitions.len() + points) + self.entries.len())
        };
        own + Summary::of(conditions.chain(inputs)) + self.events().map(Event::summary).sum()
    }
}
