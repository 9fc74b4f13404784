//! Finds what a [`Stack`]'s packs define, and reads each asset once.

use std::any::Any;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};

use super::assets::{Asset, Assets, Entity, Loaded, Material, ServerEntity, Shareable, published};
use super::contents::Slot;
use super::definitions::{Definition, Kind};
use super::field::Reading;
use super::{Problems, Stack};
use crate::value::Value;

/// What lies under every stack.
static BUILT_IN: LazyLock<Stack> = LazyLock::new(|| {
    let mut stack = Stack::new();
    stack.add_bytes("built-in.json", published::IRON_GOLEM);
    stack
});

impl Stack {
    /// How to draw with a material, from the packs' `.material` files or else our table of the game's
    /// own. For a name that neither has, [`Material::default`] serves.
    pub fn material(&self, name: &str) -> Option<Material> {
        Material::find(self, name)
    }

    /// The asset that the client uses for an identifier, in any case.
    pub(crate) fn asset<A: Asset>(&self, id: &str) -> Option<Arc<Loaded<A>>> {
        self.load(A::KIND, id)
            .or_else(|| BUILT_IN.load(A::KIND, id))
    }

    /// As [`asset`](Self::asset). Attachables have identifiers apart from those of entities.
    pub(crate) fn attachable(&self, id: &str) -> Option<Arc<Loaded<Entity>>> {
        self.load(Kind::Attachable, id)
    }

    /// The identifiers of one kind as they are written, in the order of their lower case.
    pub(crate) fn ids(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.all(kind).map(|definition| definition.id)
    }

    /// The name in lower case and the default of each of an entity's properties that the client sees.
    pub(crate) fn property_defaults(
        &self,
        entity: &str,
        problems: &Problems,
    ) -> Vec<(Arc<str>, Value)> {
        let Some(entity) = self.asset::<ServerEntity>(entity) else {
            return Vec::new();
        };
        problems.extend(&entity.problems);
        let seen = entity.properties.iter().filter(|it| it.client_sync);
        seen.map(|it| (it.name.lower.clone(), it.default.clone()))
            .collect()
    }

    /// The name in lower case and the default of each setting of the resource packs.
    pub(crate) fn pack_settings(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.contents
            .settings
            .iter()
            .map(|(name, value)| (name.as_str(), value))
    }

    /// The size of the files that hold definitions.
    pub(crate) fn definition_bytes(&self) -> usize {
        self.contents.definition_bytes
    }

    /// The definition in use for each identifier, in their order.
    pub(super) fn all(&self, kind: Kind) -> impl Iterator<Item = Definition<'_>> {
        let slots = self.contents.definitions.all(kind, self.contents.engine);
        slots.map(|slot| self.definition(slot))
    }

    fn load<A: Asset>(&self, kind: Kind, id: &str) -> Option<Arc<Loaded<A>>> {
        let slot = self.slot(kind, id)?;
        let read = || {
            let reading = Reading {
                memory_bytes: self.limits.memory_bytes,
                taken_bytes: self.asset_bytes.load(Ordering::Relaxed),
                lists_quoted_numbers: false,
            };
            let mut loaded = Loaded::<A>::read(self.definition(slot), reading);
            self.asset_bytes.fetch_add(loaded.bytes, Ordering::Relaxed);
            if let Some(entity) = (&mut loaded as &mut dyn Any).downcast_mut::<Loaded<Entity>>() {
                entity
                    .problems
                    .extend(entity.version_warning(self.contents.engine));
                published::supply_render_controller(entity);
            }
            Arc::new(loaded) as Arc<dyn Shareable>
        };
        Loaded::downcast(slot.loaded.get_or_init(read).clone())
    }

    fn slot(&self, kind: Kind, id: &str) -> Option<&Slot> {
        self.contents
            .definitions
            .get(kind, id, self.contents.engine)
    }

    fn definition(&self, slot: &Slot) -> Definition<'_> {
        slot.nodes.in_file(&self.contents.files[slot.file])
    }
}

impl Assets for Stack {
    fn asset<A: Asset>(&self, id: &str) -> Option<Arc<Loaded<A>>> {
        Stack::asset(self, id)
    }
}

#[cfg(test)]
mod tests;
