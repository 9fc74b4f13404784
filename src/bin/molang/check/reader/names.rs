//! What a file's name says about it.

use std::path::is_separator;

pub const MANIFEST: &str = "manifest.json";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Manifest,
    Json,
    Molang,
    Archive,
}

impl Kind {
    /// `None` for a file that cannot hold Molang.
    pub fn of(name: &str) -> Option<Self> {
        let file: String = name[folder(name).len()..].to_ascii_lowercase();
        match file.rsplit_once('.')?.1 {
            _ if file == MANIFEST => Some(Self::Manifest),
            "json" | "jsonc" => Some(Self::Json),
            "molang" => Some(Self::Molang),
            "mcpack" | "mcaddon" | "mcworld" | "mctemplate" | "zip" => Some(Self::Archive),
            _ => None,
        }
    }
}

/// All of a name up to and including its last separator.
pub fn folder(name: &str) -> &str {
    name.trim_end_matches(|character| !is_separator(character))
}

/// A key that sorts a folder's manifest first, and keeps all that is under the folder together.
pub fn reading_order(name: &str) -> (String, bool, String) {
    let is_manifest: bool = Kind::of(name) == Some(Kind::Manifest);
    (folder(name).to_owned(), !is_manifest, name.to_owned())
}

/// Whether a file or folder is one that tools leave in a pack. macOS, for one, adds a binary
/// `._cow.json` for each `cow.json`.
pub fn is_clutter(component: &str) -> bool {
    let is_hidden: bool = component.starts_with('.') && !matches!(component, "." | "..");
    is_hidden || matches!(component, "__MACOSX" | "node_modules")
}
