//! A scene's attachables: a herd for each type, and which items each is for.

use std::sync::Arc;

use foldhash::HashMap;

use super::actor::{Actor, Attached};
use super::condition::{Condition, Subject};
use super::facts::in_full;
use super::given::{Given, Spellings};
use super::offscreen::Offscreen;
use super::slot::ItemSlot;
use crate::base::error::Error;
use crate::pack::Problem;
use crate::pack::assets::Term;
use crate::play::{Entity, Herd, Library, Look, Particles};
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

/// Where attachables and their effects are compiled.
pub(super) struct Sources<'a> {
    pub library: &'a Library,
    pub particles: &'a mut Particles,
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
    offscreen: Offscreen,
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
    pub fn kind(
        &mut self,
        id: &str,
        Sources { library, particles }: Sources,
        problems: &mut Vec<Problem>,
    ) -> Result<usize, Error> {
        if let Some(&known) = self.by_id.get(id) {
            return Ok(known);
        }
        let mut herd = library.attachable(id)?;
        particles
            .queries_of(&herd)
            .iter()
            .try_for_each(|name| herd.borrow(name))?;
        let mut offscreen = Offscreen::new(&herd.description().clone(), |term| {
            let want = |name: &str| herd.borrow(name).and_then(|()| herd.input(name));
            Condition::new(term.as_ref()?, library, want, problems)
        });
        offscreen.has_effects_on_locators = herd.has_effects_on_locators();
        self.by_id.insert(id.to_owned(), self.kinds.len());
        self.kinds.push(Attachables {
            starts_effects: herd.starts_effects(),
            herd,
            items: Vec::new(),
            spellings: Spellings::default(),
            offscreen,
            is_active: false,
        });
        Ok(self.kinds.len() - 1)
    }

    /// Whether any of an entity's attachables asks to be posed outside the view.
    #[inline]
    pub fn needs_bones(&mut self, holder: &Actor, problems: &mut Vec<Problem>) -> bool {
        holder.equipment.iter().any(|equipped| {
            let Some(Attached { kind, entity }) = equipped.attached else {
                return false;
            };
            let Attachables {
                herd, offscreen, ..
            } = &mut self.kinds[kind];
            let (seed, slot) = (holder.seed, Some(equipped.slot));
            herd.row(entity).is_ok_and(|row| {
                offscreen.needs_bones(
                    Subject {
                        herd,
                        row,
                        seed,
                        slot,
                    },
                    problems,
                )
            })
        })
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
    pub fn introduce(&mut self, new: Attached, old: Option<Attached>) -> Result<(), Error> {
        for name in ["context.item_slot", "query.is_attached"] {
            self.set_value(new, name, Value::Missing)?;
        }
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

    /// A missing value gives a name back to the scene, which knows two of them without the holder.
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
        let value = match value {
            Value::Missing if input == spellings.resolve(herd, "context.item_slot")? => {
                items[row].slot.value()
            }
            Value::Missing if input == spellings.resolve(herd, "query.is_attached")? => {
                Value::Number(1.0)
            }
            value => value,
        };
        items[row].given.set(herd, entity, name, input, value)
    }
}
