//! Where one function ends and the next begins, and the steps that run them.

use std::mem;
use std::ops::Add;

use crate::base::limits::Limits;
use crate::ir::Function;
use crate::ir::compose::Composer;
use crate::pack::Place;
use crate::play::entities::program::Step;

/// A pass that does not know its columns yet.
pub(super) struct Draft {
    pub function: Function,
    /// The first of its expressions that may loop or call the host.
    pub irregular: Option<Place>,
    /// The variables to which it only gives a constant, which the host is meant to replace.
    pub defaults: Vec<u32>,
}

/// The straight-line work of some steps for one entity.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    /// Of those that always run.
    pub direct: usize,
    /// With every gate among them open.
    pub most: usize,
}

impl Work {
    pub fn of(work: usize) -> Self {
        Self {
            direct: work,
            most: work,
        }
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            direct: self.direct.saturating_add(other.direct),
            most: self.most.saturating_add(other.most),
        }
    }
}

/// A list of steps in the making.
#[derive(Default)]
pub(super) struct Block {
    pub steps: Vec<Step>,
    pub work: Work,
    /// The slot of the gate that is known to be open for some row wherever they run.
    pub gate: Option<u32>,
    /// Whether an entity pays for them only when it plays them.
    pub is_gated: bool,
}

pub(super) struct Schedule<'a> {
    /// Holds the function at hand.
    c: &'a Composer,
    limits: &'a Limits,
    pub drafts: Vec<Draft>,
    pub block: Block,
    /// Steps that follow the function at hand, whenever that ends.
    deferred: Vec<Step>,
    /// Of the function at hand.
    irregular: Option<Place>,
    /// The instructions of all the drafts.
    instructions: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(c: &'a Composer, limits: &'a Limits) -> Self {
        Self {
            c,
            limits,
            drafts: Vec::new(),
            block: Block::default(),
            deferred: Vec::new(),
            irregular: None,
            instructions: 0,
        }
    }

    /// How many instructions there are so far.
    pub fn size(&self) -> usize {
        self.instructions + self.c.size()
    }

    /// Counts what takes time or memory to build, though it leaves no instruction.
    pub fn charge(&mut self, instructions: usize) {
        self.instructions = self.instructions.saturating_add(instructions);
    }

    pub fn mark_irregular(&mut self, place: &Place) {
        self.irregular.get_or_insert_with(|| place.clone());
    }

    /// Ends the function at hand without making it a step, and gives the index of its pass.
    pub fn close(&mut self) -> usize {
        self.instructions += self.c.size();
        self.drafts.push(Draft {
            function: self.c.finish(self.limits),
            irregular: self.irregular.take(),
            defaults: Vec::new(),
        });
        self.drafts.len() - 1
    }

    /// Makes the function at hand the next step, if it does anything.
    pub fn cut(&mut self) {
        if self.c.size() > 0 {
            let pass = self.close();
            let Draft {
                function,
                irregular,
                ..
            } = &self.drafts[pass];
            if function.assigns().next().is_none() && function.sites.is_empty() {
                self.drafts.pop();
            } else {
                // An irregular pass is paid for as it runs.
                let work = if irregular.is_some() {
                    0
                } else {
                    function.worst_case as usize
                };
                self.block.work = self.block.work + Work::of(work);
                self.block.steps.push(Step::Run(pass));
            }
        }
        self.block.steps.append(&mut self.deferred);
    }

    /// Adds a step that the code after it depends on.
    pub fn step(&mut self, step: Step, work: Work) {
        self.defer(step, work);
        self.cut();
    }

    /// Adds a step without ending the function at hand. No code may depend on it until the next cut.
    pub fn defer(&mut self, step: Step, work: Work) {
        self.deferred.push(step);
        self.block.work = self.block.work + work;
    }

    /// Starts a list of steps, and gives the one around it for [`end`](Self::end).
    pub fn begin(&mut self, gate: Option<u32>, is_gated: bool) -> Block {
        self.cut();
        let inner = Block {
            gate,
            is_gated,
            ..Block::default()
        };
        mem::replace(&mut self.block, inner)
    }

    pub fn end(&mut self, outer: Block) -> Block {
        self.cut();
        mem::replace(&mut self.block, outer)
    }
}
