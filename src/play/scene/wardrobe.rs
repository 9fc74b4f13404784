//! A scene's attachables: a herd for each type, and which items each is for.

use std::sync::Arc;

use foldhash::HashMap;

use super::actor::Attached;
use super::facts::in_full;
use super::given::{Given, Spellings};
use super::slot::ItemSlot;
use crate::base::error::Error;
use crate::pack::assets::Term;
use crate::play::{Entity, Herd, Library, Look};
use crate::value::Value;

#[derive(Default)]
pub(super) struct Wardrobe {
    pub kinds: Vec<Attachables>,
    /// The index of each among `kinds`: by its identifier in lower case, and by its entities.
    by_id: HashMap<String, usize>,
    by_entity: HashMap<Entity, usize>,
    /// By the full name of an item. They are read when the first item is equipped.
    claims: Option<HashMap<String, Vec<Claim>>>,
}

/// An attachable that draws an item, if a condition is true of the holder.
#[derive(Clone)]
pub(super) struct Claim {
    pub attachable: Arc<str>,
    pub condition: Term,
}

/// All of a scene's attachables of one type.
pub(super) struct Attachables {
    pub herd: Herd,
    /// By the herd's rows.
    pub items: Vec<Item>,
    spellings: Spellings,
    pub starts_effects: bool,
    /// Whether the last step had it. It needs one more once it is empty, which ends its effects.
    pub is_active: bool,
}

pub(super) struct Item {
    pub holder: Entity,
    pub slot: ItemSlot,
    /// What it does not take from its holder.
    pub given: Given,
    /// Until then it has nothing to draw.
    pub has_stepped: bool,
}

impl Library {
    /// Whether any attachable is for an item, on some holder or other.
    pub fn has_attachable_for(&self, item: &str) -> bool {
        !Wardrobe::default().claims(&in_full(item), self).is_empty()
    }
}

impl Wardrobe {
    /// Those that name the item in their `item` come first, and then the one with its identifier.
    pub fn claims(&mut self, item: &str, library: &Library) -> &[Claim] {
        let claims = self.claims.get_or_insert_with(|| {
            let mut claims: HashMap<String, Vec<Claim>> = HashMap::default();
            let all = Vec::from_iter(
                library
                    .attachables()
                    .filter_map(|id| library.stack().attachable(id)),
            );
            let named = all.iter().flat_map(|it| {
                it.item
                    .iter()
                    .map(move |entry| (it, &entry.name, entry.weight.clone()))
            });
            for (attachable, item, condition) in
                named.chain(all.iter().map(|it| (it, &it.id, None)))
            {
                claims.entry(in_full(&item.lower)).or_default().push(Claim {
                    attachable: attachable.id.lower.clone(),
                    condition: condition.unwrap_or(Term::Constant(1.0)),
                });
            }
            claims
        });
        claims.get(item).map_or(&[], Vec::as_slice)
    }

    /// The index of a type, which is compiled if it is new.
    pub fn kind(&mut self, id: &str, library: &Library) -> Result<usize, Error> {
        if let Some(&known) = self.by_id.get(id) {
            return Ok(known);
        }
        let herd = library.attachable(id)?;
        self.by_id.insert(id.to_owned(), self.kinds.len());
        self.kinds.push(Attachables {
            starts_effects: herd.starts_effects(),
            herd,
            items: Vec::new(),
            spellings: Spellings::default(),
            is_active: false,
        });
        Ok(self.kinds.len() - 1)
    }

    pub fn find(&self, entity: Entity) -> Option<Attached> {
        Some(Attached {
            kind: *self.by_entity.get(&entity)?,
            entity,
        })
    }

    #[inline]
    pub fn item(&self, Attached { kind, entity }: Attached) -> Option<(&Item, Look<'_>)> {
        let Attachables { herd, items, .. } = &self.kinds[kind];
        let row = herd.row(entity).ok()?;
        Some((&items[row], herd.look_at(row)))
    }

    pub fn attach(&mut self, kind: usize, holder: Entity, slot: ItemSlot, seed: u64) -> Attached {
        let Attachables { herd, items, .. } = &mut self.kinds[kind];
        let entity = herd.spawn();
        herd.seed(entity, seed);
        items.push(Item {
            holder,
            slot,
            given: Given::default(),
            has_stepped: false,
        });
        self.by_entity.insert(entity, kind);
        Attached { kind, entity }
    }

    /// Tells a new attachable where it is, and gives it what the host had set on the one it replaces.
    pub fn introduce(
        &mut self,
        new: Attached,
        slot: ItemSlot,
        old: Option<Attached>,
    ) -> Result<(), Error> {
        self.set_value(new, "context.item_slot", slot.value())?;
        self.set_value(new, "query.is_attached", Value::Number(1.0))?;
        let Some(old) = old else {
            return Ok(());
        };
        let Attachables { herd, items, .. } = &self.kinds[old.kind];
        let given = items[herd.row(old.entity)?].given.inputs().iter();
        for name in Vec::from_iter(given.map(|&input| herd.name_of(input))) {
            let value = self.kinds[old.kind].herd.value(old.entity, &name)?;
            self.set_value(new, &name, value)?;
        }
        Ok(())
    }

    pub fn detach(&mut self, Attached { kind, entity }: Attached) {
        let Attachables { herd, items, .. } = &mut self.kinds[kind];
        if let Ok(row) = herd.row(entity) {
            herd.remove(entity);
            items.swap_remove(row);
            self.by_entity.remove(&entity);
        }
    }

    pub fn set_value(
        &mut self,
        Attached { kind, entity }: Attached,
        name: &str,
        value: Value,
    ) -> Result<(), Error> {
        let Attachables {
            herd,
            items,
            spellings,
            ..
        } = &mut self.kinds[kind];
        let (row, input) = (herd.row(entity)?, spellings.resolve(herd, name)?);
        items[row].given.set(herd, entity, name, input, value)
    }
}
