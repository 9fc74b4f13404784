//! A render controller: one drawing of the entity.

use std::sync::Arc;

use super::source::{Source, Traits};
use super::{Reader, items, members, named_items};
use crate::ir::Arrays;
use crate::ir::options::Options;
use crate::pack::{Json, Kind, Place};

/// Each colour's key, and what it is if the controller leaves it alone.
const COLORS: [(&str, [f32; 4]); 4] = [
    ("color", [1.0; 4]),
    ("overlay_color", [0.0; 4]),
    ("is_hurt_color", [1.0, 0.0, 0.0, 0.25]),
    ("on_fire_color", [1.0, 0.5, 0.0, 0.25]),
];

/// Where things start among a layer's `numbers`.
pub(in crate::play::entities) mod at {
    pub const COLOR: usize = 0;
    pub const OVERLAY: usize = 4;
    pub const HURT: usize = 8;
    pub const FIRE: usize = 12;
    pub const UV_OFFSET: usize = 16;
    pub const UV_SCALE: usize = 18;
    pub const LIGHT: usize = 20;
}

pub(in crate::play::entities) struct Layer {
    pub id: String,
    pub place: Place,
    pub condition: Option<Source>,
    pub geometry: Option<Source>,
    pub textures: Vec<Source>,
    /// Wildcards over the names of bones, in lower case. The last that matches wins.
    pub materials: Vec<(String, Source)>,
    pub visibility: Vec<(String, Source)>,
    /// Each with its default, which is also its `this`.
    pub numbers: Vec<(f32, Option<Source>)>,
    pub ignores_lighting: bool,
}

impl Layer {
    /// Of all but its condition and geometry.
    pub fn traits(&self) -> Traits {
        let rules = self.materials.iter().chain(&self.visibility);
        let numbers = self.numbers.iter().flat_map(|(_, source)| source);
        let rules = rules.map(|(_, source)| source);
        Traits::of(self.textures.iter().chain(rules).chain(numbers))
    }
}

impl<'a> Reader<'a> {
    pub(super) fn layers(&self) -> Vec<Layer> {
        let mut layers = Vec::new();
        let (limit, mut size) = (self.cx.library.limits().instructions, 0);
        for (id, place, condition) in named_items(self.description.get("render_controllers")) {
            let found = self.find(Kind::RenderController, "render controller", id, &place);
            let source = self.source(condition);
            let Some(found) = found.filter(|_| source.is_some() == condition.is_some()) else {
                continue;
            };
            size += found.json.span().len() / 4 + 64;
            if size > limit {
                let what = "the size of the render controllers";
                self.cx.report_limit(&place, what, "instructions", limit);
                break;
            }
            layers.push(self.layer(found.id, place, found.json, source));
        }
        layers
    }

    fn layer(&self, id: &str, place: Place, json: Json, condition: Option<Source>) -> Layer {
        let arrays = self.arrays(json);
        let source = |json: Option<Json>| {
            let molang = self.molang(json?)?;
            let (arrays, options) = (arrays.clone(), molang.options());
            self.resolve_with(&molang, &Options { arrays, ..options })
        };
        let rules = |key: &str| {
            let rule = |(name, it): (&str, _)| Some((name.to_ascii_lowercase(), source(Some(it))?));
            let rules = items(json.get(key)).flat_map(Json::members);
            rules.filter_map(rule).collect()
        };
        let mut numbers = Vec::new();
        for (key, defaults) in COLORS {
            let channels =
                ["r", "g", "b", "a"].map(|name| source(json.get(key).and_then(|it| it.get(name))));
            numbers.extend(defaults.into_iter().zip(channels));
        }
        for (key, default) in [("uv_anim/offset", 0.0), ("uv_anim/scale", 1.0)] {
            let mut axes = items(json.at(key));
            numbers.extend([(); 2].map(|()| (default, source(axes.next()))));
        }
        numbers.push((1.0, source(json.get("light_color_multiplier"))));
        Layer {
            id: id.to_owned(),
            place,
            condition,
            geometry: source(json.get("geometry")),
            textures: (items(json.get("textures")).filter_map(|it| source(Some(it)))).collect(),
            materials: rules("materials"),
            visibility: rules("part_visibility"),
            numbers,
            ignores_lighting: json.get("ignore_lighting").and_then(Json::as_bool) == Some(true),
        }
    }

    fn arrays(&self, json: Json) -> Option<Arc<Arrays>> {
        let mut arrays = Arrays::default();
        for (name, list) in members(json.get("arrays")).flat_map(|(_, kind)| kind.members()) {
            let elements = list.elements().filter_map(|element| self.molang(element));
            let elements: Vec<_> = elements.collect();
            if let Err(error) = arrays.define(name, elements.iter().map(|it| it.text())) {
                let fault = error.diagnostic();
                (self.cx).report(list.key_place().error(fault.code(), fault.message()));
            }
        }
        Some(Arc::new(arrays))
    }
}

/// Whether a name fits a pattern in which `*` stands for any text. The pattern is in lower case.
pub(in crate::play::entities) fn fits(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = name.strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    for piece in pieces {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}
