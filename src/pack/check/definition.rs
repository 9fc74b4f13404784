//! Checks one definition as the asset that the players read, and keeps it to be linked.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Checker;
use super::effects::{self, Usages};
use super::fields::{ArrayTypes, Host, mixed_array};
use super::file::Unit;
use super::links::{Kept, Origin};
use super::names::Space;
use super::table::Content;
use crate::api::engine::Engine;
use crate::base::dialect::Dialect;
use crate::pack::assets::event::Event;
use crate::pack::assets::material::MaterialDefinition;
use crate::pack::assets::{
    Animation, Asset, Controller, Effect, Entity, Geometry, Loaded, Name, RenderController,
    ServerEntity, Shareable,
};
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::Reading;
use crate::pack::{Limits, Problem};

/// Towards the `work` limit, reading this many bytes of an asset takes about as long as compiling one
/// byte of Molang.
const ASSET_BYTES_PER_WORK: u64 = 16;

/// What even an empty definition counts as.
const DEFINITION_WORK: usize = 16;

impl Checker<'_> {
    pub(super) fn check_definition(&mut self, definition: Definition<'_>, engine: &Engine) {
        let pack = definition.json.file().pack;
        let is_on_server = pack.is_behaviour || definition.kind == Kind::ServerEntity;
        let host = if is_on_server {
            Host::Server
        } else {
            Host::Client
        };
        let mut unit = Unit::new(engine, host);
        let asset: Arc<dyn Shareable> = match definition.kind {
            Kind::Entity | Kind::Attachable => Arc::new(self.check_entity(definition, &mut unit)),
            Kind::ServerEntity => Arc::new(self.check_server_entity(definition, &mut unit)),
            Kind::Animation => Arc::new(self.check_animation(definition, &mut unit)),
            Kind::AnimationController => Arc::new(self.check_controller(definition, &mut unit)),
            Kind::RenderController => Arc::new(self.check_render_controller(definition, &mut unit)),
            Kind::Particle => Arc::new(self.check_effect(definition, &mut unit)),
            Kind::Material => {
                let material: Loaded<MaterialDefinition> = self.load(definition);
                self.check_sources(&material, &mut unit, Vec::new());
                return;
            }
            Kind::Geometry => {
                let geometry: Loaded<Geometry> = self.load(definition);
                self.check_sources(&geometry, &mut unit, Vec::new());
                Arc::new(geometry)
            }
        };
        if self.memory.take(size_of::<Kept>() as u64) {
            let kept = Kept {
                kind: definition.kind,
                id: Name::new(definition.id, definition.name.place()),
                pack,
                origin: self.origin,
                names: unit.names,
                temps: unit.temps.unwrap_or_default(),
                asset,
            };
            self.links.keep(definition, kept);
        }
    }

    fn load<A: Asset>(&mut self, definition: Definition<'_>) -> Loaded<A> {
        // A lower limit is about what is kept. One definition at a time is read regardless.
        let limit = self.settings.reader_limits.memory_bytes;
        let reading = Reading {
            memory_bytes: limit.max(Limits::new().memory_bytes),
            taken_bytes: 0,
            lists_quoted_numbers: self.origin != Origin::Base,
        };
        let mut loaded = Loaded::read(definition, reading);
        // Only an array's elements can have these, and they are compiled with the other sources.
        loaded
            .problems
            .retain(|problem| problem.diagnostic().code() != "syntax");
        self.memory.take(loaded.bytes);
        self.spend(
            (loaded.bytes / ASSET_BYTES_PER_WORK) as usize + DEFINITION_WORK,
            &loaded.id.place,
        );
        loaded
    }

    /// Reports an asset's problems, those of its sources and some `others`, in the order of the file.
    fn check_sources<A>(
        &mut self,
        asset: &Loaded<A>,
        unit: &mut Unit<'_>,
        others: Vec<Problem>,
    ) -> Usages {
        let mut problems = [asset.problems.clone(), others].concat();
        problems.retain(|_| self.origin != Origin::Base);
        problems.sort_by_key(|problem| problem.place().span.start);
        self.has_found_something |= !problems.is_empty();
        let (mut problems, mut usages) = (VecDeque::from(problems), Usages::default());
        for source in &asset.sources {
            let start = source.molang.place().span.start;
            while let Some(problem) = problems.pop_front_if(|it| it.place().span.start < start) {
                self.output.report(problem);
            }
            let usage = self.check_source(unit, &source.molang, source.purpose, Content::Value);
            if unit.temps.is_some() {
                usages.insert(&source.molang, usage);
            }
        }
        problems
            .into_iter()
            .for_each(|problem| self.output.report(problem));
        usages
    }

    fn check_entity(&mut self, definition: Definition<'_>, unit: &mut Unit<'_>) -> Loaded<Entity> {
        let entity: Loaded<Entity> = self.load(definition);
        self.check_sources(&entity, unit, Vec::new());
        for (space, prefix, table) in [
            (Space::Resource, "texture.", &entity.textures),
            (Space::Resource, "geometry.", &entity.geometry),
            (Space::Resource, "material.", &entity.materials),
            (Space::Animation, "", &entity.animations),
            (Space::Particle, "", &entity.particle_effects),
            (Space::Sound, "", &entity.sound_effects),
        ] {
            for name in table.names() {
                unit.names
                    .declare(space, &format!("{prefix}{name}"), &mut self.memory);
            }
        }
        for entry in entity.scripts.animate.iter().flatten() {
            self.need(unit, Space::Animation, &entry.name);
        }
        entity
    }

    fn check_server_entity(
        &mut self,
        definition: Definition<'_>,
        unit: &mut Unit<'_>,
    ) -> Loaded<ServerEntity> {
        let entity: Loaded<ServerEntity> = self.load(definition);
        self.check_sources(&entity, unit, Vec::new());
        let key = "minecraft:entity";
        if let Some(whole) = definition.json.file().json().and_then(|root| root.get(key)) {
            self.check_by_paths(unit, key, whole);
            self.need_set_names(
                unit,
                whole.get("events"),
                &["set_property"],
                Space::Property,
            );
        }
        for property in &entity.properties {
            unit.names
                .declare(Space::Property, &property.name.lower, &mut self.memory);
        }
        for name in entity.animations.names() {
            unit.names.declare(Space::Animation, name, &mut self.memory);
        }
        for entry in &entity.animate {
            self.need(unit, Space::Animation, &entry.name);
        }
        entity
    }

    fn check_animation(
        &mut self,
        definition: Definition<'_>,
        unit: &mut Unit<'_>,
    ) -> Loaded<Animation> {
        let animation: Loaded<Animation> = self.load(definition);
        let warnings = self.check_events(unit, animation.events());
        self.check_sources(&animation, unit, warnings);
        animation
    }

    fn check_controller(
        &mut self,
        definition: Definition<'_>,
        unit: &mut Unit<'_>,
    ) -> Loaded<Controller> {
        let controller: Loaded<Controller> = self.load(definition);
        let warnings = self.check_events(unit, controller.events());
        self.check_sources(&controller, unit, warnings);
        for state in &controller.states {
            for entry in &state.animations {
                self.need(unit, Space::Animation, &entry.name);
            }
            for variable in &state.variables {
                unit.names
                    .declare(Space::Variable, &variable.name, &mut self.memory);
            }
        }
        controller
    }

    fn check_events<'e>(
        &mut self,
        unit: &mut Unit<'_>,
        events: impl Iterator<Item = &'e Event>,
    ) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for event in events {
            match event {
                Event::Particle(start) => {
                    self.need(unit, Space::Particle, &start.effect);
                    warnings.extend(effects::unbound_on_locator(start));
                }
                Event::Sound(start) => self.need(unit, Space::Sound, &start.effect),
                Event::Script(_) | Event::Command(_) => {}
            }
        }
        self.if_for_the_game(warnings)
    }

    fn check_render_controller(
        &mut self,
        definition: Definition<'_>,
        unit: &mut Unit<'_>,
    ) -> Loaded<RenderController> {
        let controller: Loaded<RenderController> = self.load(definition);
        if let Some(source) = controller.sources.first() {
            unit.options = controller.options(&source.molang);
        }
        unit.array_types = ArrayTypes::of(&controller);
        let mixed =
            self.if_for_the_game(controller.arrays.iter().filter_map(mixed_array).collect());
        self.check_sources(&controller, unit, mixed);
        for array in &controller.arrays {
            unit.names
                .declare(Space::Array, array.name.lower.trim(), &mut self.memory);
        }
        let message = "this render controller declares no array";
        self.report_undeclared(&unit.names, Space::Array, message);
        controller
    }

    fn check_effect(&mut self, definition: Definition<'_>, unit: &mut Unit<'_>) -> Loaded<Effect> {
        let effect: Loaded<Effect> = self.load(definition);
        unit.temps = Some(Vec::new());
        let usages = self.check_sources(&effect, unit, Vec::new());
        for curve in &effect.curves {
            unit.names
                .declare(Space::Variable, &curve.name, &mut self.memory);
        }
        if self.origin != Origin::Base {
            for warning in self.if_for_the_game(effects::warnings(&effect, &usages)) {
                self.output.report(warning);
            }
        }
        effect
    }

    fn need(&mut self, unit: &mut Unit<'_>, space: Space, name: &Name) {
        unit.names
            .need(space, &name.lower, name.place.clone(), &mut self.memory);
    }

    /// Java mods never load their files in Bedrock.
    fn if_for_the_game(&self, mut warnings: Vec<Problem>) -> Vec<Problem> {
        warnings.retain(|_| self.settings.dialect != Dialect::Mochafloats);
        warnings
    }
}
