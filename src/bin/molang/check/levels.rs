//! `--allow` and `--deny`.

use std::str::FromStr;

use molang_jit::{Diagnostic, Error, Lint, Severity};

use super::rules::Rules;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selector {
    Warnings,
    Refused,
    /// The warnings with this code.
    Code(&'static str),
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(match name {
            "warnings" => Self::Warnings,
            "refused" => Self::Refused,
            "no-molang" => Self::Code("no-molang"),
            "unsupported" => Self::Code("unsupported"),
            _ => Self::Code(name.parse::<Lint>()?.name()),
        })
    }
}

/// What each selector is made, with `None` for hidden. Of two for one selector, the first counts.
#[derive(Default)]
pub struct Levels(Vec<(Selector, Option<Severity>)>);

impl Levels {
    /// The strongest rules come first.
    pub fn new(rules: [&Rules; 2]) -> Self {
        let levels = rules.into_iter().flat_map(|rules| {
            let denied = rules
                .deny
                .iter()
                .map(|&selector| (selector, Some(Severity::Error)));
            denied.chain(rules.allow.iter().map(|&selector| (selector, None)))
        });
        Self(levels.collect())
    }

    /// What becomes of a diagnostic, or `None` if it is hidden. The narrowest selector counts.
    pub fn severity(&self, diagnostic: &Diagnostic) -> Option<Severity> {
        if diagnostic.severity() != Severity::Warning {
            return Some(diagnostic.severity());
        }
        let level = |wanted| {
            self.0
                .iter()
                .find(|level| level.0 == wanted)
                .map(|level| level.1)
        };
        let is_off = diagnostic
            .lint()
            .is_some_and(|lint| !lint.is_on_by_default());
        level(Selector::Code(diagnostic.code()))
            .or(is_off.then_some(None))
            .or_else(|| level(Selector::Refused).filter(|_| diagnostic.is_refusal()))
            .or_else(|| level(Selector::Warnings))
            .unwrap_or(Some(Severity::Warning))
    }
}
