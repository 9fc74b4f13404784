//! Putting a layer's instances in order from the furthest to the nearest.

use std::mem;

use super::camera::Camera;
use super::layer::{Instance, Layer};
use crate::backend::simd::prefetch;
use crate::play::runtime::Table;
use crate::play::vector::Vec3;

/// Up to this many instances, comparing them is quicker than counting.
const FEW: usize = 96;

const MOST_DIGIT_BITS: u32 = 12;

/// How many instances ahead those that are to be moved are fetched.
const AHEAD: usize = 48;

/// Adds the nearness of each of a tile's rows, whose first columns are the position.
pub(super) fn add_nearness(nearness: &mut Vec<u32>, tile: &Table, camera: &Camera) {
    let (eye, back) = (camera.eye, camera.right.cross(camera.up));
    let positions = tile.at(0).iter().zip(tile.at(1)).zip(tile.at(2));
    nearness.extend(positions.map(|((x, y), z)| {
        let bits = (Vec3([x.float(), y.float(), z.float()]) - eye)
            .dot(back)
            .to_bits();
        // As `f32::total_cmp` orders them, but unsigned.
        bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
    }));
}

/// Scratch for a radix sort.
#[derive(Default)]
pub(super) struct Sorter {
    /// The instances' indices.
    order: Vec<u32>,
    spare: Vec<u32>,
    starts: Vec<u32>,
    sorted: Vec<Instance>,
}

impl Sorter {
    /// Instances at one depth keep their order.
    pub fn sort(&mut self, layer: &mut Layer) {
        let (nearness, room) = (&layer.nearness[..layer.len], layer.instances.len());
        self.order.clear();
        self.order.reserve(room);
        self.spare.reserve(room.saturating_sub(self.spare.len()));
        self.starts.resize(1 << MOST_DIGIT_BITS, 0);
        self.order.extend(0..nearness.len() as u32);
        match nearness.len() {
            ..=FEW => self
                .order
                .sort_unstable_by_key(|&it| (nearness[it as usize], it)),
            _ => self.sort_by_digits(nearness),
        }

        self.sorted.resize(room, Instance::default());
        let instances = layer.instances();
        for (place, (sorted, &index)) in self.sorted.iter_mut().zip(&self.order).enumerate() {
            if let Some(&later) = self.order.get(place + AHEAD) {
                let later = instances.as_ptr().wrapping_add(later as usize);
                prefetch(later);
                prefetch(later.wrapping_byte_add(size_of::<Instance>() - 1));
            }
            prefetch(std::ptr::from_ref(sorted).wrapping_add(AHEAD));
            *sorted = instances[index as usize];
        }
        mem::swap(&mut layer.instances, &mut self.sorted);
    }

    /// Sorts by as few digits as cover the bits in which the keys differ from the least.
    fn sort_by_digits(&mut self, keys: &[u32]) {
        let (least, most) = keys
            .iter()
            .fold((u32::MAX, 0), |(a, b), &it| (a.min(it), b.max(it)));
        let bits = u32::BITS - (most - least).leading_zeros();
        let digits = bits.div_ceil(keys.len().ilog2().clamp(8, MOST_DIGIT_BITS));
        let width = bits.div_ceil(digits.max(1));
        self.spare.resize(keys.len(), 0);
        for place in 0..digits {
            let (starts, to) = (&mut self.starts[..1 << width], &mut self.spare[..]);
            let mask = starts.len() - 1;
            let digit = |key: u32| ((key - least) >> (place * width)) as usize & mask;
            starts.fill(0);
            keys.iter().for_each(|&key| starts[digit(key)] += 1);
            starts
                .iter_mut()
                .fold(0, |sum, it| sum + mem::replace(it, sum));
            for &index in &self.order {
                let start = &mut starts[digit(keys[index as usize])];
                to[*start as usize] = index;
                *start += 1;
            }
            mem::swap(&mut self.order, &mut self.spare);
        }
    }
}
