//! What a file's name says about it.

use std::path::is_separator;

pub(super) const MANIFEST: &str = "manifest.json";
pub(super) const SUBPACKS: &str = "subpacks/";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Manifest,
    Json,
    /// A project of Blockbench's, which is JSON too.
    Blockbench,
    /// A `.material` file, which is JSON too.
    Material,
    Molang,
    Archive,
    /// A file that cannot hold Molang, such as a texture. It is read only when it is asked for.
    Other,
}

impl Format {
    pub fn of(name: &str) -> Self {
        let file = name[folder(name).len()..].to_ascii_lowercase();
        match file.rsplit_once('.').map_or("", |(_, extension)| extension) {
            _ if file == MANIFEST => Self::Manifest,
            "json" | "jsonc" => Self::Json,
            "bbmodel" => Self::Blockbench,
            "material" => Self::Material,
            "molang" => Self::Molang,
            "mcpack" | "mcaddon" | "mcworld" | "mctemplate" | "zip" | "jar" => Self::Archive,
            _ => Self::Other,
        }
    }
}

/// All of a name up to and including its last separator.
pub(super) fn folder(name: &str) -> &str {
    name.trim_end_matches(|character| !is_separator(character))
}

/// A key that sorts a folder's manifest first, and keeps all that is under the folder together.
/// Subpacks come last, since they override the rest.
pub(super) fn reading_order(name: &str) -> (String, bool, String) {
    let is_manifest = Format::of(name) == Format::Manifest;
    let steps = folder(name).split_inclusive(is_separator);
    let is_subpacks =
        |step: &str| step[..step.len() - 1].eq_ignore_ascii_case(SUBPACKS.trim_end_matches('/'));
    let steps = steps.flat_map(|step| [if is_subpacks(step) { "\u{10FFFF}" } else { "" }, step]);
    (steps.collect(), !is_manifest, name.to_owned())
}

/// Whether a file or folder is one that tools leave in a pack. macOS, for one, adds a binary
/// `._cow.json` for each `cow.json`.
pub(super) fn is_clutter(component: &str) -> bool {
    let is_hidden = component.starts_with('.') && !matches!(component, "." | "..");
    is_hidden || matches!(component, "__MACOSX" | "node_modules")
}
