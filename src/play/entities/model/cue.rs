//! What a timeline or a change of state sets off.

use foldhash::HashMap;

use super::Reader;
use super::source::Source;
use crate::base::diagnostic::quoted;
use crate::pack::Json;
use crate::play::entities::event::{EntityEventKind, Notice};

pub(in crate::play::entities) enum Cue {
    Script(Source),
    Notice(Notice),
}

impl Cue {
    /// What a copy of it counts for among a type's instructions, besides its script.
    pub fn size(&self) -> usize {
        let Self::Notice(notice) = self else {
            return 16;
        };
        let script = notice
            .script
            .as_ref()
            .map_or(0, |script| script.text().len());
        4 + (notice.name.len() + notice.locator.as_ref().map_or(0, String::len) + script) / 16
    }

    pub fn script(&self) -> Option<&Source> {
        match self {
            Self::Script(source) => Some(source),
            Self::Notice(_) => None,
        }
    }
}

impl<'a> Reader<'a> {
    /// Molang, a `/command` or an `@s event`.
    pub(super) fn line(&self, json: Json<'a>) -> Option<Cue> {
        match json.as_str().map(str::trim) {
            Some(text) if text.starts_with(['/', '@']) => {
                Some(Cue::Notice(Notice::new(EntityEventKind::Command, text)))
            }
            _ => self.source(Some(json)).map(Cue::Script),
        }
    }

    pub(super) fn sound(&self, json: Json<'a>) -> Option<Cue> {
        self.effect(json, EntityEventKind::Sound, "sound_effects", &self.sounds)
    }

    pub(super) fn particle(&self, json: Json<'a>) -> Option<Cue> {
        let kind = EntityEventKind::Particle;
        self.effect(json, kind, "particle_effects", &self.particles)
    }

    fn effect(
        &self,
        json: Json<'a>,
        kind: EntityEventKind,
        list: &str,
        names: &HashMap<String, Json<'a>>,
    ) -> Option<Cue> {
        let effect = json.get("effect").unwrap_or(json);
        let name = self.text(effect)?;
        let Some(&id) = names.get(&name.to_ascii_lowercase()) else {
            let message = format!("the entity's `{list}` has no {}", quoted(name));
            self.cx.report(effect.warning("missing", message));
            return None;
        };
        let locator = json.get("locator").and_then(Json::as_str);
        Some(Cue::Notice(Notice {
            locator: locator
                .filter(|it| !it.is_empty())
                .map(str::to_ascii_lowercase),
            script: json.get("pre_effect_script").and_then(Json::script),
            is_bound: json.get("bind_to_actor").and_then(Json::as_bool) != Some(false),
            place: Some(id.place()),
            ..Notice::new(kind, self.text(id.get("effect").unwrap_or(id))?)
        }))
    }
}
