//! The engine versions that manifests and single expressions ask for.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use molang_jit::EngineVersion;

use super::json::{self, member};
use super::{Fault, Limits};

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

/// The newest, if the manifest names none.
pub fn of_manifest(text: &str, limits: &Limits) -> Result<EngineVersion, Fault> {
    let root: Value<'_> = json::parse(text, limits)?;
    let header: Option<&Value<'_>> = member(&root, "header");
    let Some(value) = header.and_then(|header| member(header, "min_engine_version")) else {
        return Ok(EngineVersion::NEWEST);
    };
    dotted(value)
        .and_then(|version| version.parse().ok())
        .ok_or_else(|| {
            let message: &str = "`min_engine_version` must be like `[1, 20, 50]` or `\"1.20.50\"`";
            Fault::json(message.to_owned(), value.start())
        })
}

fn dotted(value: &Value<'_>) -> Option<String> {
    if let Some(string) = value.as_string_lit() {
        // A semantic version may end in a label, as `1.21.0-beta` does.
        return string.value.split(['-', '+']).next().map(str::to_owned);
    }
    let parts = value.as_array()?.elements.iter();
    let parts: Option<Vec<String>> = parts.map(|part| Some(whole(part)?.to_string())).collect();
    Some(parts?.join("."))
}

/// The version in `{"expression": "…", "version": 6}`.
pub fn of_expression(slot: &Value<'_>) -> Option<EngineVersion> {
    Some(match RELEASES.get(whole(member(slot, "version")?)?) {
        Some(&(minor, patch)) => EngineVersion::new(1, minor, patch),
        None => EngineVersion::NEWEST,
    })
}

/// `6`, which tools also write as `6.0` or `"6"`.
fn whole(value: &Value<'_>) -> Option<usize> {
    let text: &str = match value {
        Value::StringLit(string) => &string.value,
        _ => value.as_number_lit()?.value,
    };
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}
