//! A batch whose columns are fixed once, as places in sheets of columns that lie end to end.
//!
//! A player runs many functions with many columns over few rows, where giving each column anew
//! would cost more than the run.

use super::columns::{Columns, Pointer, Strided, binding};
use super::{Batch, Rows};
use crate::ir::{Column, Inst};
use crate::runtime::context::Context;
use crate::runtime::host::Host;
use crate::value::cell::Cell;
use crate::vector::{Binding, Port};

/// A slot's column in a sheet.
#[derive(Clone, Copy)]
pub(crate) struct SheetColumn {
    pub slot: u32,
    /// How many columns lie before it.
    pub index: u32,
    pub kind: Column,
}

pub(crate) struct SheetBatch<H: Host, const N: usize> {
    /// Its bindings are never changed.
    batch: Batch<H>,
    /// The index of each column, sheet by sheet.
    indices: Vec<u32>,
    /// For each sheet, how many of its columns are bound, and how many it must have.
    sheets: [(usize, usize); N],
    outputs: usize,
}

impl<H: Host, const N: usize> SheetBatch<H, N> {
    /// Each row's first `outputs` outputs go to one record. Each sheet's columns must be in order.
    pub fn new(mut batch: Batch<H>, sheets: &[Vec<SheetColumn>; N], outputs: usize) -> Self {
        let is_increasing = |sheet: &Vec<SheetColumn>| sheet.is_sorted_by(|a, b| a.index < b.index);
        assert!(sheets.iter().all(is_increasing));
        let generic = &batch.compiled.generic;
        let count_of = |is_kind: fn(&&Inst) -> bool| generic.insts.iter().filter(is_kind).count();
        let is_whole_result = count_of(|inst| matches!(inst, Inst::This(_))) == 0
            && count_of(|inst| matches!(inst, Inst::Output(..))) == outputs;
        let (all, columns) = (sheets.iter().flatten(), &mut batch.columns);
        let slots = all
            .clone()
            .map(|it| Binding::new(Port::Slot(it.slot), it.kind));
        let fields = (0..outputs as u32).map(|output| binding::<f32>(Port::Output(output), true));
        *columns = Columns::default();
        columns.bindings.extend(slots.chain(fields));
        let count = columns.bindings.len();
        columns
            .pointers
            .resize(count, Pointer(std::ptr::null_mut()));
        columns.strided.extend((outputs > 1).then_some(Strided {
            columns: count - outputs..count,
            stride: outputs,
            is_whole_result,
        }));
        let extent = |sheet: &Vec<SheetColumn>| sheet.last().map_or(0, |it| it.index as usize + 1);
        Self {
            batch,
            indices: all.map(|column| column.index).collect(),
            sheets: sheets.each_ref().map(|sheet| (sheet.len(), extent(sheet))),
            outputs,
        }
    }

    pub fn batch(&self) -> &Batch<H> {
        &self.batch
    }

    pub fn context_mut(&mut self) -> &mut Context {
        &mut self.batch.context
    }

    /// Begins a run of `count` rows, over columns that start `stride` cells apart. Add no others.
    #[inline]
    pub fn rows<'a>(
        &'a mut self,
        count: usize,
        sheets: [&'a mut [Cell]; N],
        stride: usize,
        records: &'a mut [f32],
    ) -> Rows<'a, H> {
        // A run trusts that each pointer has `count` rows behind it, and that no two columns meet.
        assert!(count <= stride && count.checked_mul(self.outputs) == Some(records.len()));
        assert!(self.batch.columns.pointers.len() == self.indices.len() + self.outputs);
        let (mut pointers, mut indices) = (&mut self.batch.columns.pointers[..], &self.indices[..]);
        for (sheet, (bound, extent)) in sheets.into_iter().zip(self.sheets) {
            assert!(extent.saturating_mul(stride) <= sheet.len());
            let start: *mut f32 = sheet.as_mut_ptr().cast();
            for (pointer, &index) in pointers.iter_mut().zip(&indices[..bound]) {
                *pointer = Pointer(start.wrapping_add(index as usize * stride));
            }
            (pointers, indices) = (&mut pointers[bound..], &indices[bound..]);
        }
        let start = records.as_mut_ptr();
        for (field, pointer) in pointers.iter_mut().enumerate() {
            *pointer = Pointer(start.wrapping_add(field));
        }
        Rows::as_before(&mut self.batch, count)
    }
}
