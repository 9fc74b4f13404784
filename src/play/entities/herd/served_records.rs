//! The animations that the server has started, as a saved entity's records.
//!
//! Each name is `<served N: what>`, where N counts the entity's controllers. Of an animation that is
//! fading out, `what` starts with `old `.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Herd;
use super::format::Record;
use super::serving::{Animation, LAYERS, UNTIL_FINISHED};
use crate::base::error::Error;
use crate::play::entities::run::{Layer, Mode, Next, Playing, Stop};
use crate::value::Value;

const PREFIX: &str = "<served ";

/// One controller's records, by what they hold.
struct Fields<'a>(HashMap<&'a str, &'a Value>);

pub(super) fn is_served(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Compiles what the records need. An animation that the packs no longer have is left out.
pub(super) fn read_layers(records: &[Record], herd: &mut Herd) -> Result<Vec<Layer>, Error> {
    let mut controllers: BTreeMap<usize, Fields> = BTreeMap::new();
    for (name, value) in records {
        let parts = name
            .strip_prefix(PREFIX)
            .and_then(|it| it.strip_suffix('>')?.split_once(": "));
        if let Some((Ok(number @ ..LAYERS), what)) =
            parts.map(|(number, what)| (number.parse(), what))
        {
            controllers
                .entry(number)
                .or_insert_with(|| Fields(HashMap::default()))
                .0
                .insert(what, value);
        }
    }
    let layer = |fields: &Fields| {
        let name = fields.text("controller").unwrap_or_default();
        let machine = herd.machine(name)?;
        let mode = match fields.playing("", name, herd)? {
            Some(playing) => Mode::Playing(playing),
            None if machine.is_some() && !fields.0.contains_key("nothing") => Mode::Own,
            None => Mode::Nothing,
        };
        let fade = fields
            .playing("old ", name, herd)?
            .map(|old| (old, fields.seconds("since")));
        Ok(Layer {
            name: name.into(),
            machine,
            mode,
            fade,
        })
    };
    controllers.values().map(layer).collect()
}

impl<'a> Fields<'a> {
    fn text(&self, what: &str) -> Option<&'a str> {
        self.0.get(what)?.text()
    }

    fn number(&self, what: &str) -> Option<f32> {
        self.0.get(what).map(|value| value.number())
    }

    /// A time has three parts, which add up to it exactly.
    fn seconds(&self, what: &str) -> f64 {
        let part = |suffix| f64::from(self.number(&format!("{what}{suffix}")).unwrap_or(0.0));
        part(" lost again") + part(" lost") + part("")
    }

    fn playing(
        &self,
        prefix: &str,
        controller: &str,
        herd: &mut Herd,
    ) -> Result<Option<Playing>, Error> {
        let key = |what: &str| format!("{prefix}{what}");
        let Some(id) = self.text(&key("animation")) else {
            return Ok(None);
        };
        if herd.clip(id)?.is_none() {
            return Ok(None);
        }
        let animation = Animation::new(id)
            .controller(controller)
            .stop_when(self.text(&key("stop")).unwrap_or(UNTIL_FINISHED))
            .next_state(self.text(&key("next")).unwrap_or_default())
            .blend_out(self.number(&key("blend out")).unwrap_or(0.0));
        let mut playing = Playing::new(herd.playback(animation)?.0, &herd.server.clips);
        playing.age = self.seconds(&key("age"));
        for (value, number) in herd.server.clips[playing.playback.clip]
            .clock
            .iter()
            .zip(&mut playing.clock)
        {
            *number = self.number(&key(value.name)).unwrap_or(*number);
        }
        Ok(Some(playing))
    }
}

impl Herd {
    pub(super) fn set_layers(&mut self, row: usize, layers: Vec<Layer>) {
        for layer in layers.iter().filter(|layer| !layer.is_idle()) {
            match (
                &layer.mode,
                layer
                    .machine
                    .and_then(|it| self.unit.code.machines[it].hook),
            ) {
                // The next step gives it its true share. It must be neither 0 nor 1 until then.
                (Mode::Own, Some(hook)) => self.state.store.set(hook.share, row, 0.5),
                _ => self.take_over(row, layer.machine),
            }
        }
        if !layers.is_empty() || !self.server.layers(row).is_empty() {
            *self.server.layers_mut(row) = layers;
        }
    }

    pub(super) fn write_layers(&self, row: usize, records: &mut Vec<Record>) {
        for (number, layer) in self.server.layers(row).iter().enumerate() {
            let mut put = |what: &str, value: Value| {
                records.push((format!("{PREFIX}{number}: {what}>"), value))
            };
            put("controller", Value::from(&*layer.name));
            match &layer.mode {
                Mode::Playing(playing) => self.write_playing(playing, layer, &mut put),
                Mode::Nothing => put("nothing", Value::from(1.0)),
                Mode::Own => {}
            }
            if let Some((old, since)) = &layer.fade {
                self.write_playing(old, layer, &mut |what, value| {
                    put(&format!("old {what}"), value)
                });
                write_seconds("since", *since, &mut put);
            }
        }
    }

    fn write_playing(&self, playing: &Playing, layer: &Layer, put: &mut dyn FnMut(&str, Value)) {
        let (playback, clips) = (&playing.playback, &self.server.clips);
        let stop = match &playback.stop {
            Stop::Never => "0",
            Stop::Finished => UNTIL_FINISHED,
            Stop::When(_, text) => text,
        };
        let next: &str = match (playback.next, layer.machine) {
            (Next::State(state), Some(machine)) => {
                &self.unit.code.machines[machine].states[state].name
            }
            (Next::Clip(clip), _) => &clips[clip].id.lower,
            (Next::Again, _) => &clips[playback.clip].id.lower,
            _ => "",
        };
        put("animation", Value::from(&*clips[playback.clip].id.lower));
        put("stop", Value::from(stop));
        put("next", Value::from(next));
        put("blend out", Value::from(playback.blend_out));
        write_seconds("age", playing.age, put);
        for (value, &number) in clips[playback.clip].clock.iter().zip(&playing.clock) {
            put(value.name, Value::from(number));
        }
    }
}

fn write_seconds(what: &str, mut seconds: f64, put: &mut dyn FnMut(&str, Value)) {
    for suffix in ["", " lost", " lost again"] {
        let part = seconds as f32;
        put(&format!("{what}{suffix}"), Value::from(part));
        seconds -= f64::from(part);
    }
}
