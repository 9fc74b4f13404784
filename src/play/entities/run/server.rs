//! Playing the animations that the server has started.
//!
//! Each entity keeps its own few, and each is run for that entity alone, so the others pay nothing.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::frame::Frame;
use super::runner::{Runner, is_open, open_only};
use super::state::State;
use crate::play::entities::program::{
    Action, Hook, Program, STRAIGHT_LINE_SHARE, ServedClip, Unit,
};
use crate::value::cell::Cell;

/// The most values that a clip's clock has.
const CLOCK_VALUES: usize = 10;

/// What playing a clip for one entity costs, besides its own work.
const CLIP_WORK: usize = 128;

/// A controller that the server has named, on one entity.
#[derive(Clone)]
pub(in crate::play::entities) struct Layer {
    pub name: Arc<str>,
    /// If it is one of the type's own: the index of its first machine.
    pub machine: Option<usize>,
    pub mode: Mode,
    /// The animation that is fading out, and the seconds since it was left.
    pub fade: Option<(Playing, f64)>,
}

#[derive(Clone)]
pub(in crate::play::entities) enum Mode {
    Playing(Playing),
    Nothing,
    /// The type's own states.
    Own,
}

/// What the server asked for.
#[derive(Clone)]
pub(in crate::play::entities) struct Playback {
    /// Among the server's clips.
    pub clip: usize,
    pub stop: Stop,
    pub blend_out: f32,
    pub next: Next,
}

#[derive(Clone)]
pub(in crate::play::entities) enum Stop {
    Never,
    Finished,
    /// An index among the server's expressions. While its text is shared, that is not dropped.
    When(usize, Arc<str>),
}

#[derive(Clone, Copy)]
pub(in crate::play::entities) enum Next {
    Nothing,
    /// The index of one of the controller's own states.
    State(usize),
    /// Another clip, which has no stop expression of its own.
    Clip(usize),
    /// The same playback from its start.
    Again,
}

#[derive(Clone)]
pub(in crate::play::entities) struct Playing {
    pub playback: Playback,
    /// In seconds.
    pub age: f64,
    /// In the order of the clip's own list.
    pub clock: [f32; CLOCK_VALUES],
}

#[derive(Default)]
pub(in crate::play::entities) struct Server {
    pub clips: Vec<ServedClip>,
    /// By identifier in lower case.
    pub clip_indices: HashMap<Arc<str>, usize>,
    stops: Vec<Unit>,
    /// By text.
    pub stop_indices: HashMap<Arc<str>, usize>,
    /// Of the expressions that have been dropped.
    free_stops: Vec<usize>,
    /// By row. None of them has a list until one has.
    layers: Vec<Vec<Layer>>,
}

impl Playing {
    pub fn new(playback: Playback, clips: &[ServedClip]) -> Self {
        let mut clock = [0.0; CLOCK_VALUES];
        for (index, value) in clips[playback.clip].clock.iter().enumerate() {
            clock[index] = value.initial;
        }
        Self {
            playback,
            age: 0.0,
            clock,
        }
    }
}

impl Layer {
    /// Leaves what is playing, which fades out if it has a time for that.
    pub fn switch(&mut self, mode: Mode) {
        self.fade = match std::mem::replace(&mut self.mode, mode) {
            Mode::Playing(old) if old.playback.blend_out > 0.0 => Some((old, 0.0)),
            _ => None,
        };
    }

    /// Whether forgetting it would change nothing but the order of the controllers.
    pub fn is_idle(&self) -> bool {
        let is_at_rest = matches!(
            (&self.mode, self.machine),
            (Mode::Nothing, None) | (Mode::Own, _)
        );
        is_at_rest && self.fade.is_none()
    }
}

impl Server {
    pub fn layers(&self, row: usize) -> &[Layer] {
        self.layers.get(row).map_or(&[], Vec::as_slice)
    }

    pub fn layers_mut(&mut self, row: usize) -> &mut Vec<Layer> {
        self.layers
            .resize_with(self.layers.len().max(row + 1), Vec::new);
        &mut self.layers[row]
    }

    /// Gives the index of a new stop expression. From `spare` expressions on, those that nobody uses
    /// are dropped before the list doubles.
    pub fn add_stop(&mut self, text: Arc<str>, unit: Unit, spare: usize) -> usize {
        if self.free_stops.is_empty()
            && self.stops.len() >= spare
            && self.stops.len().is_power_of_two()
        {
            let unused = self
                .stop_indices
                .extract_if(|text, _| Arc::strong_count(text) == 1);
            self.free_stops.extend(unused.map(|(_, index)| index));
        }
        let index = self.free_stops.pop().unwrap_or(self.stops.len());
        match self.stops.get_mut(index) {
            Some(old) => *old = unit,
            None => self.stops.push(unit),
        }
        self.stop_indices.insert(text, index);
        index
    }

    /// Moves the last row into the place of another.
    pub fn swap_remove(&mut self, row: usize, last: usize) {
        let moved = (self.layers.len() > last)
            .then(|| self.layers.pop())
            .flatten();
        if let Some(layers) = self.layers.get_mut(row) {
            *layers = moved.unwrap_or_default();
        }
    }

    /// Whether any entity has ever been told to play anything.
    #[inline]
    pub(super) fn is_used(&self) -> bool {
        !self.layers.is_empty()
    }

    /// Plays the layers of some rows that come after `animate`.
    #[inline(never)]
    pub(super) fn serve_all(
        &mut self,
        program: &Program,
        state: &mut State,
        rows: Range<usize>,
        seconds: f32,
    ) {
        for row in rows {
            if !self.layers(row).is_empty() {
                self.serve(
                    &mut Turn {
                        program,
                        state,
                        row,
                        seconds,
                    },
                    None,
                    1.0,
                );
            }
        }
    }

    /// Plays an entity's layer on one of the type's own machines or, without one, all its others.
    pub(super) fn serve(&mut self, turn: &mut Turn, machine: Option<(usize, Hook)>, weight: f32) {
        let Self {
            clips,
            stops,
            layers,
            ..
        } = self;
        let own = layers.get_mut(turn.row).into_iter().flatten();
        for layer in own.filter(|layer| layer.machine == machine.map(|it| it.0)) {
            if let Mode::Playing(playing) = &mut layer.mode {
                playing.age += f64::from(turn.seconds);
                if turn.stops(playing, clips, stops) {
                    let next = turn.next_mode(&playing.playback, clips, machine.map(|it| it.1));
                    layer.switch(next);
                }
            }
            let mut old_share = 0.0;
            if let Some((old, since)) = &mut layer.fade {
                *since += f64::from(turn.seconds);
                old.age += f64::from(turn.seconds);
                old_share = (1.0 - *since as f32 / old.playback.blend_out).max(0.0);
                turn.play(old, clips, weight * old_share);
            }
            layer.fade.take_if(|_| old_share == 0.0);
            match (&mut layer.mode, machine) {
                (Mode::Playing(playing), _) => {
                    turn.play(playing, clips, weight * (1.0 - old_share))
                }
                (Mode::Own, Some((_, hook))) => {
                    turn.state.store.set(hook.share, turn.row, 1.0 - old_share)
                }
                _ => {}
            }
        }
    }
}

/// One entity in one step.
pub(super) struct Turn<'a> {
    pub program: &'a Program,
    pub state: &'a mut State,
    pub row: usize,
    pub seconds: f32,
}

impl Turn<'_> {
    fn next_mode(&mut self, ended: &Playback, clips: &[ServedClip], hook: Option<Hook>) -> Mode {
        match (ended.next, hook) {
            (Next::State(state), Some(hook)) => {
                self.state
                    .store
                    .set(hook.next, self.row, state as f32 + 1.0);
                Mode::Own
            }
            (Next::Again, _) => Mode::Playing(Playing::new(ended.clone(), clips)),
            (Next::Clip(clip), _) => {
                let playback = Playback {
                    clip,
                    stop: Stop::Never,
                    blend_out: 0.0,
                    next: Next::Nothing,
                };
                Mode::Playing(Playing::new(playback, clips))
            }
            _ => Mode::Nothing,
        }
    }

    /// Gives an animation's expressions what they would have in a state of its own, and gives
    /// whether it has finished.
    fn set_arguments(&mut self, playing: &Playing, clip: &ServedClip) -> bool {
        let has_played = clip.played.map(|index| playing.clock[index] > 0.0);
        let (time, [all, any]) = (
            playing.age as f32,
            [true, false].map(|it| has_played.unwrap_or(it)),
        );
        let parameters = self.program.common.parameter_columns.arguments;
        for (parameter, value) in parameters
            .into_iter()
            .zip([time, time, all.into(), any.into()])
        {
            self.state.store.set(parameter, self.row, value);
        }
        any
    }

    fn stops(&mut self, playing: &Playing, clips: &[ServedClip], stops: &mut [Unit]) -> bool {
        let clip = &clips[playing.playback.clip];
        let has_finished = self.set_arguments(playing, clip);
        let unit = match playing.playback.stop {
            Stop::Never => return false,
            Stop::Finished => return has_finished,
            Stop::When(index, _) => &mut stops[index],
        };
        let result = self.program.common.parameter_columns.weight;
        self.state.store.set(result, self.row, Cell::ZERO);
        if let [Action::Script(stage)] = unit.code.actions[..] {
            let mut runner = Runner {
                program: self.program,
                stages: &mut unit.stages,
                state: self.state,
            };
            runner.run_script(stage, self.row, &clip.id.place);
        }
        is_open(self.state.store.get(result, self.row))
    }

    fn play(&mut self, playing: &mut Playing, clips: &mut [ServedClip], weight: f32) {
        let (clip, row, layout) = (
            &mut clips[playing.playback.clip],
            self.row,
            &self.program.layout,
        );
        let work = CLIP_WORK + clip.unit.code.work / STRAIGHT_LINE_SHARE + 4 * clip.channels.len();
        if weight <= 0.0 || !self.state.meter.pay_script(row, work, &clip.id.place) {
            return;
        }
        self.set_arguments(playing, clip);
        let State { store, poses, .. } = self.state;
        let chunk = open_only(
            store,
            self.program.common.parameter_columns.weight,
            row,
            weight,
        );
        clip.constants
            .iter()
            .for_each(|&column| store.set(column, row, 1.0));
        for (value, &number) in clip.clock.iter().zip(&playing.clock) {
            store.set(value.column, row, number);
        }
        // Its code works on the whole pose so far, which then goes to the entity's own part.
        for &(channel, column) in &clip.channels {
            let mut so_far = poses.take(row, channel);
            if let Some(shared) = layout.column(channel) {
                so_far = channel.combine(so_far, store.get(shared, row).float());
                store.set(shared, row, channel.neutral());
            }
            store.set(column, row, so_far);
        }
        Frame::new(self.program, &mut clip.unit, self.state, chunk).play_routine(row);
        let State { store, poses, .. } = self.state;
        for &(channel, column) in &clip.channels {
            poses.put(row, channel, store.get(column, row).float());
        }
        for (value, number) in clip.clock.iter().zip(&mut playing.clock) {
            *number = store.get(value.column, row).number();
        }
    }
}
