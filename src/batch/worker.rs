//! One thread's memory for one plan.
#![allow(unsafe_code)]

use super::columns::Pointer;
use crate::backend::kernels::{Chunk, LANES};
use crate::compile::Vectorised;
use crate::value::cell::Cell;
use crate::vector::{Place, Uniform};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Aligned(Chunk);

/// Each block in it has room for a chunk past its last row, since kernels work in whole chunks.
pub(super) struct Worker {
    /// The schedule's entries. Those of the columns are set for each block.
    pub entries: Vec<Pointer>,
    /// The same, with a staging block in place of each column.
    pub staged: Vec<Pointer>,
    /// What a generated loop takes as its memory. The uniforms follow this chunk.
    pub header: Pointer,
    /// A block with all ones for each row that runs.
    mask: Pointer,
    columns: usize,
    block_len: usize,
    first_uniform: usize,
    /// Reached only through the pointers.
    _memory: Vec<Aligned>,
}

impl Worker {
    pub fn new(plan: &Vectorised) -> Self {
        let schedule = &plan.schedule;
        let loops = plan
            .stages
            .iter()
            .filter_map(|stage| stage.generated.as_ref());
        let header = loops
            .map(|code| code.spill_bytes().div_ceil(size_of::<Aligned>()))
            .max()
            .unwrap_or(0);
        let (first_block, block_chunks) = (
            header + 1 + schedule.uniforms.len(),
            plan.block_rows / LANES + 1,
        );
        let first_uniform = schedule.entry(Place::Uniform(0));
        let mut memory =
            vec![Aligned([0.0; LANES]); first_block + (first_uniform + 1) * block_chunks];
        for (chunk, uniform) in memory[header + 1..].iter_mut().zip(&schedule.uniforms) {
            if let Uniform::Constant(cell) = uniform {
                chunk.0.fill(cell.float());
            }
        }

        let start = memory.as_mut_ptr();
        let chunk = |chunk: usize| Pointer(start.wrapping_add(chunk).cast());
        let block = |block: usize| chunk(first_block + block * block_chunks);
        let staged: Vec<Pointer> = (0..first_uniform)
            .map(block)
            .chain((header + 1..first_block).map(chunk))
            .collect();
        Self {
            entries: staged.clone(),
            staged,
            header: chunk(header),
            mask: block(first_uniform),
            columns: schedule.columns,
            block_len: block_chunks * LANES,
            first_uniform,
            _memory: memory,
        }
    }

    /// Computes the uniforms that are not constants.
    #[inline]
    pub fn set_uniforms(&mut self, plan: &Vectorised, cells: &[Cell]) {
        for &(index, uniform) in &plan.varying {
            let value = match uniform {
                Uniform::Constant(cell) => cell.float(),
                Uniform::Slot(slot) => cells[slot as usize].float(),
                Uniform::Apply(op, operands) => {
                    op.apply(operands.map(|operand| self.uniform(operand)[0]))
                }
                Uniform::Lookup(table, position) => {
                    plan.schedule.tables[table as usize].at(self.uniform(position)[0])
                }
            };
            self.uniform(index).fill(value);
        }
    }

    #[inline]
    pub fn uniform(&mut self, uniform: u32) -> &mut Chunk {
        // SAFETY: the entry points at a chunk of the worker's memory, which `self` has borrowed.
        unsafe { &mut *self.staged[self.first_uniform + uniform as usize].0.cast() }
    }

    /// The block behind an entry that is neither a column's nor a uniform's.
    pub fn block(&mut self, entry: usize) -> &mut [f32] {
        assert!((self.columns..self.first_uniform).contains(&entry));
        // SAFETY: the entry points at a block of the worker's memory, which `self` has borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.staged[entry].0, self.block_len) }
    }

    /// The block that stands in for a column.
    pub fn staging(&mut self, column: usize) -> &mut [f32] {
        assert!(column < self.columns);
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.staged[column].0, self.block_len) }
    }

    pub fn is_in_mask(&self, index: usize) -> bool {
        assert!(index < self.block_len);
        // SAFETY: the index is within the mask's block.
        unsafe { self.mask.0.cast::<Cell>().add(index).read() != Cell::FALSE }
    }

    pub fn mask(&mut self) -> &mut [Cell] {
        // SAFETY: as above. A cell is an `f32` in memory.
        unsafe { std::slice::from_raw_parts_mut(self.mask.0.cast(), self.block_len) }
    }
}
