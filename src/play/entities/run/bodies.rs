//! Which geometry each entity has, and its matrices.

use std::ops::Range;

use super::held::Held;
use super::poses::Poses;
use crate::backend::kernels::Width;
use crate::play::entities::program::{Part, Program};
use crate::play::entities::rig::Rig;
use crate::play::entities::skin::Skin;
use crate::play::entities::store::{Lanes, Operand, Store, TILE, chunks};
use crate::play::skeleton::Matrix;
use crate::play::skeleton::affine::IDENTITY;
use crate::play::skeleton::local_to_model::{BoundSkeleton, ByBone, ByEntity, Scratch};
use crate::value::cell::Cell;

/// A skin on one entity.
pub(in crate::play::entities) struct Worn {
    pub skin: Skin,
    pub rig: Rig,
    /// For each of the type's drawings.
    pub parts: Vec<Vec<Part>>,
    pub matrices: Vec<Matrix>,
}

/// What few entities have.
#[derive(Default)]
struct Extras {
    worn: Option<Worn>,
    held: Option<Held>,
}

#[derive(Default)]
struct Posed {
    skeleton: BoundSkeleton,
    /// By tile, the matrices of one row after another. A tile has room for a multiple of four rows.
    tiles: Vec<Vec<Matrix>>,
}

impl Posed {
    /// The matrices from a row on to the end of its tile.
    #[inline(always)]
    fn starting_at(&mut self, row: usize) -> &mut [Matrix] {
        &mut self.tiles[row / TILE][row % TILE * self.skeleton.len()..]
    }
}

pub(in crate::play::entities) struct Bodies {
    /// By the index of a rig. Only those whose matrices are made have anything.
    posed: Vec<Posed>,
    /// By row. None of them has any until one has.
    extras: Vec<Option<Box<Extras>>>,
    /// By row, whether nobody needs its matrices, and of how many that is so.
    is_hidden: Vec<bool>,
    hidden_count: usize,
    /// By row, the index of the rig that its columns of rig values are for.
    bound: Vec<Cell>,
    width: Width,
    scratch: Scratch,
    anchors: Vec<Option<Matrix>>,
}

impl Bodies {
    pub fn new(program: &Program, width: Width) -> Self {
        let mut posed = Vec::from_iter(program.rigs.list.iter().map(|_| Posed::default()));
        for &(index, _) in &program.outputs.skeletons {
            let rig = &program.rigs.list[index];
            posed[index].skeleton = BoundSkeleton::new(
                &rig.geometry.skeleton,
                &rig.joints,
                &program.layout.pose_columns,
            );
        }
        Self {
            posed,
            extras: Vec::new(),
            is_hidden: Vec::new(),
            hidden_count: 0,
            bound: Vec::new(),
            width,
            scratch: Scratch::default(),
            anchors: Vec::new(),
        }
    }

    pub fn push(&mut self, program: &Program) {
        let row = self.bound.len();
        self.is_hidden.push(false);
        self.bound.push(Cell::from(program.rigs.default as f32));
        if !self.extras.is_empty() {
            self.extras.push(None);
        }
        for &(rig, _) in &program.outputs.skeletons {
            let Posed { skeleton, tiles } = &mut self.posed[rig];
            let bones = skeleton.len();
            tiles.resize_with(tiles.len().max(row / TILE + 1), Vec::new);
            let (tile, room) = (
                &mut tiles[row / TILE],
                (row % TILE + 1).next_power_of_two().max(4) * bones,
            );
            if tile.len() < room {
                tile.reserve_exact(room - tile.len());
                tile.resize(room, IDENTITY);
            }
            tile[row % TILE * bones..][..bones].fill(IDENTITY);
            self.scratch.reserve(bones, true);
        }
    }

    /// Moves the last row into the place of another.
    pub fn swap_remove(&mut self, program: &Program, row: usize) {
        self.bound.swap_remove(row);
        self.hidden_count -= usize::from(self.is_hidden.swap_remove(row));
        if !self.extras.is_empty() {
            self.extras.swap_remove(row);
        }
        let last = self.bound.len();
        for &(rig, _) in &program.outputs.skeletons {
            let Posed { skeleton, tiles } = &mut self.posed[rig];
            let bones = skeleton.len();
            for bone in 0..bones {
                tiles[row / TILE][row % TILE * bones + bone] =
                    tiles[last / TILE][last % TILE * bones + bone];
            }
            // One spare tile stays, so that a count that hovers does not allocate.
            tiles.truncate(last / TILE + 2);
        }
    }

    fn extras(&mut self, row: usize) -> &mut Extras {
        self.extras.resize_with(self.bound.len(), || None);
        self.extras[row].get_or_insert_default()
    }

    #[inline]
    pub fn worn(&self, row: usize) -> Option<&Worn> {
        self.extras.get(row)?.as_ref()?.worn.as_ref()
    }

    pub fn wear(&mut self, row: usize, worn: Option<Worn>) {
        self.scratch
            .reserve(worn.as_ref().map_or(0, |it| it.matrices.len()), false);
        let extras = self.extras(row);
        extras.worn = worn;
        extras.held.iter_mut().for_each(Held::forget);
    }

    /// A hidden entity keeps the matrices that it had.
    pub fn hide(&mut self, row: usize, is_hidden: bool) {
        let was_hidden = std::mem::replace(&mut self.is_hidden[row], is_hidden);
        self.hidden_count = self.hidden_count + usize::from(is_hidden) - usize::from(was_hidden);
    }

    pub fn held(&mut self, row: usize) -> &mut Held {
        self.extras(row).held.get_or_insert_default()
    }

    pub fn all_held(&mut self) -> impl Iterator<Item = &mut Held> {
        self.extras
            .iter_mut()
            .flatten()
            .filter_map(|extras| extras.held.as_mut())
    }

    /// The rig with an index, or the entity's skin if that stands in for it.
    #[inline]
    pub fn rig<'a>(&'a self, program: &'a Program, index: usize, row: usize) -> Option<&'a Rig> {
        match self.worn(row) {
            Some(worn) if index == program.rigs.default => Some(&worn.rig),
            _ => program.rigs.list.get(index),
        }
    }

    /// The matrices of that rig, or none if no step makes them.
    #[inline]
    pub fn matrices(&self, program: &Program, index: usize, row: usize) -> &[Matrix] {
        if let Some(worn) = self.worn(row).filter(|_| index == program.rigs.default) {
            return &worn.matrices;
        }
        let Some(&skeleton) = program.rigs.skeletons.get(index) else {
            return &[];
        };
        let Posed { skeleton, tiles } = &self.posed[skeleton];
        let (tile, bones) = (tiles.get(row / TILE), skeleton.len());
        tile.map_or(&[], |tile| &tile[row % TILE * bones..][..bones])
    }

    /// Brings the rig values of the rows whose geometry has changed up to date.
    pub fn bind_changed(&mut self, program: &Program, store: &mut Store, rows: Range<usize>) {
        let Some(column) = program.outputs.rig.column() else {
            return;
        };
        let (chosen, bound) = (store.cells(column, rows.clone()), &self.bound[rows.clone()]);
        // Without an early exit, this vectorises.
        if chosen
            .iter()
            .zip(bound)
            .fold(false, |any, (a, b)| any | (a != b))
        {
            for row in rows {
                if store.get(column, row) != self.bound[row] {
                    self.bind(program, store, row);
                }
            }
        }
    }

    /// Fills an entity's columns of rig values.
    pub fn bind(&mut self, program: &Program, store: &mut Store, row: usize) {
        self.bound[row] = store.read(program.outputs.rig, row);
        let own = self.bound[row].number() as usize;
        for (column, value) in &program.layout.rig_values {
            let index = program
                .rigs
                .queryable
                .filter(|_| value.is_query())
                .unwrap_or(own);
            let number = value.of(self.rig(program, index, row), &program.layout.joints);
            store.table.at_mut(*column as usize)[row] = Cell::from(number);
        }
    }

    /// Makes the matrices of the rows of one tile.
    #[inline]
    pub fn pose(
        &mut self,
        program: &Program,
        store: &Store,
        poses: &mut Poses,
        rows: Range<usize>,
    ) {
        let is_plain = self.extras.is_empty() && self.hidden_count == 0;
        for &(rig, gate) in &program.outputs.skeletons {
            if is_plain && rows.len() == 1 {
                if store.read(gate, rows.start) != Cell::ZERO {
                    self.by_bone_alone(program, store, poses, rig, rows.start);
                }
            } else if is_plain && !poses.is_used() {
                self.pose_together(program, store, poses, (rig, gate), rows.clone());
            } else {
                self.pose_mixed(program, store, poses, (rig, gate), rows.clone());
            }
        }
        if !self.extras.is_empty() {
            self.pose_skins(program, store, poses, rows);
        }
    }

    /// For entities whose poses are all in the herd's columns. It takes each stretch of chunks in which
    /// any needs a rig's matrices.
    #[inline(always)]
    fn pose_together(
        &mut self,
        program: &Program,
        store: &Store,
        poses: &mut Poses,
        (rig, gate): (usize, Operand),
        mut rows: Range<usize>,
    ) {
        while let Some(stretch) = store.next_open_chunks(gate, &mut rows) {
            if !self.by_entity(store, rig, stretch.clone()) {
                std::hint::cold_path();
                stretch.for_each(|row| self.by_bone_alone(program, store, poses, rig, row));
            }
        }
    }

    #[inline(never)]
    fn pose_mixed(
        &mut self,
        program: &Program,
        store: &Store,
        poses: &mut Poses,
        (rig, gate): (usize, Operand),
        rows: Range<usize>,
    ) {
        for chunk in chunks(rows) {
            let open = store.open(gate, chunk.clone()).0;
            let (mut needed, own) = self.sort_rows(program, rig, poses, open, chunk.start);
            let shared = needed & !own;
            // For one entity, a bone in each lane is faster.
            if shared.count_ones() as usize > 1 && self.by_entity(store, rig, chunk.clone()) {
                needed &= own;
            }
            for row in Lanes(needed).map(|lane| chunk.start + lane) {
                match self.extras.is_empty() {
                    true => self.by_bone_alone(program, store, poses, rig, row),
                    false => self.by_bone(program, store, poses, Some(rig), row),
                }
            }
        }
    }

    #[inline(never)]
    fn pose_skins(
        &mut self,
        program: &Program,
        store: &Store,
        poses: &mut Poses,
        rows: Range<usize>,
    ) {
        for row in rows {
            if self.worn(row).is_some() && !self.is_hidden[row] {
                self.by_bone(program, store, poses, None, row);
            }
        }
    }

    /// For an entity that has no skin and no holder.
    #[inline(never)]
    fn by_bone_alone(
        &mut self,
        program: &Program,
        store: &Store,
        poses: &mut Poses,
        index: usize,
        row: usize,
    ) {
        let rig = &program.rigs.list[index];
        let skeleton = &rig.geometry.skeleton;
        self.width.run(ByBone {
            skeleton,
            joints: &rig.joints,
            pose: poses.total(row, &program.layout, store),
            anchors: &[],
            scratch: &mut self.scratch,
            matrices: self.posed[index].starting_at(row),
        });
    }

    /// Of a chunk's open rows, as bits: those that need a skeleton's matrices, and those of which not
    /// everything is in the herd's columns.
    #[inline]
    fn sort_rows(
        &self,
        program: &Program,
        skeleton: usize,
        poses: &Poses,
        open: u32,
        first: usize,
    ) -> (u32, u32) {
        let (mut needed, mut own, mut left) = (open, 0, open);
        while left != 0 {
            let (bit, row) = (
                left & left.wrapping_neg(),
                first + left.trailing_zeros() as usize,
            );
            let extras = self.extras.get(row).and_then(Option::as_deref);
            let is_replaced = || program.rigs.serves_only_default(skeleton);
            if self.is_hidden[row] || extras.is_some_and(|it| it.worn.is_some() && is_replaced()) {
                needed &= !bit;
            } else if poses.is_sampled(row) || extras.is_some_and(|it| it.held.is_some()) {
                own |= bit;
            }
            left &= !bit;
        }
        (needed, own)
    }

    /// Gives false if something overflowed.
    #[inline]
    fn by_entity(&mut self, store: &Store, index: usize, rows: Range<usize>) -> bool {
        let Posed { skeleton, tiles } = &mut self.posed[index];
        self.width.run(ByEntity {
            skeleton,
            table: &store.table,
            scratch: &mut self.scratch,
            matrices: &mut tiles[rows.start / TILE][rows.start % TILE * skeleton.len()..],
            rows,
        })
    }

    /// Without the index of a rig, it makes the matrices of the entity's skin.
    #[inline]
    fn by_bone(
        &mut self,
        program: &Program,
        store: &Store,
        poses: &mut Poses,
        index: Option<usize>,
        row: usize,
    ) {
        let extras = self.extras.get_mut(row).and_then(Option::as_deref_mut);
        let (worn, held) = extras.map_or((None, None), |it| (it.worn.as_mut(), it.held.as_mut()));
        let (rig, matrices) = match (index, worn) {
            (Some(index), _) => (
                &program.rigs.list[index],
                self.posed[index].starting_at(row),
            ),
            (None, Some(worn)) => (&worn.rig, &mut worn.matrices[..]),
            (None, None) => return,
        };
        let anchors = held.map_or(&[][..], |held| {
            held.anchors(rig, program, store, row, &mut self.anchors);
            &self.anchors
        });
        self.width.run(ByBone {
            skeleton: &rig.geometry.skeleton,
            joints: &rig.joints,
            pose: poses.total(row, &program.layout, store),
            anchors,
            scratch: &mut self.scratch,
            matrices,
        });
    }
}
