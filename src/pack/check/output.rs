//! Where the checker's findings go.

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::lint::Lint;
use crate::pack::{Place, Problem};

/// What a [`Checker`](super::Checker) tells of its work, as it goes. A `Vec<Problem>` collects it.
pub trait Listener {
    /// An error or a warning has been found.
    fn problem(&mut self, problem: Problem);

    /// The severity that a diagnostic is to be reported with, or `None` to hide it. Unless this is
    /// replaced, it hides the lints that are off by default.
    fn severity(&self, diagnostic: &Diagnostic) -> Option<Severity> {
        let is_shown = diagnostic.lint().is_none_or(Lint::is_on_by_default);
        is_shown.then(|| diagnostic.severity())
    }

    /// A file has been read, or could not be. Its sources and problems come next.
    fn file(&mut self, _name: &str) {}

    /// A source has been found, which would or would not get native code.
    fn source(&mut self, _is_native: bool) {}
}

impl Listener for Vec<Problem> {
    fn problem(&mut self, problem: Problem) {
        self.push(problem);
    }
}

/// A listener, and the limit on what it is told.
pub(super) struct Output<'a> {
    pub listener: &'a mut dyn Listener,
    reported: usize,
    limit: usize,
    has_stopped: bool,
}

impl<'a> Output<'a> {
    pub fn new(listener: &'a mut dyn Listener, limit: usize) -> Self {
        Self {
            listener,
            reported: 0,
            limit,
            has_stopped: false,
        }
    }

    pub fn report(&mut self, mut problem: Problem) {
        // The players' error is only a lint here, since what is left still loads in the game.
        if problem.diagnostic().code() == "missing" {
            problem = problem.into_warning_of(Lint::UndeclaredName);
        }
        let severity = self.listener.severity(problem.diagnostic());
        let Some(severity) = severity.filter(|_| !self.has_stopped) else {
            return;
        };
        if self.reported == self.limit {
            return self.stop(
                &problem.place(),
                "the number of diagnostics",
                "diagnostics",
                self.limit,
            );
        }
        self.reported += 1;
        self.listener.problem(problem.with_severity(severity));
    }

    /// Reports that `what` goes past the limit called `name`, and that nothing more is checked.
    pub fn stop(&mut self, place: &Place, what: &str, name: &'static str, limit: usize) {
        if !std::mem::replace(&mut self.has_stopped, true) {
            let what = format!("checking stops here, since {what}");
            self.listener.problem(place.exceeded(&what, name, limit));
        }
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }
}
