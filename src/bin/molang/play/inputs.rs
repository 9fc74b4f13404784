//! The inputs that `--set` and `--drive` give.

use std::str::FromStr;

use molang_jit::{Context, Engine, Options, Program, Value};

use super::{Arguments, Player};
use crate::failure::Failure;
use crate::flags::Source;
use crate::setting;

/// The `NAME=EXPR` of `--drive`.
#[derive(Clone)]
pub struct Drive {
    name: String,
    source: String,
}

impl FromStr for Drive {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, source) = setting::split(text).ok_or("expected NAME=EXPR")?;
        let (name, source) = (name.trim().to_owned(), source.to_owned());
        Ok(Self { name, source })
    }
}

/// The names here are in full, as the players list them.
pub struct Inputs {
    settings: Vec<(String, Value)>,
    drives: Vec<(String, Source, Program)>,
    /// What the drives read: the clock, and every input so far.
    context: Context,
}

impl Inputs {
    pub fn new(arguments: &Arguments) -> Result<Self, Failure> {
        let engine = Engine::new();
        let spell = |name: &str| {
            engine
                .slot(name)
                .map(|slot| engine.name(slot).unwrap_or_default())
        };
        let in_full = |name: &str| {
            // Only a player takes a name such as `v.friend->v.mood`.
            let by_sides = || {
                let (entity, own) = name.split_once("->")?;
                Some(format!("{}->{}", spell(entity).ok()?, spell(own).ok()?))
            };
            spell(name).or_else(|error| by_sides().ok_or_else(|| Failure::unsettable(name, &error)))
        };
        let mut inputs = Self {
            settings: Vec::new(),
            drives: Vec::new(),
            context: engine.context(),
        };
        inputs.context.seed(arguments.seed);
        for setting in &arguments.settings {
            if spell(&setting.name).is_ok() {
                setting.apply(&mut inputs.context)?;
            }
            (inputs.settings).push((in_full(&setting.name)?, setting.value.clone()));
        }
        for drive in &arguments.drives {
            let source = Source::from(drive.source.as_str());
            let program = source.compile(&engine, &Options::new())?;
            inputs.drives.push((in_full(&drive.name)?, source, program));
        }
        Ok(inputs)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let driven = self.drives.iter().map(|(name, ..)| name.as_str());
        (self.settings.iter().map(|(name, _)| name.as_str())).chain(driven)
    }

    pub fn set(&self, player: &mut impl Player) -> Result<(), Failure> {
        self.settings.iter().try_for_each(|(name, value)| {
            (player.set(name, value)).map_err(|error| Failure::unsettable(name, &error))
        })
    }

    /// Gives the player its inputs for the step that ends at `time`.
    pub fn drive(&mut self, player: &mut impl Player, time: f32, step: f32) -> Result<(), Failure> {
        for (name, source, program) in &self.drives {
            let unsettable = |error| Failure::unsettable(name, &error);
            let context = &mut self.context;
            for (clock, seconds) in [("query.life_time", time), ("query.delta_time", step)] {
                context.set_value(clock, seconds).map_err(unsettable)?;
            }
            let value = program.eval_value(context);
            let value = value.map_err(|error| source.failure(&error))?;
            player.set(name, &value).map_err(unsettable)?;
            if context.value(name.as_str()).is_ok() {
                context
                    .set_value(name.as_str(), value)
                    .map_err(unsettable)?;
            }
        }
        Ok(())
    }
}
