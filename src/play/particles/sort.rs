//! Putting a layer's instances in order from the furthest to the nearest.

use std::mem;

use super::camera::Camera;
use super::layer::{Instance, Layer};
use crate::play::vector::Vec3;

/// Up to this many instances, comparing them is quicker than counting.
const FEW: usize = 256;

const DIGIT_BITS: usize = 11;
const DIGITS: usize = 3;

/// Scratch for a radix sort.
#[derive(Default)]
pub(super) struct Sorter {
    /// Each instance's nearness in the high half, and its index in the low.
    keys: Vec<u64>,
    spare: Vec<u64>,
    counts: Vec<[u32; 1 << DIGIT_BITS]>,
    sorted: Vec<Instance>,
}

#[inline]
fn digit(key: u64, place: usize) -> usize {
    (key >> (32 + place * DIGIT_BITS)) as usize % (1 << DIGIT_BITS)
}

impl Sorter {
    /// Instances at one depth keep their order.
    pub fn sort(&mut self, layer: &mut Layer, camera: &Camera) {
        let key = |(instance, index): (&Instance, u64)| {
            let bits = (-camera.depth(Vec3(instance.position))).to_bits();
            // As `f32::total_cmp` orders them, but unsigned.
            let nearness = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
            u64::from(nearness) << 32 | index
        };
        self.keys.clear();
        self.keys.reserve(layer.instances.len());
        self.keys.extend(layer.instances().iter().zip(0..).map(key));
        self.spare
            .resize(self.spare.len().max(layer.instances.len()), 0);
        self.counts.resize(DIGITS, [0; 1 << DIGIT_BITS]);
        match self.keys.len() {
            ..=FEW => self.keys.sort_unstable(),
            _ => self.sort_keys(),
        }
        self.sorted
            .resize(layer.instances.len(), Instance::default());
        for (sorted, &key) in self.sorted.iter_mut().zip(&self.keys) {
            *sorted = layer.instances[key as u32 as usize];
        }
        mem::swap(&mut layer.instances, &mut self.sorted);
    }

    fn sort_keys(&mut self) {
        self.counts.as_flattened_mut().fill(0);
        for &key in &self.keys {
            for (place, counts) in self.counts[..DIGITS].iter_mut().enumerate() {
                counts[digit(key, place)] += 1;
            }
        }
        let len = self.keys.len();
        let (mut from, mut to) = (&mut self.keys[..], &mut self.spare[..len]);
        for (place, starts) in self.counts.iter_mut().enumerate() {
            starts
                .iter_mut()
                .fold(0, |sum, it| sum + mem::replace(it, sum));
            for &key in &*from {
                let start = &mut starts[digit(key, place)];
                to[*start as usize] = key;
                *start += 1;
            }
            mem::swap(&mut from, &mut to);
        }
        to.copy_from_slice(from);
    }
}
