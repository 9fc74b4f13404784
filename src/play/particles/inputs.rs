//! The values that the host and an entity give to an emitter.

use super::effect::Effect;
use super::record::OnEntity;
use super::rules::Query;
use super::turn::Shared;
use crate::base::error::Error;
use crate::value::Value;
use crate::value::cell::Cell;

/// The bytes that each emitter adds to the heap's room, so that its limit is no limit on their number.
const ROOM_PER_EMITTER: usize = 1024;

impl Effect {
    /// The cells that a value gives to a slot and to its members. A struct's own cell has a box with
    /// the members that have no slot.
    pub fn cells(
        &self,
        slot: u32,
        value: &Value,
    ) -> Result<impl Iterator<Item = (u32, Cell)> + use<>, Error> {
        let (registry, mut cells, mut own) = (&self.engine.registry, Vec::new(), None);
        let (tree, mut parts, mut first) =
            (&registry.names().tree, Vec::new(), Some((slot, value)));
        while let Some((slot, value)) = first.take().or_else(|| parts.pop()) {
            parts.extend(
                tree.members(slot)
                    .map(|(name, member)| (member, value.member(name))),
            );
            let cell = match value {
                Value::Struct(_) if self.emitters.table.index(slot).is_none() => Cell::UNSET,
                Value::Struct(members) => {
                    let rest = members
                        .iter()
                        .filter(|(name, _)| tree.find(Some(slot), name).is_none());
                    let rest = Vec::from_iter(rest.map(|(name, part)| (name, part.clone())));
                    if rest.is_empty() {
                        Cell::UNSET
                    } else {
                        registry.hold(&Value::structure(rest))?
                    }
                }
                other => registry.hold(other)?,
            };
            // A value without members takes no allocation.
            match own {
                None => own = Some((slot, cell)),
                Some(_) => cells.push((slot, cell)),
            }
        }
        Ok(own.into_iter().chain(cells))
    }

    /// Frees the strings and the boxes that nothing has any longer, once there are enough of them.
    #[inline]
    pub fn collect_if_due(&self, shared: &Shared) {
        let (texts, tables) = (
            &self.engine.registry.texts,
            [&self.emitters.table, &self.pool.table],
        );
        let cells = || {
            tables
                .iter()
                .map(|table| table.len() * table.columns().len())
                .sum()
        };
        if texts.is_collection_due(cells) && shared.handed.is_empty() {
            let extras = self
                .emitters
                .records
                .iter()
                .filter_map(|record| record.extras.as_deref());
            let kept = extras.flat_map(|extras| {
                let inputs = extras
                    .entity
                    .iter()
                    .flat_map(|entity| &entity.script_inputs);
                extras
                    .given
                    .values()
                    .copied()
                    .chain(inputs.map(|&(_, cell)| cell))
            });
            let memos = self
                .pool
                .scans
                .iter()
                .flatten()
                .flat_map(|scan| scan.memo.cells());
            texts.collect(
                tables
                    .into_iter()
                    .flat_map(|table| table.values())
                    .chain(kept)
                    .chain(memos),
            );
            texts.set_extra_room(self.emitters.table.len().saturating_mul(ROOM_PER_EMITTER));
        }
    }

    /// Gives an emitter's variable or input a value from the host, which outlasts its loops.
    pub fn give(&mut self, row: usize, slot: u32, value: &Value) -> Result<(), Error> {
        for (slot, cell) in self.cells(slot, value)? {
            self.set(row, slot, cell);
            let record = &mut self.emitters.records[row];
            if self.rules.is_looping && record.loops && self.rules.pack_variables.contains(&slot) {
                record
                    .extras
                    .get_or_insert_default()
                    .given
                    .insert(slot, cell);
            }
        }
        Ok(())
    }

    pub fn set(&mut self, row: usize, slot: u32, cell: Cell) {
        if self.emitters.records[row].particles > 0 && self.emitters.table.get(slot, row) != cell {
            self.emitters.stale.mark(&[slot]);
        }
        self.emitters.table.admit(slot, row, cell);
    }

    /// Gives an emitter the scale and the queries of an entity.
    pub fn read_entity(&mut self, row: usize, entity: &OnEntity) {
        self.set(row, self.rules.slots.entity_scale, entity.scale.into());
        for index in 0..self.rules.queries.len() {
            let Query { name, slots } = &self.rules.queries[index];
            if let Ok(at) = entity.queries.binary_search_by(|it| it.0.cmp(name)) {
                let cells = self
                    .cells(slots[0], &entity.queries[at].1)
                    .into_iter()
                    .flatten();
                cells.for_each(|(slot, cell)| self.set(row, slot, cell));
            }
        }
    }
}
