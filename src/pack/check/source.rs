//! Compiles and lints one source.

use std::ops::Range;

use super::Settings;
use super::mend::mend;
use super::table::Slot;
use crate::api::engine::Engine;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, ErrorKind};
use crate::compile::Compiler;
use crate::ir::Shape;
use crate::ir::options::Options;
use crate::lint::subject::Subject;
use crate::lint::usage::Usage;
use crate::lint::{self, Lint};
use crate::pack::Molang;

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
}

pub(super) struct Examiner<'a> {
    pub settings: &'a Settings,
    pub engine: &'a Engine,
    /// These define a render controller's arrays.
    pub options: Options,
}

impl Examiner<'_> {
    pub fn examine(&self, source: &Molang, slot: Slot) -> Verdict {
        let options = self.options_for(source);
        let compiler = Compiler {
            registry: &self.engine.registry,
            definitions: &self.engine.definitions,
            options: &options,
        };
        let mut verdict = Verdict::default();
        let mut text = source.text().to_owned();
        let mut mended: Vec<Range<usize>> = Vec::new();
        loop {
            let error = match compiler.prepare(&[&text], Shape::Program) {
                Ok(compiled) => {
                    verdict.is_native = mended.is_empty() && compiled.fallback.is_none();
                    break;
                }
                Err(error) => error,
            };
            verdict.is_faulty = true;
            if mended.len() == MOST_FAULTS {
                let message =
                    format!("this source has over {MOST_FAULTS} faults, and is checked no further");
                let error = Error::new(ErrorKind::Limit, message);
                verdict.diagnostics.push(error.diagnostic().clone());
                break;
            }
            let fault = error.diagnostic().span().map(|span| span.start);
            // What a fault in a mended place says is about the mending.
            if !mended
                .iter()
                .any(|gap| fault.is_some_and(|fault| gap.contains(&fault)))
            {
                verdict.diagnostics.push(error.diagnostic().clone());
            }
            let can_mend = error.kind() == ErrorKind::Syntax && text.contains(';');
            match fault
                .filter(|_| can_mend)
                .and_then(|fault| mend(&mut text, fault))
            {
                Some(gap) => mended.push(gap),
                None => break,
            }
        }
        let search = |subject: &Subject<'_>| (lint::warnings(subject), Usage::of(subject));
        if let Some((mut warnings, usage)) = self.study(&text, slot, &options, search) {
            warnings.retain(|warning| stands(warning, slot, &mended));
            verdict.diagnostics.append(&mut warnings);
            verdict.usage = usage;
        }
        verdict
    }

    /// Only the names that it uses, for a source that is not itself to be checked.
    pub fn skim(&self, source: &Molang, slot: Slot) -> Verdict {
        let usage = self.study(source.text(), slot, &self.options_for(source), Usage::of);
        Verdict {
            is_faulty: usage.is_none(),
            usage: usage.unwrap_or_default(),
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
        slot: Slot,
        options: &Options,
        search: impl FnOnce(&Subject<'_>) -> T,
    ) -> Option<T> {
        let limits = &self.engine.registry.limits;
        limits.check_source(text).ok()?;
        let settings = lint::Settings {
            dialect: options.dialect,
            version: options.engine_version,
            max_nesting: limits.nesting,
            field: slot.field(),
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

/// Whether a warning is about what the author wrote, and not what was mended or will be added.
fn stands(warning: &Diagnostic, slot: Slot, mended: &[Range<usize>]) -> bool {
    let span = warning.span().unwrap_or_default();
    match warning.lint() {
        Some(Lint::MissingSemicolon) if slot == Slot::Lines => false,
        Some(Lint::MissingReturn) if !mended.is_empty() => false,
        _ => !mended
            .iter()
            .any(|gap| gap.start < span.end && span.start < gap.end),
    }
}
