//! The options that both flags and a `molang.toml` can give.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use glob::Pattern;
use molang_jit::pack::check::Declaration;
use molang_jit::{Dialect, EngineVersion};
use serde::{Deserialize, Deserializer, de};

use super::levels::Selector;
use crate::failure::Failure;
use crate::text;

const FILE_NAME: &str = "molang.toml";

#[derive(Default, clap::Args, Deserialize)]
#[command(next_help_heading = "Rules")]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rules {
    /// Hide a lint, `no-molang`, `unsupported`, what the game has `refused`, or all `warnings`
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    #[serde(deserialize_with = "each_parsed")]
    pub allow: Vec<Selector>,
    /// Make errors of the same, or of a lint that is off by default
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    #[serde(deserialize_with = "each_parsed")]
    pub deny: Vec<Selector>,
    /// Skip the files and folders that match, such as `ui` or `*.geo.json`
    #[arg(long, value_name = "GLOB")]
    #[serde(deserialize_with = "each_parsed")]
    pub exclude: Vec<Pattern>,
    /// Take names for the host's, such as `ysm.*`, `q.mana` or `v.camera_*`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[serde(deserialize_with = "each_parsed")]
    pub declare: Vec<Declaration>,
    /// A pack that those being checked build on, such as Mojang's. It is not checked itself
    #[arg(long, value_name = "PACK")]
    pub base: Vec<PathBuf>,
    /// standard, bedrock or mochafloats [default: bedrock]
    #[arg(long, value_name = "D")]
    #[serde(deserialize_with = "parsed")]
    pub dialect: Option<Dialect>,
    /// An engine version, such as 1.18.0 or newest [default: each pack's min_engine_version]
    #[arg(long, value_name = "V")]
    #[serde(deserialize_with = "parsed")]
    pub engine_version: Option<EngineVersion>,
}

fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    String::deserialize(from)?
        .parse()
        .map(Some)
        .map_err(de::Error::custom)
}

fn each_parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    let parse = |text: &String| text.parse().map_err(de::Error::custom);
    Vec::deserialize(from)?.iter().map(parse).collect()
}

/// A `molang.toml`, or the lack of one.
#[derive(Default)]
pub struct RulesFile {
    /// The real folder that it is in.
    pub folder: Option<PathBuf>,
    pub rules: Rules,
}

impl RulesFile {
    /// The one in `path`, or else in the nearest folder above it.
    pub fn nearest(path: &Path) -> Result<Self, Failure> {
        let real = path
            .canonicalize()
            .map_err(|error| Failure::unreadable(path, error))?;
        let Some(folder) = real
            .ancestors()
            .find(|folder| folder.join(FILE_NAME).is_file())
        else {
            return Ok(Self::default());
        };
        let path = folder.join(FILE_NAME);
        let text = text::read(&path)?;
        let mut rules: Rules = toml::from_str(&text).map_err(|error| {
            let start = error
                .span()
                .map_or(0, |span| text.floor_char_boundary(span.start));
            let line = text[..start].matches('\n').count() + 1;
            let cause = error.message().replace("\nhelp: ", "; ");
            Failure::Usage(format!("{}:{line}: {cause}", path.display()))
        })?;
        for base in &mut rules.base {
            *base = folder.join(&base);
        }
        Ok(Self {
            folder: Some(folder.to_owned()),
            rules,
        })
    }
}
