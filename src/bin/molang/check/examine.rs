//! Compiles and lints the Molang of one file.

use std::collections::BTreeMap;
use std::ops::Range;

use molang_jit::{
    Backend, Diagnostic, Dialect, Engine, EngineVersion, Options, Severity, lint_array,
};

use super::levels::Levels;
use super::reader::{Scope, Source};

/// How many programs are compiled together and so held in memory at once.
const SOURCES_PER_MODULE: usize = 256;

#[derive(clap::Args)]
pub struct Rules {
    #[command(flatten)]
    pub levels: Levels,
    /// standard, bedrock or mochafloats
    #[arg(long, value_name = "D", default_value = "bedrock")]
    dialect: Dialect,
    /// An engine version, such as 1.18.0 or newest [default: each pack's min_engine_version]
    #[arg(long, value_name = "V")]
    engine_version: Option<EngineVersion>,
}

#[derive(Default)]
pub struct Verdict {
    pub expressions: usize,
    pub native: usize,
    /// In the order of the file, with spans in it.
    pub diagnostics: Vec<Diagnostic>,
}

pub fn examine(scopes: &[Scope], pack_version: EngineVersion, rules: &Rules) -> Verdict {
    let mut examiner: Examiner<'_> = Examiner {
        // One for each file, so that a large pack does not reach the limit on names.
        engine: Engine::new(),
        rules,
        verdict: Verdict::default(),
    };
    for scope in scopes {
        let mut by_version: BTreeMap<EngineVersion, Vec<&Source>> = BTreeMap::new();
        for source in &scope.sources {
            let version: Option<EngineVersion> = rules.engine_version.or(source.version);
            let peers = by_version.entry(version.unwrap_or(pack_version));
            peers.or_default().push(source);
        }
        let options: Options = examiner.arrays(scope).dialect(rules.dialect);
        for (version, sources) in by_version {
            let options: Options = options.clone().engine_version(version);
            for sources in sources.chunks(SOURCES_PER_MODULE) {
                examiner.compile(sources, &options);
            }
        }
    }
    let mut verdict: Verdict = examiner.verdict;
    let start = |diagnostic: &Diagnostic| diagnostic.span().map(|span| span.start);
    verdict.diagnostics.sort_by_key(start);
    verdict
}

struct Examiner<'a> {
    engine: Engine,
    rules: &'a Rules,
    verdict: Verdict,
}

impl Examiner<'_> {
    /// Lints a scope's arrays, and gives options that define them.
    fn arrays(&mut self, scope: &Scope) -> Options {
        let mut options: Options = Options::new();
        for (name, range) in &scope.arrays {
            let elements: &[Source] = &scope.sources[range.clone()];
            let texts: Vec<&str> = elements.iter().map(|source| source.text.as_str()).collect();
            if let Some((index, warning)) = lint_array(&texts) {
                self.note(warning, &elements[index]);
            }
            // An array with computed elements is left to the host. A refusal consumes the options,
            // so the array is tried on empty ones first.
            if Options::new().array(name, &texts).is_ok() {
                options = options.array(name, &texts).unwrap_or_default();
            }
        }
        options
    }

    fn compile(&mut self, sources: &[&Source], options: &Options) {
        let texts = sources.iter().map(|source| &source.text);
        for (source, program) in sources.iter().zip(self.engine.compile_all(texts, options)) {
            self.verdict.expressions += 1;
            match program {
                Ok(program) => {
                    self.verdict.native += usize::from(program.info().backend() == Backend::Jit);
                }
                Err(error) => self.note(error.diagnostic().clone(), source),
            }
            // A source that does not parse has had its error just above.
            let warnings = self.engine.lint(&source.text, source.field, options);
            for warning in warnings.unwrap_or_default() {
                self.note(warning, source);
            }
        }
    }

    fn note(&mut self, diagnostic: Diagnostic, source: &Source) {
        let severity: Option<Severity> = match diagnostic.severity() {
            Severity::Warning => self.rules.levels.severity(diagnostic.lint()),
            severity => Some(severity),
        };
        if let Some(severity) = severity {
            let span: Range<usize> = diagnostic.span().unwrap_or(0..source.text.len());
            let located: Diagnostic = diagnostic.with_span(source.locate(span));
            let diagnostics: &mut Vec<Diagnostic> = &mut self.verdict.diagnostics;
            diagnostics.push(located.with_severity(severity));
        }
    }
}
