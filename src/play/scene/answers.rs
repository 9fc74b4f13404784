//! Which of a herd's inputs a scene answers, and by what rule.

use foldhash::HashSet;

use super::actor::Actor;
use super::defaults::Defaults;
use super::facts::Fact;
use super::given::Spellings;
use super::measures::{Measure, Moment};
use super::riding::Relation;
use crate::base::error::Error;
use crate::play::{Herd, Input, InputName, Library};
use crate::value::cell::Cell;

pub(super) struct Answer<Rule> {
    pub input: Input,
    pub rule: Rule,
}

pub(super) struct Answers {
    library: Library,
    defaults: Defaults,
    pub spellings: Spellings,
    /// Each input that anything reads: the type, its attachables, its conditions or its riders.
    wanted: HashSet<Input>,
    measures: Vec<Answer<Measure>>,
    facts: Vec<Answer<Fact>>,
    pub relations: Vec<Answer<Relation>>,
    /// The wanted inputs that have no rule, or only a default.
    pub left: Vec<InputName>,
    /// The inputs that the host has ever set on any of the entities.
    ever_given: HashSet<Input>,
    /// Whether a measure is among them, so that each entity must be asked.
    is_contested: bool,
}

impl Answers {
    pub fn new(library: &Library, defaults: Defaults) -> Self {
        Self {
            library: library.clone(),
            defaults,
            spellings: Spellings::default(),
            wanted: HashSet::default(),
            measures: Vec::new(),
            facts: Vec::new(),
            relations: Vec::new(),
            left: Vec::new(),
            ever_given: HashSet::default(),
            is_contested: false,
        }
    }

    /// Answers a name from now on, if there is a rule for it. The name is given in full.
    pub fn want(
        &mut self,
        name: &str,
        herd: &mut Herd,
        actors: &mut [Actor],
    ) -> Result<Input, Error> {
        let input = self.spellings.resolve(herd, name)?;
        if !self.wanted.insert(input) {
            return Ok(input);
        }
        let name = InputName::of(name);
        // A variable that the type assigns is no input, even if another entity reads it.
        if name.name().starts_with("variable.") && herd.assigns(input) {
            return Ok(input);
        }
        if let Some(rule) = Measure::find(&name) {
            self.measures.push(Answer { input, rule });
            self.is_contested |= self.ever_given.contains(&input);
        } else if let Some(rule) = Fact::find(&name, herd.id()) {
            self.facts.push(Answer { input, rule });
        } else if let Some(rule) = Relation::find(&name) {
            self.relations.push(Answer { input, rule });
        } else {
            let default = self
                .defaults
                .of(&name, self.library.stack())
                .filter(|_| !herd.has_default(input))
                .map(Fact::Constant);
            self.facts
                .extend(default.map(|rule| Answer { input, rule }));
            self.left.push(name);
        }
        actors.iter_mut().for_each(|actor| actor.is_stale = true);
        Ok(input)
    }

    pub fn note_given(&mut self, input: Input) {
        if self.ever_given.insert(input) {
            self.is_contested |= self.measures.iter().any(|it| it.input == input);
        }
    }

    /// Gives every entity the inputs that change from step to step.
    #[inline]
    pub fn measure(&self, herd: &mut Herd, actors: &[Actor], moment: &Moment) {
        for Answer { input, rule } in &self.measures {
            for (cell, actor) in herd.cells_mut(*input).iter_mut().zip(actors) {
                if !(self.is_contested && actor.given.has(*input)) {
                    *cell = Cell::from(rule.of(actor, moment));
                }
            }
        }
    }

    /// Gives one entity the inputs that seldom change. One that fails does not keep the rest from it.
    pub fn state_facts(&self, herd: &mut Herd, row: usize, actor: &Actor) -> Result<(), Error> {
        let facts = self.facts.iter().filter(|it| !actor.given.has(it.input));
        let outcomes = facts.map(|it| herd.answer(row, it.input, &it.rule.of(actor)));
        outcomes.reduce(Result::and).unwrap_or(Ok(()))
    }
}
