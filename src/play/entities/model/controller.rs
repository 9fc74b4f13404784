//! An animation controller: states, and the ways between them.

use foldhash::HashMap;

use super::cue::Cue;
use super::source::{Source, Traits};
use super::{Entry, Reader, items, members};
use crate::base::diagnostic::quoted;
use crate::pack::Json;
use crate::play::entities::event::EntityEventKind;

pub(in crate::play::entities) struct Controller {
    pub states: Vec<State>,
    pub initial: usize,
    /// Of its variables, transitions and scripts.
    pub own: Traits,
    /// With all that its states play.
    pub whole: Traits,
}

pub(in crate::play::entities) struct State {
    pub name: String,
    pub entries: Vec<Entry>,
    pub variables: Vec<Variable>,
    /// The index of each target, with its condition.
    pub transitions: Vec<(usize, Source)>,
    /// The state's weight against the time since it was left. It is empty if it ends at once.
    pub fade: Vec<(f32, f32)>,
    pub takes_shortest_path: bool,
    pub on_entry: Vec<Cue>,
    pub on_exit: Vec<Cue>,
}

pub(in crate::play::entities) struct Variable {
    pub slot: u32,
    pub input: Source,
    /// Empty if the input is taken as it is.
    pub curve: Vec<(f32, f32)>,
}

impl Controller {
    pub fn has_cues(&self) -> bool {
        let has_cues = |state: &State| !state.on_entry.is_empty() || !state.on_exit.is_empty();
        self.states.iter().any(has_cues)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn controller(&mut self, json: Json<'a>) -> Controller {
        let listed = || members(json.get("states"));
        let lowered = listed().map(|(name, _)| name.to_ascii_lowercase());
        let indices: HashMap<String, usize> = lowered.zip(0..).collect();
        let states: Vec<State> = listed()
            .map(|(name, state)| self.state(name, state, &indices))
            .collect();
        let named = json.get("initial_state");
        let initial = named.and_then(|it| self.target(self.text(it)?, it, &indices));
        let own: Traits = states.iter().map(State::traits).sum();
        let played = states.iter().flat_map(|state| &state.entries);
        let mut controller = Controller {
            initial: initial.or(indices.get("default").copied()).unwrap_or(0),
            own,
            whole: own + played.map(Entry::traits).sum(),
            states,
        };
        let Traits {
            reads_state_time,
            reads_finished,
            ..
        } = controller.whole;
        controller.own.has_memory |= controller.has_cues() || reads_state_time || reads_finished;
        controller.whole.has_memory |= controller.own.has_memory;
        controller
    }

    fn state(&mut self, name: &str, json: Json<'a>, indices: &HashMap<String, usize>) -> State {
        let entries = self.entries(json.get("animations"));
        let transition = |(target, condition): (&str, Json)| {
            let target = self.target(target, condition, indices)?;
            Some((target, self.source(Some(condition))?))
        };
        let transitions = items(json.get("transitions")).flat_map(Json::members);
        let lines = |key: &str| items(json.get(key)).filter_map(|line| self.line(line));
        let particles = items(json.get("particle_effects")).filter_map(|it| self.particle(it));
        let sounds = items(json.get("sound_effects")).filter_map(|it| self.sound(it));
        let variables = members(json.get("variables"));
        let shortest = json.get("blend_via_shortest_path");
        State {
            name: name.to_owned(),
            entries,
            variables: (variables.filter_map(|(name, it)| self.variable(name, it))).collect(),
            transitions: transitions.filter_map(transition).collect(),
            fade: match json.get("blend_transition") {
                Some(json) if let Some(seconds) = json.as_f32() => match seconds > 0.0 {
                    true => vec![(0.0, 1.0), (seconds, 0.0)],
                    false => Vec::new(),
                },
                curve => self.curve(curve),
            },
            takes_shortest_path: shortest.and_then(Json::as_bool) == Some(true),
            on_entry: lines("on_entry").chain(particles).chain(sounds).collect(),
            on_exit: lines("on_exit").collect(),
        }
    }

    fn target(&self, name: &str, json: Json, indices: &HashMap<String, usize>) -> Option<usize> {
        let index = indices.get(&name.to_ascii_lowercase()).copied();
        if index.is_none() {
            let message = format!("the controller has no state {}", quoted(name));
            self.cx.report(json.key_place().error("missing", message));
        }
        index
    }

    fn variable(&self, name: &str, json: Json) -> Option<Variable> {
        let name = name.to_ascii_lowercase();
        let bare = (name.strip_prefix("variable.").or(name.strip_prefix("v."))).unwrap_or(&name);
        let slot = (self.cx.engine.registry).input_slot(&format!("variable.{bare}"));
        let Some(slot) = slot.ok().filter(|_| !bare.contains('.')) else {
            let message = format!("{} cannot be the name of a state's variable", quoted(&name));
            self.cx.report(json.key_place().error("shape", message));
            return None;
        };
        Some(Variable {
            slot,
            input: self.source(json.get("input").or(Some(json)))?,
            curve: self.curve(json.get("remap_curve")),
        })
    }

    fn curve(&self, json: Option<Json>) -> Vec<(f32, f32)> {
        if let Some(json) = json.filter(|json| !json.is_object()) {
            (self.cx).report(json.error("shape", "expected numbers, keyed by numbers"));
        }
        let point = |(input, json): (f32, Json)| {
            if json.as_f32().is_none() {
                self.cx.report(json.error("shape", "expected a number"));
            }
            Some((input, json.as_f32()?))
        };
        self.timed(json).into_iter().filter_map(point).collect()
    }
}

impl State {
    fn traits(&self) -> Traits {
        let conditions = self.transitions.iter().map(|(_, condition)| condition);
        let inputs = self.variables.iter().map(|variable| &variable.input);
        let cues = self.on_entry.iter().chain(&self.on_exit);
        let curves = self.variables.iter().map(|variable| variable.curve.len());
        let points = self.fade.len() + curves.sum::<usize>();
        let copied = cues.clone().map(Cue::size).sum::<usize>() + self.name.len() / 16;
        let own = Traits {
            starts_particles: (self.on_entry.iter())
                .any(|cue| matches!(cue, Cue::Notice(it) if it.kind == EntityEventKind::Particle)),
            assigns: !self.variables.is_empty(),
            has_memory: !self.transitions.is_empty() || !self.variables.is_empty(),
            ..Traits::sized(8 + 4 * (self.transitions.len() + points) + self.entries.len() + copied)
        };
        own + Traits::of(conditions.chain(inputs).chain(cues.filter_map(Cue::script)))
    }
}
