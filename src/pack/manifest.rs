//! What a pack's `manifest.json` says.

use super::file::{File, Pack};
use super::json::Json;
use super::problem::Problem;
use super::version;
use crate::base::diagnostic::quoted;
use crate::base::dialect::EngineVersion;
use crate::value::Value;

#[derive(Clone, Copy)]
pub(super) struct Manifest<'a>(pub &'a File);

impl<'a> Manifest<'a> {
    /// The pack that it describes.
    pub fn pack(self, order: usize) -> Result<Pack, Problem> {
        let version = match self.at("header/min_engine_version") {
            None => EngineVersion::NEWEST,
            Some(value) => version::read(value).ok_or_else(|| {
                let message = "`min_engine_version` must be like `[1, 20, 50]` or `\"1.20.50\"`";
                value.error("json", message)
            })?,
        };
        let has_module = |wanted| {
            self.list("modules")
                .any(|it| text(it, "type") == Some(wanted))
        };
        Ok(Pack {
            order,
            version,
            is_behaviour: (has_module("data") || has_module("script")) && !has_module("resources"),
            has_manifest: true,
            is_subpack: false,
        })
    }

    /// The folder of the subpack that has this folder or name, in any case.
    pub fn subpack_named(self, name: &str) -> Option<&'a str> {
        let name = name.to_lowercase();
        let has = |subpack, key| text(subpack, key).is_some_and(|it| it.to_lowercase() == name);
        let find = |key| self.list("subpacks").find(|&subpack| has(subpack, key));
        text(find("folder_name").or_else(|| find("name"))?, "folder_name")
    }

    /// The folder of the subpack with the highest tier. Of two alike, it is the later.
    pub fn highest_subpack(self) -> Option<&'a str> {
        let tier = |subpack: &Json| {
            let tier = subpack
                .get("memory_performance_tier")
                .or(subpack.get("memory_tier"));
            tier.and_then(Json::number).unwrap_or(0.0)
        };
        let subpacks = self
            .list("subpacks")
            .filter(|&it| text(it, "folder_name").is_some());
        text(
            subpacks.max_by(|a, b| tier(a).total_cmp(&tier(b)))?,
            "folder_name",
        )
    }

    /// The warning for a name that is none of its subpacks', if it has any.
    pub fn unknown_subpack(self, name: &str) -> Option<Problem> {
        let (name, instead) = (quoted(name), quoted(self.highest_subpack()?));
        let message = format!("this pack has no subpack {name}, so {instead} is read");
        Some(self.at("subpacks")?.key_place().warning("missing", message))
    }

    /// Each setting's name and default. A toggle is 1 or 0, and a dropdown the name of an option.
    pub fn settings(self) -> impl Iterator<Item = (&'a str, Value)> {
        self.list("settings").filter_map(|setting| {
            let default = setting.get("default")?;
            let number = default
                .constant()
                .filter(|_| text(setting, "type") != Some("dropdown"));
            let value = number
                .map(Value::Number)
                .or(default.as_str().map(Value::from))?;
            Some((text(setting, "name")?, value))
        })
    }

    fn at(self, path: &str) -> Option<Json<'a>> {
        self.0.json()?.at(path)
    }

    fn list(self, key: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
        self.at(key).into_iter().flat_map(Json::elements)
    }
}

fn text<'a>(object: Json<'a>, key: &str) -> Option<&'a str> {
    object.get(key)?.as_str()
}
