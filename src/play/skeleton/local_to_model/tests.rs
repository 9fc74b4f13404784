use std::array::from_fn;

use super::*;
use crate::backend::kernels::Width;
use crate::play::runtime::{Column, Table};
use crate::play::skeleton::PoseColumns;
use crate::play::skeleton::affine::{IDENTITY, Matrix, placement, product, shifted};
use crate::play::skeleton::blending::{LocalPose, PoseChannel};
use crate::value::cell::Cell;

const WIDTHS: [u32; 3] = [128, 256, 512];

/// Numbers from -1 to 1 that depend on nothing but their order.
struct Dice(u32);

impl Dice {
    fn roll(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 8) as f32 / (1 << 23) as f32 - 1.0
    }
}

/// A herd of 13 with a skeleton of 21 bones, each of which has the joint after its own index.
struct Herd {
    bones: Vec<RestBone>,
    skeleton: Skeleton,
    joints: JointMap,
    table: Table,
    columns: PoseColumns,
}

const ROWS: usize = 13;

impl Herd {
    fn new(seed: u32, largest_scale: f32) -> Self {
        let dice = &mut Dice(seed);
        // A parent comes after its child in the list, as it may in a file.
        let bone = |index: usize| RestBone {
            parent: Some(index + 1 + (dice.roll().abs() * 4.0) as usize).filter(|&it| it < 21),
            pivot: from_fn(|_| dice.roll() * 16.0),
            rotation: from_fn(|_| {
                if index.is_multiple_of(3) {
                    dice.roll() * 90.0
                } else {
                    0.0
                }
            }),
        };
        let bones: Vec<RestBone> = (0..21).map(bone).collect();
        let (mut table, mut columns) = (Table::default(), PoseColumns::default());
        columns.extend_to(22);
        table.extend(ROWS);
        for slot in 0..210 {
            // One bone in four never moves, and another is a hinge.
            let has_channel = [true, false, slot % 10 < 4, true][slot / 10 % 4];
            if has_channel && dice.roll() > 0.0 {
                let index = table.add(Column::numbers(slot as u32, 0.0));
                let reach = [8.0, 400.0, largest_scale, 1.0][slot % 10 / 3];
                table
                    .at_mut(index)
                    .fill_with(|| Cell::from(dice.roll() * reach));
                let (joint, channel) = (slot as u32 / 10 + 1, slot as u8 % 10);
                columns.insert(
                    PoseChannel {
                        joint,
                        index: channel,
                    },
                    index as u32,
                );
            }
        }
        Self {
            skeleton: Skeleton::new(&bones, &Vec::from_iter((0..21).rev())),
            joints: JointMap::new(1..22),
            bones,
            table,
            columns,
        }
    }

    fn pose(&self, row: usize) -> LocalPose {
        let mut pose = LocalPose::default();
        // Every other row has the padding that lets it be read without gathering.
        pose.extend_to([22, JointMap::padded(22)][row % 2]);
        self.columns.blend_into(&mut pose, &self.table, row);
        pose
    }

    fn by_bone(&self, row: usize, bits: u32, anchors: &[Option<Matrix>]) -> Vec<Matrix> {
        let (mut scratch, mut matrices) = (Scratch::default(), vec![IDENTITY; 21]);
        scratch.reserve(21, false);
        Width::widest(bits).run(ByBone {
            skeleton: &self.skeleton,
            joints: &self.joints,
            pose: &self.pose(row),
            anchors,
            scratch: &mut scratch,
            matrices: &mut matrices,
        });
        matrices
    }

    fn by_entity(&self, bits: u32) -> Option<Vec<Matrix>> {
        let (mut scratch, mut matrices) = (Scratch::default(), vec![IDENTITY; 16 * 21]);
        scratch.reserve(21, true);
        let is_finite = Width::widest(bits).run(ByEntity {
            skeleton: &BoundSkeleton::new(&self.skeleton, &self.joints, &self.columns),
            table: &self.table,
            rows: 0..ROWS,
            scratch: &mut scratch,
            matrices: &mut matrices,
        });
        is_finite.then(|| matrices[..ROWS * 21].to_vec())
    }

    /// A bone's matrix and inherited scale, by the manual's words and with Molang's own sines.
    fn expected(&self, pose: &LocalPose, bone: usize) -> (Matrix, [f32; 3]) {
        let RestBone {
            parent,
            pivot,
            rotation,
        } = self.bones[bone];
        let (above, inherited) = parent.map_or((IDENTITY, [1.0; 3]), |it| self.expected(pose, it));
        let get = |index: usize| {
            pose.get(PoseChannel {
                joint: bone as u32 + 1,
                index: index as u8,
            })
        };
        let scaling =
            |by: [f32; 3]| from_fn(|row| from_fn(|at| if at == row { by[row] } else { 0.0 }));
        let mut frame = shifted(&above, from_fn(|axis| pivot[axis] + get(axis)));
        if get(9) > 0.0 {
            frame = product(
                &placement([0.0; 3], frame.map(|row| row[3])),
                &scaling(inherited),
            );
        }
        let turned = product(
            &frame,
            &placement(from_fn(|axis| rotation[axis] + get(3 + axis)), [0.0; 3]),
        );
        let scaled = product(&turned, &scaling(from_fn(|axis| get(6 + axis))));
        (
            shifted(&scaled, pivot.map(|it| -it)),
            from_fn(|axis| inherited[axis] * get(6 + axis)),
        )
    }
}

fn bits(matrices: &[Matrix]) -> Vec<u32> {
    matrices
        .as_flattened()
        .as_flattened()
        .iter()
        .map(|it| it.to_bits())
        .collect()
}

#[test]
fn a_bone_scales_and_turns_about_its_pivot_and_then_follows_its_parent() {
    for seed in 0..4 {
        let herd = Herd::new(seed, 1.5);
        for (bone, found) in herd.by_bone(3, 512, &[]).iter().enumerate() {
            let (expected, _) = herd.expected(&herd.pose(3), bone);
            let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
            assert!(
                pairs.all(|(a, b)| (a - b).abs() < 2e-4),
                "{found:?} is not {expected:?}"
            );
        }
    }
}

#[test]
fn both_routines_give_the_same_bits_at_every_width() {
    for seed in 0..4 {
        let herd = Herd::new(seed, 1.5);
        let one_by_one =
            |bits| Vec::from_iter((0..ROWS).flat_map(|row| herd.by_bone(row, bits, &[])));
        for width in WIDTHS {
            assert_eq!(bits(&one_by_one(width)), bits(&one_by_one(128)));
            assert_eq!(
                bits(&herd.by_entity(width).unwrap()),
                bits(&one_by_one(128))
            );
        }
    }
}

#[test]
fn an_overflow_is_noticed_by_entity_and_becomes_zero_by_bone() {
    let herd = Herd::new(0, 1e30);
    for width in WIDTHS {
        assert!(herd.by_entity(width).is_none());
        let matrices = herd.by_bone(0, width, &[]);
        assert!(
            matrices
                .as_flattened()
                .as_flattened()
                .iter()
                .all(|it| it.is_finite())
        );
        assert_eq!(bits(&matrices), bits(&herd.by_bone(0, 128, &[])));
    }
}

#[test]
fn an_anchor_takes_the_place_of_a_parent() {
    let (herd, mut anchors) = (Herd::new(0, 1.0), vec![None; 21]);
    // Nothing moves bone 5.
    anchors[5] = Some(placement([10.0, 20.0, 30.0], [1.0, 2.0, 3.0]));
    assert_eq!(Some(herd.by_bone(0, 512, &anchors)[5]), anchors[5]);
}
