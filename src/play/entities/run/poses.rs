//! Each entity's own part of its pose, and how that meets the part in the herd's columns.

use std::ops::Range;

use super::meter::Meter;
use crate::backend::kernels::Width;
use crate::backend::simd::{Routine, Simd};
use crate::math::sanitise_one;
use crate::play::entities::program::{Code, Keyframes, Layout, Sample, ShortestPath};
use crate::play::entities::store::{ColumnId, Store, TILE};
use crate::play::skeleton::blending::{LocalPose, PoseChannel};
use crate::play::skeleton::local_to_model::JointMap;
use crate::value::cell::Cell;

struct Sampled {
    pose: LocalPose,
    /// How many joints its geometries need.
    joints: usize,
}

pub(in crate::play::entities) struct Poses {
    width: Width,
    /// By row.
    rows: Vec<Sampled>,
    /// Whether anything has been sampled in the last step, and in this one.
    was_used: bool,
    is_used: bool,
    /// Where an entity's two parts are put together.
    total: LocalPose,
    /// A stack of the poses that fades by the shortest path have put aside, and how high it is.
    spares: Vec<LocalPose>,
    spares_in_use: usize,
}

impl Poses {
    pub fn new(width: Width) -> Self {
        Self {
            width,
            rows: Vec::new(),
            was_used: false,
            is_used: false,
            total: LocalPose::default(),
            spares: Vec::new(),
            spares_in_use: 0,
        }
    }

    /// Adds a row, with all the memory that the type's own code will need for it.
    pub fn push(&mut self, joints: usize, code: &Code) {
        let joints = JointMap::padded(joints);
        let room = || {
            code.samples
                .map(|scales| LocalPose::with_room(joints, scales))
                .unwrap_or_default()
        };
        self.rows.push(Sampled {
            pose: room(),
            joints,
        });
        if code.fades_apart && self.spares.len() < self.rows.len().min(TILE) {
            self.spares.push(room());
        }
        self.set_joints(self.rows.len() - 1, joints);
    }

    pub fn swap_remove(&mut self, row: usize) {
        self.rows.swap_remove(row);
    }

    pub fn set_joints(&mut self, row: usize, joints: usize) {
        let joints = JointMap::padded(joints);
        self.rows[row].joints = joints;
        self.total.reserve(joints);
    }

    #[inline]
    pub fn begin_step(&mut self) {
        (self.was_used, self.spares_in_use) = (std::mem::take(&mut self.is_used), 0);
    }

    #[inline]
    pub fn clear(&mut self, rows: Range<usize>) {
        if self.was_used {
            self.rows[rows].iter_mut().for_each(|it| it.pose.clear());
        }
    }

    /// Whether any entity may have a part of its own in this step.
    #[inline]
    pub fn is_used(&self) -> bool {
        self.is_used
    }

    #[inline]
    pub fn is_sampled(&self, row: usize) -> bool {
        !self.rows[row].pose.is_empty()
    }

    #[inline(always)]
    fn open(&mut self, row: usize) -> &mut LocalPose {
        let Sampled { pose, joints } = &mut self.rows[row];
        self.is_used = true;
        pose.extend_to(*joints);
        pose
    }

    /// Blends a clip into those of some rows in which it has a weight, and that can pay if there is a meter.
    #[inline]
    pub fn sample(
        &mut self,
        rows: Range<usize>,
        sample: &Sample,
        store: &Store,
        meter: Option<&mut Meter>,
    ) {
        self.width.run(Sampling {
            poses: self,
            rows,
            sample,
            store,
            meter,
        });
    }

    /// Gives an entity's own part of a channel, and leaves that at rest.
    pub fn take(&mut self, row: usize, channel: PoseChannel) -> f32 {
        let pose = &mut self.rows[row].pose;
        let value = pose.get(channel);
        pose.set(channel, channel.neutral());
        value
    }

    /// Blends a value into an entity's own part of a channel.
    pub fn put(&mut self, row: usize, channel: PoseChannel, value: f32) {
        let pose = self.open(row);
        pose.set(channel, channel.combine(pose.get(channel), value));
    }

    /// One channel of an entity's whole pose.
    pub fn get(&self, row: usize, channel: PoseChannel, layout: &Layout, store: &Store) -> f32 {
        let shared = layout
            .column(channel)
            .map_or(channel.neutral(), |it| store.get(it, row).float());
        sanitise_one(channel.combine(self.rows[row].pose.get(channel), shared)) + 0.0
    }

    /// An entity's whole pose.
    #[inline(always)]
    pub fn total(&mut self, row: usize, layout: &Layout, store: &Store) -> &LocalPose {
        if self.rows[row].pose.is_empty() || !layout.pose_columns.is_empty() {
            self.put_together(row, layout, store);
            return &self.total;
        }
        &self.rows[row].pose
    }

    #[inline(never)]
    fn put_together(&mut self, row: usize, layout: &Layout, store: &Store) {
        let Sampled { pose, joints } = &self.rows[row];
        if pose.is_empty() {
            self.total.clear();
            self.total.extend_to(*joints);
        } else {
            self.total.copy_from(pose);
        }
        layout
            .pose_columns
            .blend_into(&mut self.total, &store.table, row);
    }

    /// Puts aside the pose so far, ahead of the old state of a fade by the shortest path.
    pub fn keep(&mut self, row: usize, path: &ShortestPath, store: &mut Store) {
        for &(_, own, spare) in &path.channels {
            store.set(spare, row, store.get(own, row));
        }
        if self.spares_in_use == self.spares.len() {
            self.spares.push(LocalPose::default());
        }
        self.spares[self.spares_in_use].copy_from(&self.rows[row].pose);
        self.spares_in_use += 1;
    }

    /// The index that the next pose to be put aside will have.
    pub fn next_spare(&self) -> usize {
        self.spares_in_use
    }

    /// Forgets the poses that were put aside from an index on.
    pub fn drop_spares(&mut self, first: usize) {
        self.spares_in_use = first;
    }

    /// Puts the old state's pose aside, in exchange for the one that was kept.
    pub fn exchange(&mut self, row: usize, index: usize, path: &ShortestPath, store: &mut Store) {
        for &(_, own, spare) in &path.channels {
            let [old, kept] = [own, spare].map(|column| store.get(column, row));
            store.set(own, row, kept);
            store.set(spare, row, old);
        }
        self.total.copy_from(&self.spares[index]);
        self.spares[index].copy_from(&self.rows[row].pose);
        self.rows[row].pose.copy_from(&self.total);
    }

    /// Goes a fraction of the way from the old state's pose to the new one's.
    pub fn mix(
        &mut self,
        row: usize,
        index: usize,
        path: &ShortestPath,
        store: &mut Store,
        progress: f32,
    ) {
        let (Sampled { pose, joints }, old) = (&mut self.rows[row], &mut self.spares[index]);
        for &(channel, own, spare) in &path.channels {
            let whole = |column: ColumnId, pose: &mut LocalPose| {
                let value = channel.combine(pose.get(channel), store.get(column, row).float());
                pose.set(channel, channel.neutral());
                value
            };
            let mixed = channel.mix(whole(spare, old), whole(own, pose), progress);
            store.set(own, row, mixed);
        }
        if !old.is_empty() || !pose.is_empty() {
            pose.extend_to(*joints);
            pose.mix(old, progress);
        }
    }
}

struct Sampling<'a> {
    poses: &'a mut Poses,
    rows: Range<usize>,
    sample: &'a Sample,
    store: &'a Store,
    meter: Option<&'a mut Meter>,
}

impl Routine for Sampling<'_> {
    type Output = ();

    /// It works on quads at any width, but a wider CPU has shorter instructions for those.
    #[inline(always)]
    fn run<V: Simd>(mut self, _: V) {
        let (sample, store) = (self.sample, self.store);
        for row in self.rows {
            let weight = store.read(sample.weight, row);
            if weight == Cell::ZERO {
                continue;
            }
            if let (Some(meter), Some((work, place))) = (&mut self.meter, &sample.price)
                && !meter.pay_gated(row, *work, place)
            {
                continue;
            }
            let (pose, time) = (self.poses.open(row), store.read(sample.time, row).float());
            let Keyframes {
                tables,
                move_targets,
                scale_targets,
            } = &*sample.keyframes;
            pose.add(&tables.moves.keys, move_targets, time, weight.float());
            if !tables.scales.keys.is_empty() {
                pose.multiply(&tables.scales.keys, scale_targets, time, weight.float());
            }
        }
    }
}
