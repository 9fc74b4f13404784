//! What a context keeps outside its cells.

use foldhash::HashMap;

use crate::base::error::Error;
use crate::base::limits::{Limits, exceeded};
use crate::value::Value;
use crate::value::size::{Excess, Size};

/// Under a boxed slot, its value. Under a struct's slot, the members that have no slot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overflow {
    values: HashMap<u32, (Value, Size)>,
    size: Size,
    /// Set by every change that is more than one plain cell replacing another.
    pub reshaped: bool,
}

impl Overflow {
    pub fn get(&self, slot: u32) -> Option<&Value> {
        self.values.get(&slot).map(|(value, _)| value)
    }

    /// How many slots have something here.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &Value)> {
        self.values.iter().map(|(&slot, (value, _))| (slot, value))
    }

    pub(super) fn size_at(&self, slot: u32) -> Size {
        let kept = self.values.get(&slot);
        kept.map(|&(_, size)| size).unwrap_or_default()
    }

    /// What it would take to keep a value that is known to be within the limits.
    pub(super) fn size_for(value: &Value) -> Size {
        let mut size = value
            .size_within(usize::MAX, usize::MAX)
            .unwrap_or_default();
        // The table is about half full after it has grown.
        size.bytes += 2 * size_of::<(u32, (Value, Size))>();
        size
    }

    pub(super) fn check_room(
        &self,
        freed: Size,
        added: Size,
        limits: &Limits,
    ) -> Result<(), Error> {
        let (size, what) = (self.size - freed + added, "what the variables keep");
        if size.values > limits.stored_values {
            Err(exceeded(what, "stored_values", limits.stored_values))
        } else if size.bytes > limits.stored_bytes {
            Err(exceeded(what, "stored_bytes", limits.stored_bytes))
        } else {
            Ok(())
        }
    }

    pub(super) fn insert(&mut self, slot: u32, value: Value, size: Size) {
        self.size = self.size + size;
        self.values.insert(slot, (value, size));
    }

    pub(super) fn remove(&mut self, slot: u32) {
        if let Some((_, size)) = self.values.remove(&slot) {
            self.size = self.size - size;
        }
    }
}

/// Checks that a value is within the limits on one value.
pub(crate) fn measure(value: &Value, limits: &Limits) -> Result<Size, Error> {
    value
        .size_within(limits.struct_depth, limits.stored_values)
        .map_err(|excess| past_limit(excess, limits))
}

pub(super) fn past_limit(excess: Excess, limits: &Limits) -> Error {
    match excess {
        Excess::Depth => {
            let what = "the depth of a struct or array";
            exceeded(what, "struct_depth", limits.struct_depth)
        }
        Excess::Values => exceeded("the size of a value", "stored_values", limits.stored_values),
    }
}
