//! What a file's name says about it.

use std::path::is_separator;

pub(super) const MANIFEST: &str = "manifest.json";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Manifest,
    Json,
    /// A project of Blockbench's, which is JSON too.
    Blockbench,
    Molang,
    Archive,
    /// A file that cannot hold Molang, such as a texture. It is read only when it is asked for.
    Asset,
}

impl Format {
    pub fn of(name: &str) -> Self {
        let file = name[folder(name).len()..].to_ascii_lowercase();
        match file.rsplit_once('.').map_or("", |(_, extension)| extension) {
            _ if file == MANIFEST => Self::Manifest,
            "json" | "jsonc" => Self::Json,
            "bbmodel" => Self::Blockbench,
            "molang" => Self::Molang,
            "mcpack" | "mcaddon" | "mcworld" | "mctemplate" | "zip" | "jar" => Self::Archive,
            _ => Self::Asset,
        }
    }
}

/// All of a name up to and including its last separator.
pub(super) fn folder(name: &str) -> &str {
    name.trim_end_matches(|character| !is_separator(character))
}

/// A key that sorts a folder's manifest first, and keeps all that is under the folder together.
pub(super) fn reading_order(name: &str) -> (String, bool, String) {
    let is_manifest = Format::of(name) == Format::Manifest;
    (folder(name).to_owned(), !is_manifest, name.to_owned())
}

/// Whether a file or folder is one that tools leave in a pack. macOS, for one, adds a binary
/// `._cow.json` for each `cow.json`.
pub(super) fn is_clutter(component: &str) -> bool {
    let is_hidden = component.starts_with('.') && !matches!(component, "." | "..");
    is_hidden || matches!(component, "__MACOSX" | "node_modules")
}
