//! What the host sets, which wins over all that a scene works out.

use foldhash::HashMap;

use crate::base::error::Error;
use crate::play::{Entity, Herd, Input};
use crate::value::Value;

/// A herd's names are remembered in up to this many spellings.
const SPELLINGS: usize = 4096;

/// The inputs of one entity that the host has set.
#[derive(Default)]
pub(super) struct Given(Vec<Input>);

/// A herd's inputs by their names as they were spelled, so that each spelling is parsed once.
#[derive(Default)]
pub(super) struct Spellings(HashMap<Box<str>, Input>);

impl Spellings {
    pub fn resolve(&mut self, herd: &mut Herd, name: &str) -> Result<Input, Error> {
        if let Some(&input) = self.0.get(name) {
            return Ok(input);
        }
        let input = herd.input(name)?;
        if self.0.len() == SPELLINGS {
            self.0.clear();
        }
        self.0.insert(name.into(), input);
        Ok(input)
    }
}

impl Given {
    pub fn inputs(&self) -> &[Input] {
        &self.0
    }

    #[inline]
    pub fn has(&self, input: Input) -> bool {
        self.0.contains(&input)
    }

    /// Sets the input that has this name. [`Value::Missing`] gives it back to the scene.
    pub fn set(
        &mut self,
        herd: &mut Herd,
        entity: Entity,
        name: &str,
        input: Input,
        value: Value,
    ) -> Result<(), Error> {
        let is_missing = matches!(value, Value::Missing);
        match value {
            Value::Number(number) => _ = herd.set(entity, input, number),
            other => herd.set_value(entity, name, other)?,
        }
        if is_missing {
            self.0.retain(|&it| it != input);
        } else if !self.has(input) {
            self.0.push(input);
        }
        Ok(())
    }
}
