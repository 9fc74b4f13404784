//! What an entity type is built from: its file, or a bare model.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::skin::Skin;
use crate::pack::Stack;
use crate::pack::assets::{Animation, Controller, Entity, Loaded, RenderController};
use crate::play::build::{BuildContext, temporaries_of_effects};
use crate::play::library::Library;
use crate::play::skeleton::Geometry;

/// The files that a bare model lacks. Its geometry and its texture are put in afterwards.
const BARE_FILES: &str = r#"{
    "minecraft:client_entity": { "description": {
        "identifier": "model",
        "materials": { "default": "entity_alphatest" },
        "render_controllers": ["controller.render.default"]
    } },
    "render_controllers": { "controller.render.default": {
        "geometry": "geometry.default",
        "materials": [{ "*": "material.default" }],
        "textures": ["texture.default"]
    } }
}"#;

pub(super) struct Definition {
    pub library: Library,
    pub entity: Arc<Loaded<Entity>>,
    /// Of a bare model.
    pub model: Option<Skin>,
    pub bare_files: Option<Stack>,
    /// Whether its code would pass the `instructions` limit, so that none of it is built.
    pub is_too_large: bool,
}

impl Definition {
    pub fn bare(library: &Library, model: &Skin) -> Self {
        let mut files = Stack::new();
        files.add_bytes("bare model.json", BARE_FILES);
        Self {
            library: library.clone(),
            entity: files.asset("model").expect("the file above defines it"),
            model: Some(model.clone()),
            bare_files: Some(files),
            is_too_large: false,
        }
    }

    pub fn id(&self) -> &str {
        self.bare_geometry()
            .map_or(&self.entity.id.written, |geometry| geometry.id())
    }

    pub fn bare_geometry(&self) -> Option<&Arc<Geometry>> {
        Some(&self.model.as_ref()?.geometry)
    }

    /// Where its render controllers are.
    pub fn stack(&self) -> &Stack {
        self.bare_files.as_ref().unwrap_or(self.library.stack())
    }

    /// The temporaries that outlast their expression.
    pub fn inherited_temporaries(&self) -> BTreeSet<String> {
        let (stack, entity) = (self.stack(), &self.entity);
        let mut sources = entity.sources.to_vec();
        let lines = entity
            .animations
            .list
            .iter()
            .chain(&entity.animation_controllers);
        for id in BTreeSet::from_iter(lines.map(|line| &line.target.lower)) {
            sources.extend(
                stack
                    .asset::<Animation>(id)
                    .iter()
                    .flat_map(|it| it.sources.iter().cloned()),
            );
            sources.extend(
                stack
                    .asset::<Controller>(id)
                    .iter()
                    .flat_map(|it| it.sources.iter().cloned()),
            );
        }
        for id in BTreeSet::from_iter(
            entity
                .render_controllers
                .iter()
                .map(|line| &line.name.lower),
        ) {
            sources.extend(
                stack
                    .asset::<RenderController>(id)
                    .iter()
                    .flat_map(|it| it.sources.iter().cloned()),
            );
        }
        let effects = entity
            .particle_effects
            .list
            .iter()
            .map(|it| &*it.target.written);
        let mut names = temporaries_of_effects(&self.library, effects, |_| None);
        let sources = sources.iter().map(|source| &*source.molang);
        names.extend(BuildContext::inherited_temporaries(&self.library, sources));
        names
    }

    /// Each texture's path and each material's name, after its short name as a resource.
    pub fn resources(&self) -> impl Iterator<Item = (String, Arc<str>)> {
        let tables = [
            ("texture", &self.entity.textures),
            ("material", &self.entity.materials),
        ];
        let listed = tables.into_iter().flat_map(|(namespace, table)| {
            table.list.iter().map(move |it| {
                (
                    format!("{namespace}.{}", it.name.lower),
                    it.target.written.clone(),
                )
            })
        });
        listed.chain(
            self.model
                .iter()
                .map(|it| ("texture.default".to_owned(), it.texture.clone())),
        )
    }
}
