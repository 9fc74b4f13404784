//! A render controller, as one line of an entity's list has it.

use std::sync::Arc;

use super::formula::{Formula, Resolver, Summary};
use crate::pack::assets::render::BoneRule;
use crate::pack::assets::{Entity, Loaded, RenderController, Term};
use crate::pack::{Place, Stack};

/// What each of a layer's numbers is if its controller leaves it alone, which is also its `this`:
/// four colours, the UV offset and scale, and the light.
pub(in crate::play::entities) const NUMBERS: [f32; 21] = [
    1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.25, 1.0, 0.5, 0.0, 0.25, 0.0, 0.0,
    1.0, 1.0, 1.0,
];

pub(in crate::play::entities) struct Layer {
    pub controller: Arc<Loaded<RenderController>>,
    pub place: Place,
    pub condition: Option<Formula>,
    pub geometry: Option<Formula>,
    pub textures: Vec<Formula>,
    /// For each of the controller's rules.
    pub materials: Vec<Option<Formula>>,
    pub visibility: Vec<Option<Formula>>,
    /// In the order of [`NUMBERS`].
    pub numbers: Vec<Option<Formula>>,
}

impl Layer {
    /// Of its condition and its geometry.
    pub fn choosing(&self) -> Summary {
        Summary::of(self.condition.iter().chain(&self.geometry))
    }

    /// Of all else.
    pub fn drawing(&self) -> Summary {
        let others = self
            .materials
            .iter()
            .chain(&self.visibility)
            .chain(&self.numbers);
        Summary::of(self.textures.iter().chain(others.flatten()))
    }
}

/// The controllers are looked for in `stack`.
pub(in crate::play::entities) fn link_layers(
    resolver: &Resolver,
    entity: &Entity,
    stack: &Stack,
) -> Vec<Layer> {
    let (cx, mut layers, mut size) = (resolver.cx, Vec::new(), 0);
    for line in &entity.render_controllers {
        let Some(controller) = stack.asset::<RenderController>(&line.name.written) else {
            cx.report_missing(&line.name, "render controller");
            continue;
        };
        cx.problems.extend(&controller.problems);
        let condition = resolver.optional(&line.weight);
        if condition.is_some() != line.weight.is_some() {
            continue;
        }
        let layer = link(resolver, controller, line.name.place.clone(), condition);
        size += 64
            + (layer.choosing() + layer.drawing()).size
            + layer.materials.len()
            + layer.visibility.len();
        let limit = cx.library.limits().instructions;
        if size > limit {
            cx.report_limit(
                &layer.place,
                "the size of the render controllers",
                "instructions",
                limit,
            );
            break;
        }
        layers.push(layer);
    }
    layers
}

fn link(
    resolver: &Resolver,
    controller: Arc<Loaded<RenderController>>,
    place: Place,
    condition: Option<Formula>,
) -> Layer {
    let it: &RenderController = &controller;
    let resolve = |term: &Term| resolver.term_in(term, Some(it));
    let rules = |rules: &[BoneRule]| rules.iter().map(|rule| resolve(&rule.value)).collect();
    let colors = [
        &it.color,
        &it.overlay_color,
        &it.is_hurt_color,
        &it.on_fire_color,
    ];
    let numbers = colors
        .into_iter()
        .flatten()
        .chain(&it.uv_offset)
        .chain(&it.uv_scale);
    Layer {
        place,
        condition,
        geometry: it.geometry.as_ref().and_then(resolve),
        textures: it.textures.iter().filter_map(resolve).collect(),
        materials: rules(&it.materials),
        visibility: rules(&it.part_visibility),
        numbers: numbers
            .chain([&it.light_color_multiplier])
            .map(|term| resolve(term.as_ref()?))
            .collect(),
        controller,
    }
}
