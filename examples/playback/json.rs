//! A pack's JSON, read so that every error can name its place.

use std::error::Error;
use std::fmt::Display;
use std::path::Path;

use jsonc_parser::ParseOptions;
use molang_jit::{Dialect, EngineVersion, Options};
use serde_json::Value;

use super::Result;

/// One file of a pack.
pub struct File {
    name: String,
    value: Value,
    /// How the game would read its Molang.
    pub options: Options,
}

impl File {
    /// Reads a file at the engine version of the pack that it is in.
    pub fn open(path: &Path) -> Result<Self> {
        let mut file: Self = Self::read(path)?;
        let manifest = std::path::absolute(path)?
            .ancestors()
            .map(|folder| folder.join("manifest.json"))
            .find(|manifest| manifest.is_file());
        if let Some(manifest) = manifest {
            file.options = file
                .options
                .engine_version(Self::read(&manifest)?.version()?);
        }
        Ok(file)
    }

    fn read(path: &Path) -> Result<Self> {
        let name: String = printable(&path.to_string_lossy());
        let bytes: Vec<u8> = std::fs::read(path).map_err(|error| format!("{name}: {error}"))?;
        Self::parse(&name, &encoding_rs::UTF_8.decode(&bytes).0)
    }

    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let value: Value = jsonc_parser::parse_to_serde_value(text, &ParseOptions::default())
            .map_err(|error| format!("{name}: {}", printable(&error.to_string())))?;
        Ok(Self {
            name: name.to_owned(),
            value,
            options: Options::new().dialect(Dialect::Bedrock),
        })
    }

    fn version(&self) -> Result<EngineVersion> {
        let node: Node = self.root().get("header")?.get("min_engine_version")?;
        let text: String = match node.value {
            Value::Null => return Ok(EngineVersion::default()),
            Value::String(text) => text.clone(),
            _ => node.each(|part| Ok(part.value.to_string()))?.join("."),
        };
        text.parse()
            .map_err(|_| node.error("expected a version, such as [1, 21, 0]"))
    }

    pub fn root(&self) -> Node<'_> {
        Node {
            value: &self.value,
            place: format!("{}: ", self.name),
        }
    }
}

/// A value and where it is. One that is absent is null, and so are its members.
#[derive(Clone)]
pub struct Node<'a> {
    pub value: &'a Value,
    pub place: String,
}

impl<'a> Node<'a> {
    pub fn error(&self, message: impl Display) -> Box<dyn Error> {
        format!("{}: {message}", self.place.trim_end_matches(": ")).into()
    }

    pub fn exists(&self) -> bool {
        !self.value.is_null()
    }

    pub fn get(&self, key: &str) -> Result<Self> {
        match self.value {
            Value::Null | Value::Object(_) => Ok(self.child(key, &self.value[key])),
            _ => Err(self.error("expected an object")),
        }
    }

    pub fn require(&self, key: &str) -> Result<Self> {
        let member: Option<Self> = Some(self.get(key)?).filter(Self::exists);
        member.ok_or_else(|| self.error(format_args!("`{key}` is missing")))
    }

    pub fn members(&self) -> Result<Vec<(&'a str, Self)>> {
        let member = |(key, value): (&'a String, &'a Value)| (key.as_str(), self.child(key, value));
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Object(members) => Ok(members.iter().map(member).collect()),
            _ => Err(self.error("expected an object")),
        }
    }

    /// The members of an object whose keys are numbers, in the order of those. Never empty.
    pub fn timeline(&self) -> Result<Vec<(f32, Self)>> {
        let mut timeline: Vec<(f32, Self)> = Vec::new();
        for (key, node) in self.members()? {
            match key.trim().parse::<f32>() {
                Ok(time) if time.is_finite() => timeline.push((time, node)),
                _ => return Err(node.error("expected a number as the key")),
            }
        }
        if timeline.is_empty() {
            return Err(self.error("expected at least one keyframe"));
        }
        timeline.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(timeline)
    }

    pub fn elements(&self) -> Result<Vec<Self>> {
        let element = |(index, value): (usize, &'a Value)| self.child(&index.to_string(), value);
        match self.value {
            Value::Array(elements) => Ok(elements.iter().enumerate().map(element).collect()),
            _ => Err(self.error("expected an array")),
        }
    }

    pub fn each<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        self.elements()?.iter().map(read).collect()
    }

    /// A plain number or boolean.
    pub fn number(&self, default: f32) -> Result<f32> {
        let number: Option<f32> = match self.value {
            Value::Null => Some(default),
            Value::Bool(truth) => Some(f32::from(*truth)),
            other => other.as_f64().map(|number| number as f32),
        };
        let number: Option<f32> = number.filter(|number| number.is_finite());
        number.ok_or_else(|| self.error("expected a number that fits 32 bits"))
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        let place: String = format!("{}/{}", self.place, printable(key));
        Self { value, place }
    }
}

/// Text that cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let escape = |character: char| match character {
        '\'' | '"' | '\\' => character.to_string(),
        _ => character.escape_debug().to_string(),
    };
    text.chars().map(escape).collect()
}
