//! A pack's expression, and what lowering must know about it ahead.

use std::cell::RefCell;
use std::iter::Sum;
use std::ops::Add;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::base::dialect::EngineVersion;
use crate::ir::compose::Expression;
use crate::pack::assets::{RenderController, Term};
use crate::pack::{Molang, Place};
use crate::play::build::BuildContext;
use crate::state::reserved;

#[derive(Clone)]
pub(in crate::play::entities) enum Formula {
    Constant(f32),
    Molang(Rc<Resolved>, Place),
}

pub(in crate::play::entities) struct Resolved {
    pub expression: Expression,
    summary: Summary,
}

impl Formula {
    pub fn summary(&self) -> Summary {
        match self {
            Self::Constant(_) => Summary::sized(1),
            Self::Molang(resolved, _) => resolved.summary,
        }
    }

    pub fn expression(&self) -> Option<&Expression> {
        match self {
            Self::Constant(_) => None,
            Self::Molang(resolved, _) => Some(&resolved.expression),
        }
    }

    /// Whether evaluating it changes nothing, calls nothing and draws nothing.
    pub fn is_pure(&self) -> bool {
        self.expression().is_none_or(Expression::is_pure)
    }
}

/// What some expressions do, taken together.
#[derive(Clone, Copy, Default)]
pub(in crate::play::entities) struct Summary {
    /// Roughly how many instructions they make.
    pub size: usize,
    /// Their work, but for loops and calls, which are paid for as they run.
    pub work: usize,
    pub assigns: bool,
    /// Whether they may loop, call the host or go row by row.
    pub is_irregular: bool,
    pub reads_this: bool,
    pub reads_anim_time: bool,
    pub reads_state_time: bool,
    pub reads_finished: bool,
    pub starts_particles: bool,
    /// Whether they have times or states that start afresh when a state is entered.
    pub has_memory: bool,
    /// Whether they play a clip that has an end.
    pub can_finish: bool,
}

impl Summary {
    pub fn of<'f>(formulas: impl IntoIterator<Item = &'f Formula>) -> Self {
        formulas.into_iter().map(Formula::summary).sum()
    }

    /// Of the player's own arithmetic.
    pub fn sized(size: usize) -> Self {
        Self {
            size,
            work: size,
            ..Self::default()
        }
    }
}

impl Add for Summary {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            size: self.size.saturating_add(other.size),
            work: self.work.saturating_add(other.work),
            assigns: self.assigns | other.assigns,
            is_irregular: self.is_irregular | other.is_irregular,
            reads_this: self.reads_this | other.reads_this,
            reads_anim_time: self.reads_anim_time | other.reads_anim_time,
            reads_state_time: self.reads_state_time | other.reads_state_time,
            reads_finished: self.reads_finished | other.reads_finished,
            starts_particles: self.starts_particles | other.starts_particles,
            has_memory: self.has_memory | other.has_memory,
            can_finish: self.can_finish | other.can_finish,
        }
    }
}

impl Sum for Summary {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}

type VersionedText = (Box<str>, EngineVersion);

/// Resolves each source once. One that is faulty is reported, and counts as absent.
pub(in crate::play::entities) struct Resolver<'a> {
    pub cx: &'a BuildContext<'a>,
    /// By the address of the source, which the stack keeps alive.
    by_source: RefCell<HashMap<*const Molang, Option<Formula>>>,
    /// Packs repeat themselves, so equal texts are parsed once too.
    by_text: RefCell<HashMap<VersionedText, Rc<Resolved>>>,
    /// The slots of the names in those sources, each of which will need a column.
    names: RefCell<HashSet<u32>>,
}

impl<'a> Resolver<'a> {
    pub fn new(cx: &'a BuildContext<'a>) -> Self {
        Self {
            cx,
            by_source: RefCell::default(),
            by_text: RefCell::default(),
            names: RefCell::default(),
        }
    }

    /// How many names the sources have used so far.
    pub fn name_count(&self) -> usize {
        self.names.borrow().len()
    }

    pub fn term(&self, term: &Term) -> Option<Formula> {
        self.term_in(term, None)
    }

    pub fn optional(&self, term: &Option<Term>) -> Option<Formula> {
        self.term(term.as_ref()?)
    }

    pub fn molang(&self, source: &Arc<Molang>) -> Option<Formula> {
        self.molang_in(source, None)
    }

    /// With a render controller's arrays, if one is given.
    pub fn term_in(&self, term: &Term, arrays: Option<&RenderController>) -> Option<Formula> {
        match term {
            Term::Constant(number) => Some(Formula::Constant(*number)),
            Term::Molang(source) => self.molang_in(source, arrays),
        }
    }

    /// An expression that comes from no file. `place` is what to blame if it runs out of work.
    pub fn formula(&self, expression: Expression, place: Place) -> Formula {
        Formula::Molang(self.summarise(expression), place)
    }

    fn molang_in(
        &self,
        source: &Arc<Molang>,
        arrays: Option<&RenderController>,
    ) -> Option<Formula> {
        let mut by_source = self.by_source.borrow_mut();
        let resolve = || {
            let resolved = match arrays.filter(|controller| !controller.arrays.is_empty()) {
                Some(it) => self.admit(
                    self.cx.expression_with(source, &it.options(source))?,
                    source,
                )?,
                None => self.by_text(source)?,
            };
            Some(Formula::Molang(resolved, source.place()))
        };
        by_source
            .entry(Arc::as_ptr(source))
            .or_insert_with(resolve)
            .clone()
    }

    fn by_text(&self, source: &Molang) -> Option<Rc<Resolved>> {
        let (key, mut known) = (
            (source.text().into(), source.engine_version()),
            self.by_text.borrow_mut(),
        );
        if let Some(resolved) = known.get(&key) {
            return Some(resolved.clone());
        }
        let resolved = self.admit(self.cx.expression(source)?, source)?;
        Some(known.entry(key).or_insert(resolved).clone())
    }

    /// Gives nothing for a source with more new names than an entity has room for.
    fn admit(&self, expression: Expression, source: &Molang) -> Option<Rc<Resolved>> {
        let (mut names, limit) = (
            self.names.borrow_mut(),
            self.cx.library.limits().entity_values,
        );
        let used = expression.reads().chain(expression.assigns());
        let new = Vec::from_iter(used.filter(|&slot| names.insert(slot)));
        if names.len() > limit {
            new.iter().for_each(|slot| _ = names.remove(slot));
            self.cx.report_limit(
                &source.place(),
                "the memory of each entity",
                "entity_values",
                limit,
            );
            return None;
        }
        Some(self.summarise(expression))
    }

    fn summarise(&self, expression: Expression) -> Rc<Resolved> {
        let is_irregular = expression.is_irregular();
        let mut summary = Summary {
            size: expression.size(),
            work: if is_irregular { 0 } else { expression.work() },
            assigns: expression.assigns().next().is_some(),
            is_irregular,
            ..Summary::default()
        };
        let names = self.cx.engine.registry.names();
        for slot in expression.reads() {
            match names.tree.name(slot) {
                "query.anim_time" => summary.reads_anim_time = true,
                "query.state_time" => summary.reads_state_time = true,
                "query.all_animations_finished" | "query.any_animation_finished" => {
                    summary.reads_finished = true;
                }
                _ => summary.reads_this |= slot == reserved::THIS,
            }
        }
        Rc::new(Resolved {
            expression,
            summary,
        })
    }
}
