//! One thread's memory for one plan.
#![allow(unsafe_code)]

use crate::backend::kernels::{Chunk, LANES};
use crate::batch::columns::Pointer;
use crate::compile::Vectorised;
use crate::value::cell::Cell;
use crate::vector::{Place, Uniform};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Aligned(Chunk);

/// All that a generated loop needs besides its entries: room to spill, a header, and the uniforms.
pub(in crate::batch) struct LoopMemory {
    chunks: Vec<Aligned>,
    header: usize,
    has_uniforms: bool,
}

impl LoopMemory {
    pub fn new(plan: &Vectorised) -> Self {
        let loops = plan
            .stages
            .iter()
            .filter_map(|stage| stage.generated.as_ref());
        let spills = loops.map(|code| code.spill_bytes().div_ceil(size_of::<Aligned>()));
        let (header, uniforms) = (spills.max().unwrap_or(0), &plan.schedule.uniforms);
        let mut chunks = vec![Aligned([0.0; LANES]); header + 1 + uniforms.len()];
        for (chunk, uniform) in chunks[header + 1..].iter_mut().zip(uniforms) {
            if let Uniform::Constant(cell) = uniform {
                chunk.0.fill(cell.float());
            }
        }
        Self {
            chunks,
            header,
            has_uniforms: false,
        }
    }

    /// What a generated loop takes as its memory. The uniforms follow this chunk.
    #[inline]
    pub fn header(&mut self) -> *mut f32 {
        self.chunks.as_mut_ptr().wrapping_add(self.header).cast()
    }

    /// Computes the uniforms that are not constants.
    #[inline]
    pub fn set_uniforms(&mut self, plan: &Vectorised, cells: &[Cell]) {
        // They mostly stay as they were, and then so does all that follows from them.
        let is_same = |it: &(u32, Uniform)| match it.1 {
            Uniform::Slot(slot) => self.uniform(it.0)[0].to_bits() == cells[slot as usize].bits(),
            _ => true,
        };
        if plan.varying.iter().all(is_same) && self.has_uniforms {
            return;
        }
        self.has_uniforms = true;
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
        let index = self.header + 1 + uniform as usize;
        assert!(index < self.chunks.len());
        // SAFETY: the index is in bounds. Borrowing one chunk alone keeps pointers to the others valid.
        unsafe { &mut (*self.chunks.as_mut_ptr().add(index)).0 }
    }
}

/// Each block in it has room for a chunk past its last row, since kernels work in whole chunks.
pub(in crate::batch) struct Worker {
    /// The schedule's entries. Those of the columns are set for each block.
    pub entries: Vec<Pointer>,
    /// The same, with a staging block in place of each column.
    pub staged: Vec<Pointer>,
    pub memory: LoopMemory,
    /// The [header](LoopMemory::header) of `memory`.
    pub header: Pointer,
    /// A block with all ones for each row that runs.
    mask: Pointer,
    columns: usize,
    block_len: usize,
    first_uniform: usize,
    /// Reached only through the pointers.
    _blocks: Vec<Aligned>,
}

impl Worker {
    pub fn new(plan: &Vectorised) -> Self {
        let (schedule, block_chunks) = (&plan.schedule, plan.block_rows / LANES + 1);
        let first_uniform = schedule.entry(Place::Uniform(0));
        let mut blocks = vec![Aligned([0.0; LANES]); (first_uniform + 1) * block_chunks];
        let mut memory = LoopMemory::new(plan);
        let (start, header) = (blocks.as_mut_ptr(), memory.header());
        let block = |block: usize| Pointer(start.wrapping_add(block * block_chunks).cast());
        let uniform = |uniform: usize| Pointer(header.wrapping_add((1 + uniform) * LANES));
        let staged: Vec<Pointer> = (0..first_uniform)
            .map(block)
            .chain((0..schedule.uniforms.len()).map(uniform))
            .collect();
        Self {
            entries: staged.clone(),
            staged,
            memory,
            header: Pointer(header),
            mask: block(first_uniform),
            columns: schedule.columns,
            block_len: block_chunks * LANES,
            first_uniform,
            _blocks: blocks,
        }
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
