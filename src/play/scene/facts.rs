//! The inputs that a scene works out when something changes: from equipment, riding and the type.

use super::actor::Actor;
use super::slot::ItemSlot;
use crate::play::InputName;
use crate::value::Value;

/// The namespace of an identifier that has none.
const NAMESPACE: &str = "minecraft:";

pub(super) enum Fact {
    /// The same for all entities of the type.
    Constant(Value),
    /// The item in a slot, without its namespace.
    ItemName(ItemSlot),
    HasItem(ItemSlot),
    HasAttachable(ItemSlot),
    /// An empty name stands for an empty slot.
    ItemIsAny(ItemSlot, Vec<String>),
    ArmourCount,
    IsRiding,
    MountIsAny(Vec<String>),
    HasRider,
    HasPlayerRider,
}

impl Fact {
    /// `id` is the identifier of the entity's type.
    pub fn find(name: &InputName, id: &str) -> Option<Self> {
        let (arguments, first) = (name.arguments(), name.arguments().first());
        let listed = |skipped: usize| {
            Vec::from_iter(
                arguments
                    .iter()
                    .skip(skipped)
                    .filter_map(Value::text)
                    .map(in_full),
            )
        };
        Some(match name.name() {
            "query.get_equipped_item_name" => Self::ItemName(ItemSlot::of_argument(first)?),
            "query.is_item_equipped" => Self::HasItem(ItemSlot::of_argument(first)?),
            "query.equipped_item_is_attachable" => {
                Self::HasAttachable(ItemSlot::of_argument(first)?)
            }
            "query.is_item_name_any" => Self::ItemIsAny(ItemSlot::find(first?.text()?)?, listed(1)),
            "variable.is_holding_right" => Self::HasItem(ItemSlot::MAIN_HAND),
            "variable.is_holding_left" => Self::HasItem(ItemSlot::OFF_HAND),
            "query.has_head_gear" => Self::HasItem(ItemSlot::HEAD),
            "query.has_armor_slot" => Self::HasItem(ItemSlot::armour(first?.number())?),
            "query.equipment_count" => Self::ArmourCount,
            "query.is_riding" => Self::IsRiding,
            "query.is_riding_any_entity_of_type" => Self::MountIsAny(listed(0)),
            "query.has_rider" => Self::HasRider,
            "query.has_player_rider" => Self::HasPlayerRider,
            // An attachable reads these two of its holder.
            "query.owner_identifier" => Self::Constant(id.into()),
            "query.is_owner_identifier_any" => {
                Self::Constant(f32::from(listed(0).contains(&in_full(id))).into())
            }
            "query.is_attached" => Self::Constant(Value::Number(0.0)),
            _ => return None,
        })
    }

    pub fn of(&self, actor: &Actor) -> Value {
        let item = |slot: ItemSlot| actor.equipped(slot).map_or("", |it| &it.item);
        let is_any = |ids: &[String], id: &str| ids.iter().any(|it| it == id);
        let is_true = match *self {
            Self::Constant(ref value) => return value.clone(),
            Self::ItemName(slot) => {
                return item(slot)
                    .split_once(':')
                    .map_or("", |(_, name)| name)
                    .into();
            }
            Self::ArmourCount => {
                let armour = actor.equipment.iter().filter(|it| !it.slot.is_hand());
                return Value::Number(armour.count() as f32);
            }
            Self::HasItem(slot) => actor.equipped(slot).is_some(),
            Self::HasAttachable(slot) => {
                actor.equipped(slot).is_some_and(|it| it.attached.is_some())
            }
            Self::ItemIsAny(slot, ref items) => is_any(items, item(slot)),
            Self::IsRiding => actor.mount.is_some(),
            Self::MountIsAny(ref ids) => actor.mount.as_ref().is_some_and(|it| is_any(ids, &it.id)),
            Self::HasRider => !actor.riders.is_empty(),
            Self::HasPlayerRider => actor.riders.iter().any(|it| &*it.id == "minecraft:player"),
        };
        Value::Number(is_true.into())
    }
}

/// An identifier in lower case, with its namespace.
pub(super) fn in_full(id: &str) -> String {
    let namespace = if id.is_empty() || id.contains(':') {
        ""
    } else {
        NAMESPACE
    };
    format!("{namespace}{id}").to_ascii_lowercase()
}
