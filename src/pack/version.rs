//! The engine versions that manifests, files and single expressions ask for.

use super::json::Json;
use crate::base::dialect::EngineVersion;

/// The release that brought each Molang version, from 0.
const RELEASES: [(u32, u32); 12] = [
    (16, 0),
    (17, 0),
    (17, 30),
    (17, 40),
    (17, 40),
    (18, 10),
    (18, 20),
    (19, 60),
    (20, 0),
    (20, 10),
    (20, 40),
    (20, 50),
];

/// `[1, 21, 0]` or `"1.21.0"`, which may end in a label as `"1.21.0-beta"` does.
pub(super) fn read(value: Json<'_>) -> Option<EngineVersion> {
    if let Some(string) = value.as_str() {
        return string.split(['-', '+']).next()?.parse().ok();
    }
    let parts: Option<Vec<u32>> = value.elements().take(4).map(whole).collect();
    match *parts? {
        [major, minor] => Some(EngineVersion::new(major, minor, 0)),
        [major, minor, patch] => Some(EngineVersion::new(major, minor, patch)),
        _ => None,
    }
}

/// The version in `{"expression": "…", "version": 6}`.
pub(super) fn of_expression(slot: Json<'_>) -> Option<EngineVersion> {
    Some(match RELEASES.get(whole(slot.get("version")?)? as usize) {
        Some(&(minor, patch)) => EngineVersion::new(1, minor, patch),
        None => EngineVersion::NEWEST,
    })
}

/// `6`, which tools also write as `6.0` or `"6"`.
fn whole(value: Json<'_>) -> Option<u32> {
    let text = value.as_str().unwrap_or(value.written());
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}
