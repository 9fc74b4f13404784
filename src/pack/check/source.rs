//! Compiles and lints one source.

use std::ops::Range;

use super::Settings;
use super::recovery::blank_statement;
use super::table::Content;
use crate::api::engine::Engine;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, ErrorKind};
use crate::compile::Compiler;
use crate::ir::Shape;
use crate::ir::options::Options;
use crate::lint::subject::Subject;
use crate::lint::usage::Usage;
use crate::lint::{self, Field, Lint};
use crate::pack::Molang;
use crate::pack::assets::Purpose;

/// The most faults that are looked for in one source. Each takes another pass over it.
const MOST_FAULTS: usize = 50;

#[derive(Default)]
pub(super) struct Verdict {
    /// Whether it would get native code. None is generated.
    pub is_native: bool,
    pub is_faulty: bool,
    /// With spans in the source.
    pub diagnostics: Vec<Diagnostic>,
    pub usage: Usage,
    /// How many times it was compiled.
    pub passes: usize,
}

pub(super) struct SourceChecker<'a> {
    pub settings: &'a Settings,
    pub engine: &'a Engine,
    /// These define a render controller's arrays.
    pub options: &'a Options,
    pub purpose: Purpose,
    pub content: Content,
}

impl SourceChecker<'_> {
    pub fn check(&self, source: &Molang) -> Verdict {
        let options = self.options_for(source);
        let compiler = Compiler {
            registry: &self.engine.registry,
            definitions: &self.engine.definitions,
            options: &options,
            tokens: None,
        };
        let mut verdict = Verdict::default();
        let mut text = source.text().to_owned();
        let mut blanked: Vec<Range<usize>> = Vec::new();
        loop {
            verdict.passes += 1;
            let error = match compiler.prepare(&[&text], Shape::Program) {
                Ok(compiled) => {
                    verdict.is_native = blanked.is_empty() && compiled.fallback.is_none();
                    break;
                }
                Err(error) => error,
            };
            verdict.is_faulty = true;
            if blanked.len() == MOST_FAULTS {
                let message =
                    format!("this source has over {MOST_FAULTS} faults, and is checked no further");
                let error = Error::new(ErrorKind::Limit, message);
                verdict.diagnostics.push(error.diagnostic().clone());
                break;
            }
            let fault = error.diagnostic().span().map(|span| span.start);
            // A fault in a blanked place is not the author's.
            if !blanked
                .iter()
                .any(|gap| fault.is_some_and(|fault| gap.contains(&fault)))
            {
                verdict.diagnostics.push(error.diagnostic().clone());
            }
            let can_recover = error.kind() == ErrorKind::Syntax && text.contains(';');
            match fault
                .filter(|_| can_recover)
                .and_then(|fault| blank_statement(&mut text, fault))
            {
                Some(gap) => blanked.push(gap),
                None => break,
            }
        }
        let search = |subject: &Subject<'_>| (lint::warnings(subject), Usage::of(subject));
        if let Some((mut warnings, usage)) = self.study(&text, &options, search) {
            warnings.retain(|warning| stands(warning, self.content, &blanked));
            verdict.diagnostics.append(&mut warnings);
            verdict.usage = usage;
        }
        verdict
    }

    /// Only the names that it uses, for a source that is not itself to be checked.
    pub fn parse(&self, source: &Molang) -> Verdict {
        let usage = self.study(source.text(), &self.options_for(source), Usage::of);
        Verdict {
            is_faulty: usage.is_none(),
            usage: usage.unwrap_or_default(),
            passes: 1,
            ..Verdict::default()
        }
    }

    fn options_for(&self, source: &Molang) -> Options {
        let version = self
            .settings
            .engine_version
            .unwrap_or(source.engine_version());
        let options = self.options.clone().dialect(self.settings.dialect);
        options.engine_version(version)
    }

    /// Nothing, if the source does not parse.
    fn study<T>(
        &self,
        text: &str,
        options: &Options,
        search: impl FnOnce(&Subject<'_>) -> T,
    ) -> Option<T> {
        let limits = &self.engine.registry.limits;
        limits.check_source(text).ok()?;
        let settings = lint::Settings {
            dialect: options.dialect,
            version: options.engine_version,
            max_nesting: limits.nesting,
            field: match self.purpose {
                Purpose::Value | Purpose::Resource(_) => Field::Value,
                _ => Field::Script,
            },
            is_bound: &|name| {
                self.settings
                    .declared
                    .iter()
                    .any(|declared| declared.covers(name))
            },
        };
        lint::study(text, &settings, search).ok()
    }
}

/// Whether a warning is about what the author wrote, and not what was blanked or will be added.
fn stands(warning: &Diagnostic, content: Content, blanked: &[Range<usize>]) -> bool {
    let span = warning.span().unwrap_or_default();
    match warning.lint() {
        Some(Lint::MissingSemicolon) if content == Content::Lines => false,
        Some(Lint::MissingReturn) if !blanked.is_empty() => false,
        _ => !blanked
            .iter()
            .any(|gap| gap.start < span.end && span.start < gap.end),
    }
}
