//! The list that the readers, the players and the checker report to.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use super::problem::{Place, Problem};
use crate::base::diagnostic::quoted;
use crate::lint::nearest::nearest;

/// The most problems that one list holds, besides those about limits.
pub(super) const MOST_PROBLEMS: usize = 1000;

/// Problems in the order of their reports, each once.
#[derive(Default)]
pub(crate) struct Problems {
    list: RefCell<Vec<Problem>>,
    seen: RefCell<HashSet<Identity>>,
    suggester: Suggester,
}

/// What two reports of one problem have in common.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Identity {
    /// The address of the file's text, which the problem keeps alive.
    file: usize,
    span: Option<Range<usize>>,
    message: String,
}

impl Identity {
    pub fn of(problem: &Problem) -> Self {
        Self {
            file: Arc::as_ptr(&problem.text).addr(),
            span: problem.diagnostic().span(),
            message: problem.diagnostic().message().to_owned(),
        }
    }

    /// Of a problem that is about `name`, however it is worded.
    pub fn at(place: &Place, name: &str) -> Self {
        Self {
            file: Arc::as_ptr(&place.text).addr(),
            span: Some(place.span.clone()),
            message: name.to_owned(),
        }
    }
}

impl Problems {
    /// Adds a problem, unless it is listed already or the list is full.
    pub fn report(&self, problem: Problem) {
        let mut list = self.list.borrow_mut();
        let is_dropped = list.len() > MOST_PROBLEMS && problem.limit().is_none();
        if is_dropped || !self.seen.borrow_mut().insert(Identity::of(&problem)) {
            return;
        }
        if list.len() == MOST_PROBLEMS {
            let message =
                format!("there are over {MOST_PROBLEMS} problems, and no more are listed");
            list.push(problem.place().warning("limit", message));
        }
        list.push(problem);
    }

    /// Adds those that were found elsewhere, such as in reading an asset.
    pub fn extend(&self, problems: &[Problem]) {
        for problem in problems {
            self.report(problem.clone());
        }
    }

    /// Adds a problem about an unknown name, with the nearest of the known ones as its help.
    pub fn report_unknown<'n>(
        &self,
        problem: Problem,
        name: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) {
        if self.is_full() {
            return;
        }
        self.report(problem.with_any_help(self.suggest(name, known)));
    }

    /// Reports that `what` goes past the limit called `name`.
    pub fn report_limit(&self, place: &Place, what: &str, name: &'static str, limit: impl Display) {
        self.report(place.exceeded(what, name, limit));
    }

    /// "Did you mean", as [`Suggester::suggest`] gives it.
    pub fn suggest<'n>(
        &self,
        name: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Option<String> {
        self.suggester.suggest(name, known)
    }

    /// Whether it takes no more problems, other than those about limits.
    pub fn is_full(&self) -> bool {
        self.list.borrow().len() > MOST_PROBLEMS
    }

    /// Gives the list, and starts a new one.
    pub fn take(&self) -> Vec<Problem> {
        self.seen.take();
        self.suggester.comparisons.take();
        self.list.take()
    }
}

/// Finds the names that misspelt ones were meant to be. A pack may bring any number of names and
/// misspell as many, so it gives up once it has compared a number of pairs of letters.
pub(super) struct Suggester {
    comparisons: Cell<usize>,
    most_comparisons: usize,
}

impl Suggester {
    pub fn new(most_comparisons: usize) -> Self {
        Self {
            comparisons: Cell::new(0),
            most_comparisons,
        }
    }

    /// "Did you mean", from among the names in the namespace of `name`. The namespace itself does
    /// not count as likeness.
    pub fn suggest<'n>(
        &self,
        name: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Option<String> {
        let affordable = known.into_iter().take_while(|other| {
            let cost = name.len().saturating_mul(other.len()).max(16);
            self.comparisons.update(|spent| spent.saturating_add(cost));
            self.comparisons.get() <= self.most_comparisons
        });
        let (namespace, rest) = name.split_at(name.find(['.', ':']).map_or(0, |end| end + 1));
        let candidates = affordable.filter_map(|other| other.strip_prefix(namespace));
        let near = format!("{namespace}{}", nearest(rest, candidates)?);
        Some(format!("did you mean {}?", quoted(&near)))
    }
}

impl Default for Suggester {
    fn default() -> Self {
        Self::new(20_000_000)
    }
}
