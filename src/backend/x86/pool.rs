//! The constants that stand in front of a function's code.

use foldhash::HashMap;

use super::operand::Length;
use crate::value::cell::Cell;

#[derive(Default)]
pub(super) struct Pool {
    pub bytes: Vec<u8>,
    constants: HashMap<Cell, i32>,
    tables: HashMap<u32, i32>,
}

impl Pool {
    /// The offset of a constant: one lane where instructions can broadcast, or else a vector.
    pub fn constant(&mut self, cell: Cell, length: Length) -> i32 {
        let lanes = if length == Length::Zmm {
            1
        } else {
            length.bytes() as usize / 4
        };
        let place = || append(&mut self.bytes, &[cell.float(); 8][..lanes]);
        *self.constants.entry(cell).or_insert_with(place)
    }

    /// The offset of a table that fits a vector.
    pub fn table(&mut self, index: u32, entries: &[f32], length: Length) -> i32 {
        let mut lanes = entries.to_vec();
        lanes.resize(length.bytes() as usize / 4, 0.0);
        *self
            .tables
            .entry(index)
            .or_insert_with(|| append(&mut self.bytes, &lanes))
    }
}

fn append(bytes: &mut Vec<u8>, lanes: &[f32]) -> i32 {
    let start = bytes.len().next_multiple_of(size_of_val(lanes));
    bytes.resize(start, 0);
    bytes.extend(lanes.iter().flat_map(|lane| lane.to_le_bytes()));
    start as i32
}
