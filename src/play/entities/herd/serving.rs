//! Animations that the server starts: what the host asks for, and the code that it needs.

use std::sync::Arc;

use super::Herd;
use super::input::too_many_guests;
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::exceeded;
use crate::ir;
use crate::pack::Kind;
use crate::pack::assets::{self, Controller};
use crate::play::entities::handle::Entity;
use crate::play::entities::lower::Options;
use crate::play::entities::program::Unit;
use crate::play::entities::run::{Layer, Mode, Next, Playback, Playing, Stop};
use crate::value::cell::Cell;

/// The stop expression that a server sends unless it is told otherwise.
pub(super) const UNTIL_FINISHED: &str = "query.any_animation_finished";

/// A herd keeps this many stop expressions compiled that no entity uses.
const SPARE_STOPS: usize = 256;

/// An entity remembers the order of this many controllers, of which the idle ones give way first.
pub(super) const LAYERS: usize = 64;

/// The longest name of a controller, in bytes.
const LONGEST_NAME: usize = 512;

/// An animation for [`Herd::play`] to start on one entity, as `/playanimation` and emotes describe it.
/// A name converts into one with the game's defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Animation<'a> {
    name: &'a str,
    blend_out: f32,
    stop_when: &'a str,
    controller: &'a str,
    next_state: &'a str,
}

impl<'a> Animation<'a> {
    /// One of the entity's short names, or the identifier of any clip in the packs.
    pub const fn new(name: &'a str) -> Self {
        Self {
            name,
            blend_out: 0.0,
            stop_when: UNTIL_FINISHED,
            controller: "__runtime_controller",
            next_state: "default",
        }
    }

    /// The seconds that it takes to fade out once it stops. Default: 0.
    pub const fn blend_out(self, seconds: f32) -> Self {
        Self {
            blend_out: seconds,
            ..self
        }
    }

    /// Molang that is run on the entity in each step, and stops the animation once it is true. `0`
    /// means never. Default: `query.any_animation_finished`.
    pub const fn stop_when(self, expression: &'a str) -> Self {
        Self {
            stop_when: expression,
            ..self
        }
    }

    /// The controller that plays it, in place of what that played before. One of the entity's own, by
    /// its short name or its identifier, leaves its states meanwhile. Any other name makes a controller
    /// that plays after `animate`. Default: `__runtime_controller`.
    pub const fn controller(self, name: &'a str) -> Self {
        Self {
            controller: name,
            ..self
        }
    }

    /// What the controller goes on to: one of its own states, or another animation. A name that is
    /// neither plays nothing. Default: `default`.
    pub const fn next_state(self, name: &'a str) -> Self {
        Self {
            next_state: name,
            ..self
        }
    }
}

impl<'a> From<&'a str> for Animation<'a> {
    fn from(name: &'a str) -> Self {
        Self::new(name)
    }
}

impl Herd {
    /// Compiles all that an animation needs, so that [`play`](Self::play) has nothing left to do but
    /// start it. What the clip reads joins the [`inputs`](Self::inputs), and what is faulty in it the
    /// [problems](Self::take_problems).
    ///
    /// # Errors
    ///
    /// If there is no such clip, the stop expression does not compile, `blend_out` is negative or not
    /// finite, or a limit is passed.
    pub fn prepare<'a>(&mut self, animation: impl Into<Animation<'a>>) -> Result<(), Error> {
        self.playback(animation.into()).map(drop)
    }

    /// Starts an animation on one entity, from time 0 in the next step. Its channels go by the names
    /// of the bones, and its events fire as any clip's. No other entity pays for it.
    ///
    /// # Errors
    ///
    /// If the entity is not in the herd or has 64 controllers at play, and as for
    /// [`prepare`](Self::prepare). The entity is as it was then.
    pub fn play<'a>(
        &mut self,
        entity: Entity,
        animation: impl Into<Animation<'a>>,
    ) -> Result<(), Error> {
        let (row, animation) = (self.row(entity)?, animation.into());
        let (playback, machine) = self.playback(animation)?;
        let playing = Playing::new(playback, &self.server.clips);
        self.layer(row, animation.controller, machine)?
            .switch(Mode::Playing(playing));
        self.take_over(row, machine);
        Ok(())
    }

    /// Keeps one of an entity's own machines from playing its states.
    pub(super) fn take_over(&mut self, row: usize, machine: Option<usize>) {
        if let Some(hook) = machine.and_then(|index| self.unit.code.machines[index].hook) {
            self.state.store.set(hook.share, row, Cell::ZERO);
        }
    }

    /// An entity's layer for a controller, which is added if it has none.
    pub(super) fn layer(
        &mut self,
        row: usize,
        name: &str,
        machine: Option<usize>,
    ) -> Result<&mut Layer, Error> {
        let layers = self.server.layers_mut(row);
        let is_it = |it: &Layer| {
            it.machine == machine && (machine.is_some() || it.name.eq_ignore_ascii_case(name))
        };
        if let Some(index) = layers.iter().position(is_it) {
            return Ok(&mut layers[index]);
        }
        if layers.len() == LAYERS {
            let message =
                || format!("the entity has {LAYERS} controllers at play, and may have no more");
            let idle = layers.iter().position(Layer::is_idle);
            layers.remove(idle.ok_or_else(|| Error::new(ErrorKind::Usage, message()))?);
        }
        let mode = if machine.is_some() {
            Mode::Own
        } else {
            Mode::Nothing
        };
        Ok(layers.push_mut(Layer {
            name: name.into(),
            machine,
            mode,
            fade: None,
        }))
    }

    /// What to play, and the index of the type's own machine to play it on.
    pub(super) fn playback(
        &mut self,
        animation: Animation,
    ) -> Result<(Playback, Option<usize>), Error> {
        let Animation {
            name,
            blend_out,
            controller,
            next_state,
            ..
        } = animation;
        if !(blend_out >= 0.0 && blend_out.is_finite()) {
            let message =
                format!("the time to blend out must be finite and from 0 up, not {blend_out}");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let clip = self.clip(name)?.ok_or_else(|| self.no_clip(name))?;
        let (stop, machine) = (self.stop(animation.stop_when)?, self.machine(controller)?);
        let state = machine
            .map(|index| &self.unit.code.machines[index])
            .and_then(|machine| {
                let named = machine
                    .states
                    .iter()
                    .position(|it| it.name.eq_ignore_ascii_case(next_state));
                named.or(next_state
                    .eq_ignore_ascii_case("default")
                    .then_some(machine.initial))
            });
        let next = match state {
            Some(state) => Next::State(state),
            None => match self.clip(next_state)? {
                Some(next) if next == clip => Next::Again,
                next => next.map_or(Next::Nothing, Next::Clip),
            },
        };
        Ok((
            Playback {
                clip,
                stop,
                blend_out,
                next,
            },
            machine,
        ))
    }

    /// The identifier that a short name stands for, or else the name itself.
    fn identifier<'a>(&'a self, name: &'a str) -> &'a str {
        let entity = &self.definition.entity;
        let old = || {
            entity
                .animation_controllers
                .iter()
                .find(|it| *it.name.lower == *name)
                .map(|it| &it.target)
        };
        entity
            .animations
            .get(name)
            .or_else(old)
            .map_or(name, |id| &id.lower)
    }

    /// The index of a clip among the server's, which is compiled if it is new.
    pub(super) fn clip(&mut self, name: &str) -> Result<Option<usize>, Error> {
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return self.clip(&name.to_ascii_lowercase());
        }
        let id = self.identifier(name);
        if let Some(&index) = self.server.clip_indices.get(id) {
            return Ok(Some(index));
        }
        let Some(asset) = self
            .definition
            .library
            .stack()
            .asset::<assets::Animation>(id)
        else {
            return Ok(None);
        };
        let (clip, problems) = self.extend(|target, definition, rigs| {
            target.lower_clip(&definition.entity, rigs, asset)
        })?;
        self.state.meter.problems.extend(problems);
        self.server
            .clip_indices
            .insert(clip.id.lower.clone(), self.server.clips.len());
        self.server.clips.push(clip);
        Ok(Some(self.server.clips.len() - 1))
    }

    fn no_clip(&self, name: &str) -> Error {
        let (library, lower) = (&self.definition.library, name.to_ascii_lowercase());
        let id = self.identifier(&lower);
        if library.stack().asset::<Controller>(id).is_none() {
            return library.unknown("animation", id, &[Kind::Animation]);
        }
        let message = format!(
            "{} is a controller, and only an animation can be played",
            quoted(name)
        );
        Error::new(ErrorKind::Usage, message)
    }

    fn stop(&mut self, text: &str) -> Result<Stop, Error> {
        match text {
            UNTIL_FINISHED => return Ok(Stop::Finished),
            "0" => return Ok(Stop::Never),
            _ => {}
        }
        if let Some((text, &index)) = self.server.stop_indices.get_key_value(text) {
            return Ok(Stop::When(index, text.clone()));
        }
        let (unit, constants) = self.compile_stop(text)?;
        let text: Arc<str> = text.into();
        let index = self.server.add_stop(text.clone(), unit, SPARE_STOPS);
        self.state.stop_constants.insert(index, constants);
        Ok(Stop::When(index, text))
    }

    /// Gives its code and its constants. A server may send ever new ones, so their strings are collected.
    fn compile_stop(&mut self, text: &str) -> Result<(Unit, Vec<Cell>), Error> {
        let options = ir::options::Options {
            has_collected_strings: true,
            ..Default::default()
        };
        let (columns, room) = (
            self.state.store.table.columns().len(),
            self.room_for_guests(),
        );
        let compiled = self.extend(|target, definition, rigs| {
            let expression = target.cx.resolve(text, &options)?;
            let limits = definition.library.limits();
            if expression.size() > limits.instructions {
                let what = "the size of the stop expression";
                return Err(exceeded(what, "instructions", limits.instructions));
            }
            let names = expression.reads().chain(expression.assigns());
            if names
                .filter(|&it| target.store.table.index(it).is_none())
                .count()
                > room
            {
                return Err(too_many_guests(limits));
            }
            let constants = Vec::from_iter(expression.constants());
            Ok((
                target.lower_stop(&definition.entity, rigs, expression)?,
                constants,
            ))
        });
        self.inputs.guests += self.state.store.table.columns().len() - columns;
        self.state.note_new_values();
        let ((unit, constants), _) = compiled?;
        for &constant in &constants {
            self.cell(&self.program.engine.value(constant))?;
        }
        Ok((unit, constants))
    }

    /// The first of the type's own machines that has a name, which is made ready for the server.
    pub(super) fn machine(&mut self, name: &str) -> Result<Option<usize>, Error> {
        if name.len() > LONGEST_NAME {
            let message = format!("the name of a controller may have at most {LONGEST_NAME} bytes");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let machines = &self.unit.code.machines;
        let named = machines
            .iter()
            .find(|it| it.name.eq_ignore_ascii_case(name) || it.id.eq_ignore_ascii_case(name));
        let Some(id) = named.map(|machine| machine.id.clone()) else {
            return Ok(None);
        };
        if !self.compilation.options.hooked.contains(&id) {
            let mut options: Options = self.compilation.options.clone();
            options.hooked.insert(id.clone());
            self.recompile(options)?;
        }
        Ok(self
            .unit
            .code
            .machines
            .iter()
            .position(|machine| machine.id == id))
    }
}
