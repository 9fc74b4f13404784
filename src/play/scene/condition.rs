//! The keys of a description that a scene evaluates: an item's condition, `hide_held_items` and the like.

use super::slot::ItemSlot;
use crate::base::error::Error;
use crate::pack::Problem;
use crate::pack::assets::Term;
use crate::play::build::Script;
use crate::play::runtime::Budget;
use crate::play::{Caller, Herd, Input, Library};
use crate::value::Value;

pub(super) enum Condition {
    Constant(f32),
    /// With the entity's input for each of the script's names, or none for `c.item_slot`.
    Script(Box<Script>, Vec<Option<Input>>),
}

/// The entity that a condition is evaluated for.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub herd: &'a Herd,
    pub row: usize,
    pub seed: u64,
    /// That of the item in question.
    pub slot: Option<ItemSlot>,
}

impl Condition {
    /// `want` resolves a name in the entity's herd. A source that does not compile is reported, and gives
    /// nothing.
    pub fn new(
        term: &Term,
        library: &Library,
        mut want: impl FnMut(&str) -> Result<Input, Error>,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let source = match term {
            Term::Constant(number) => return Some(Self::Constant(*number)),
            Term::Molang(source) => source,
        };
        let script = Script::new(source, library)
            .map_err(|it| problems.push(it))
            .ok()?;
        let names = script.names().iter();
        let inputs =
            names.map(|it| (it.is_read && it.name != "context.item_slot").then(|| want(&it.name)));
        let inputs = inputs.map(Option::transpose).collect::<Result<_, Error>>();
        let inputs = inputs
            .map_err(|error| problems.push(source.problem(error.diagnostic())))
            .ok()?;
        Some(Self::Script(Box::new(script), inputs))
    }

    /// Whether it is true, as one of several that share a budget. Once that is gone, scripts are false.
    #[inline]
    pub fn holds(
        &mut self,
        budget: &mut Budget,
        subject: Subject,
        problems: &mut Vec<Problem>,
    ) -> bool {
        if budget.left == 0 && matches!(self, Self::Script(..)) {
            return false;
        }
        let is_true = self.of(subject, problems).is_true();
        if let Self::Script(script, _) = self
            && !is_true
            && !budget.take(script.work())
        {
            budget.left = 0;
            script.report(&budget.exhausted(), problems);
        }
        is_true
    }

    /// One that fails gives a missing value.
    #[inline]
    pub fn of(&mut self, subject: Subject, problems: &mut Vec<Problem>) -> Value {
        let (script, inputs) = match self {
            Self::Constant(number) => return Value::Number(*number),
            Self::Script(script, inputs) => (script, inputs),
        };
        let Subject {
            herd,
            row,
            seed,
            slot,
        } = subject;
        let read = |index: usize| match inputs[index] {
            Some(input) => herd.read(row, input),
            None => slot.map_or(Value::Missing, ItemSlot::value),
        };
        let caller = Caller(herd.entities()[row].id());
        script
            .run(caller, || seed, read, problems)
            .cloned()
            .unwrap_or_default()
    }
}
