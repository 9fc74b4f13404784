//! An animation controller: states, and the transitions between them.

use foldhash::HashMap;

use super::event::Event;
use super::{Asset, Entry, Keyed, Name, Term};
use crate::base::diagnostic::quoted;
use crate::base::dialect::EngineVersion;
use crate::base::limits::Limits;
use crate::pack::Place;
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::Field;
use crate::syntax::path::Path;

#[derive(Debug)]
pub(crate) struct Controller {
    /// In the file's order. There may be none.
    pub states: Vec<State>,
    /// The index of `initial_state`, or else of `default`, or else 0.
    pub initial: usize,
    /// Of its file.
    pub format_version: Option<EngineVersion>,
}

#[derive(Debug)]
pub(crate) struct State {
    pub name: Name,
    /// Short names among the entity's `animations`.
    pub animations: Vec<Entry>,
    pub variables: Vec<Variable>,
    pub transitions: Vec<Transition>,
    /// The state's weight against the time since it was left. It is empty if it ends at once.
    pub fade: Vec<Keyed<f32>>,
    pub blend_via_shortest_path: bool,
    /// The lines of `on_entry`, then the state's particles, then its sounds.
    pub on_entry: Vec<Event>,
    pub on_exit: Vec<Event>,
}

#[derive(Debug)]
pub(crate) struct Variable {
    /// In full and in lower case, such as `variable.speed`. It has no members.
    pub name: String,
    pub place: Place,
    pub input: Term,
    /// Empty if the input is taken as it is.
    pub remap_curve: Vec<Keyed<f32>>,
}

#[derive(Debug)]
pub(crate) struct Transition {
    /// The index of a state.
    pub target: usize,
    pub condition: Term,
}

impl Asset for Controller {
    const KIND: Kind = Kind::AnimationController;

    fn read(field: Field<'_>, definition: Definition<'_>) -> Self {
        let controller = field.object();
        let states: Vec<(Name, Field)> = controller.get("states").named().collect();
        let names = StateNames::new(&states, field);
        let initial = controller.get("initial_state").name();
        let initial = initial.and_then(|name| names.resolve(&name));
        let read = |(name, state): &(Name, Field)| State::read(name, *state, &names);
        Self {
            states: states.iter().map(read).collect(),
            initial: initial
                .or(names.indices.get("default").copied())
                .unwrap_or(0),
            format_version: definition.json.file().format_version(),
        }
    }
}

impl Controller {
    /// What entering or leaving any of its states sets off.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.states
            .iter()
            .flat_map(|state| state.on_entry.iter().chain(&state.on_exit))
    }
}

struct StateNames<'a> {
    indices: HashMap<&'a str, usize>,
    controller: Field<'a>,
}

impl<'a> StateNames<'a> {
    fn new(states: &'a [(Name, Field<'a>)], controller: Field<'a>) -> Self {
        let names = states.iter().map(|(name, _)| &*name.lower);
        Self {
            indices: names.zip(0..).collect(),
            controller,
        }
    }

    fn resolve(&self, name: &Name) -> Option<usize> {
        let index = self.indices.get(&*name.lower).copied();
        if index.is_none() {
            let message = format!("this controller has no state {}", quoted(&name.written));
            let problem = name.place.error("missing", message);
            let problems = self.controller.problems();
            problems.report_unknown(problem, &name.lower, self.indices.keys().copied());
        }
        index
    }
}

impl State {
    fn read(name: &Name, field: Field<'_>, names: &StateNames<'_>) -> Self {
        let state = field.object();
        // The first format had these. They have no effect, but the game still compiles them.
        for parameter in state.get("parameters").each() {
            parameter.term();
        }
        let transition = |(target, condition): (Name, Field)| {
            let (target, condition) = (names.resolve(&target), condition.term());
            Some(Transition {
                target: target?,
                condition: condition?,
            })
        };
        let transitions = state.get("transitions").each().flat_map(Field::named);
        let variables = state.get("variables").named();
        Self {
            name: name.clone(),
            animations: Entry::list(state.get("animations")),
            variables: variables.filter_map(Variable::read).collect(),
            transitions: transitions.filter_map(transition).collect(),
            fade: fade(state.get("blend_transition")),
            blend_via_shortest_path: state.get("blend_via_shortest_path").is_set(),
            on_entry: Event::lines(state.get("on_entry"))
                .chain(Event::particles(state.get("particle_effects")))
                .chain(Event::sounds(state.get("sound_effects")))
                .collect(),
            on_exit: Event::lines(state.get("on_exit")).collect(),
        }
    }
}

/// A number of seconds or a curve. Either starts from the full weight.
fn fade(field: Field<'_>) -> Vec<Keyed<f32>> {
    let mut points = match field.is_object() {
        true => Keyed::list(field, Field::number),
        false => {
            let seconds = field.number().filter(|&seconds| seconds > 0.0);
            Vec::from_iter(seconds.map(|key| Keyed { key, value: 0.0 }))
        }
    };
    if points.first().is_some_and(|first| first.key > 0.0) {
        let (key, value) = (0.0, 1.0);
        points.insert(0, Keyed { key, value });
    }
    points
}

impl Variable {
    fn read((name, field): (Name, Field<'_>)) -> Option<Self> {
        let (input, remap_curve) = match field.is_object() && !field.has("expression") {
            true => {
                let variable = field.object();
                let curve = Keyed::list(variable.get("remap_curve"), Field::number);
                (variable.require("input").term(), curve)
            }
            false => (field.term(), Vec::new()),
        };
        let full = variable_name(&name.lower).or(variable_name(&format!("v.{}", name.lower)));
        if full.is_none() {
            let written = quoted(&name.written);
            let message = format!("{written} cannot be the name of a state's variable");
            field.problems().report(name.place.error("shape", message));
        }
        Some(Self {
            name: full?,
            place: name.place,
            input: input?,
            remap_curve,
        })
    }
}

/// A name such as `v.Size` in full and in lower case, if it is that of a variable and no member.
pub(super) fn variable_name(name: &str) -> Option<String> {
    let path = Path::parse(name, &Limits::new()).ok()?;
    let is_variable = path.namespace() == "variable" && path.members().is_empty();
    is_variable.then(|| path.root().to_owned())
}
