//! Reading files of one JSON object a line.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::race::Outcome;

pub struct Lines<T> {
    /// The file's name, without its folder.
    pub name: String,
    pub entries: Vec<T>,
}

impl<T: DeserializeOwned> Lines<T> {
    pub fn read(path: &Path) -> Outcome<Self> {
        let read = || -> Outcome<Vec<T>> {
            let text: String = fs::read_to_string(path)?;
            let json = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
            let entries: Vec<T> = json.into_iter().collect::<Result<_, _>>()?;
            match entries.is_empty() {
                true => Err("it is empty".into()),
                false => Ok(entries),
            }
        };
        Ok(Self {
            name: path.file_name().unwrap_or_default().display().to_string(),
            entries: read().map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        })
    }
}
