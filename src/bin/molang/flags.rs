//! Flags that several subcommands share.

use std::io::{self, Write};
use std::path::PathBuf;

use molang_jit::{Context, Dialect, Engine, EngineVersion, Error, Field, Lint, Options, Program};

use crate::failure::Failure;
use crate::setting::Setting;
use crate::text;

/// Where one expression comes from.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct SourceFlags {
    /// The Molang source
    expr: Option<String>,
    /// Read the source from a file, or from standard input for `-`
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

pub struct Source {
    pub text: String,
    origin: Option<String>,
}

impl SourceFlags {
    pub fn read(self) -> Result<Source, Failure> {
        Ok(match self.file {
            Some(path) => Source {
                text: text::read(&path)?,
                origin: Some(path.display().to_string()),
            },
            None => Source::from(self.expr.unwrap_or_default().as_str()),
        })
    }
}

impl From<&str> for Source {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            origin: None,
        }
    }
}

impl Source {
    pub fn compile(&self, engine: &Engine, options: &Options) -> Result<Program, Failure> {
        engine
            .compile_with(&self.text, options)
            .map_err(|error| self.failure(&error))
    }

    /// Prints to standard error the warnings that are on by default and not `allowed`.
    pub fn warn(&self, engine: &Engine, options: &Options, field: Field, allowed: &[Lint]) {
        self.warn_unless(engine, options, field, |lint, _| allowed.contains(&lint));
    }

    /// The same, where `is_allowed` is given each warning's lint and the text that it marks.
    pub fn warn_unless(
        &self,
        engine: &Engine,
        options: &Options,
        field: Field,
        is_allowed: impl Fn(Lint, &str) -> bool,
    ) {
        let is_coloured = text::is_coloured(&io::stderr());
        // A source that does not parse has its error from `compile`.
        for warning in engine.lint(&self.text, field, options).unwrap_or_default() {
            let marked = self
                .text
                .get(warning.span().unwrap_or_default())
                .unwrap_or_default();
            if warning
                .lint()
                .is_some_and(|lint| lint.is_on_by_default() && !is_allowed(lint, marked))
            {
                let shown = warning.render(&self.text, self.origin.as_deref(), is_coloured);
                _ = writeln!(io::stderr(), "{shown}\n");
            }
        }
    }

    pub fn failure(&self, error: &Error) -> Failure {
        Failure::molang(error, &self.text, self.origin.as_deref())
    }
}

/// What a source on its own is for: one that assigns variables need not give a value.
pub fn likely_field(program: &Program) -> Field {
    match program.info().writes().is_empty() {
        true => Field::Value,
        false => Field::Script,
    }
}

#[derive(clap::Args)]
pub struct LanguageFlags {
    /// standard, bedrock or mochafloats
    #[arg(long, value_name = "D", default_value = "standard")]
    dialect: Dialect,
    /// A pack's min_engine_version, such as 1.18.0 [default: the newest]
    #[arg(long, value_name = "V")]
    engine_version: Option<EngineVersion>,
}

impl LanguageFlags {
    pub fn options(&self) -> Options {
        Options::new()
            .dialect(self.dialect)
            .engine_version(self.engine_version.unwrap_or_default())
    }
}

#[derive(clap::Args)]
pub struct InputFlags {
    /// Give a name a number, a 'quoted string', a resource or an [array]
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<Setting>,
    /// Make random numbers repeat
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl InputFlags {
    pub fn apply(&self, context: &mut Context) -> Result<(), Failure> {
        if let Some(seed) = self.seed {
            context.seed(seed);
        }
        self.settings
            .iter()
            .try_for_each(|setting| setting.apply(context))
    }

    /// The names that are given a value.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.settings.iter().map(|setting| setting.name.as_str())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}
