//! `--allow` and `--deny`.

use std::str::FromStr;

use molang_jit::{Error, Lint, Severity};

#[derive(clap::Args)]
pub struct Levels {
    /// Hide a lint, or all `warnings`
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    allow: Vec<Selector>,
    /// Make an error of a lint, even one that is off by default, or of all `warnings`
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    deny: Vec<Selector>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Selector {
    Warnings,
    Lint(Lint),
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "warnings" => Ok(Self::Warnings),
            _ => name.parse().map(Self::Lint),
        }
    }
}

impl Levels {
    /// What becomes of a warning, or `None` if it is hidden. A lint's own name beats `warnings`.
    pub fn severity(&self, lint: Option<Lint>) -> Option<Severity> {
        let is_in = |list: &[Selector]| lint.is_some_and(|own| list.contains(&Selector::Lint(own)));
        if is_in(&self.deny) {
            Some(Severity::Error)
        } else if is_in(&self.allow) || lint.is_some_and(|lint| !lint.is_on_by_default()) {
            None
        } else if self.deny.contains(&Selector::Warnings) {
            Some(Severity::Error)
        } else {
            (!self.allow.contains(&Selector::Warnings)).then_some(Severity::Warning)
        }
    }
}
