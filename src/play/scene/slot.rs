//! Where an item is held or worn, and what Molang calls those places.

use std::sync::LazyLock;

use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::value::Value;

/// Each slot as `c.item_slot` has it, and as commands and `q.is_item_name_any` do.
const NAMES: [[&str; 2]; 7] = [
    ["main_hand", "slot.weapon.mainhand"],
    ["off_hand", "slot.weapon.offhand"],
    ["head", "slot.armor.head"],
    ["chest", "slot.armor.chest"],
    ["legs", "slot.armor.legs"],
    ["feet", "slot.armor.feet"],
    ["body", "slot.armor.body"],
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ItemSlot(usize);

impl ItemSlot {
    pub const MAIN_HAND: Self = Self(0);
    pub const OFF_HAND: Self = Self(1);
    pub const HEAD: Self = Self(2);

    pub fn find(name: &str) -> Option<Self> {
        let is_it = |names: &[&str; 2]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        NAMES.iter().position(is_it).map(Self)
    }

    pub fn parse(name: &str) -> Result<Self, Error> {
        Self::find(name).ok_or_else(|| {
            let message = format!("there is no slot {}", quoted(name));
            let help = format!("the slots are {}", NAMES.map(|[name, _]| name).join(", "));
            Error::new(ErrorKind::Usage, message).help(help)
        })
    }

    /// The slot that a query's argument names, or the hand that it numbers. With none, the main hand.
    pub fn of_argument(argument: Option<&Value>) -> Option<Self> {
        match argument {
            None | Some(Value::Number(0.0)) => Some(Self::MAIN_HAND),
            Some(Value::Number(1.0)) => Some(Self::OFF_HAND),
            Some(other) => Self::find(other.text()?),
        }
    }

    /// The piece of armour with a number, from the head's 0 on.
    pub fn armour(number: f32) -> Option<Self> {
        (0.0..5.0)
            .contains(&number)
            .then(|| Self(Self::HEAD.0 + number as usize))
    }

    pub fn is_hand(self) -> bool {
        self < Self::HEAD
    }

    /// The holder's bone that a hand's item is in.
    pub fn bone(self) -> Option<&'static str> {
        ["rightitem", "leftitem"].get(self.0).copied()
    }

    pub fn name(self) -> &'static str {
        NAMES[self.0][0]
    }

    /// `c.item_slot`
    pub fn value(self) -> Value {
        static VALUES: LazyLock<[Value; 7]> =
            LazyLock::new(|| NAMES.map(|[name, _]| Value::from(name)));
        VALUES[self.0].clone()
    }
}
