//! From the pose to each bone's matrix.

use std::array::from_fn;

use super::Lowering;
use super::answers::Scope;
use super::pose::ROOT_PIVOT;
use crate::ir::compose::{Number, Truth};
use crate::math::Op;
use crate::play::entities::geometry::Bone;
use crate::play::entities::matrix::{IDENTITY, apply, dot, rotation};
use crate::play::entities::model::source::Traits;
use crate::play::entities::model::{Model, Shape};
use crate::play::entities::program::{Anchor, Attachment, Drawing, Figure, Outlet, Step};
use crate::value::cell::Cell;

/// A bone in place.
#[derive(Clone, Copy)]
struct Placed<'a> {
    matrix: [[Number<'a>; 4]; 3],
    /// The product of its own scale and its ancestors'.
    scale: [Number<'a>; 3],
}

/// How a shape gets its matrices.
pub(super) struct Skeleton {
    /// The first shape with the same bones, which makes them for all.
    first_alike: usize,
    /// The entities for which this shape makes them.
    gate: Outlet,
}

pub(super) fn figures(model: Model, skeletons: &[Skeleton]) -> Vec<Figure> {
    let figure = |(shape, skeleton): (Shape, &Skeleton)| Figure {
        geometry: shape.geometry,
        joints: shape.joints,
        skeleton: skeleton.first_alike,
    };
    model
        .shapes
        .into_iter()
        .zip(skeletons)
        .map(figure)
        .collect()
}

impl<'a> Lowering<'a> {
    /// An attachable's bone hangs from the holder's that its `binding` names, or else its own name.
    pub(super) fn anchors(&mut self) -> Option<Attachment> {
        let model = self.model;
        let mut anchors = Vec::new();
        let mut joints: Vec<(&String, &usize)> = model.joints.iter().collect();
        joints.sort_unstable_by_key(|&(_, joint)| joint);
        let bind = model.is_attachable.then(|| {
            self.aside(|this| {
                for (name, joint) in joints {
                    let binding =
                        |shape: &'a Shape| shape.bindings[*shape.bones.get(joint)?].as_ref();
                    let bone = match model.shapes.iter().find_map(binding) {
                        Some(binding) => this.evaluate(binding, &Scope::default()),
                        None => {
                            (this.c).constant_cell(this.cx.engine.cell(&**name).unwrap_or_default())
                        }
                    };
                    anchors.push(Anchor {
                        bone: this.result(bone, Cell::UNSET),
                        is_held: this.output(Cell::ZERO),
                        matrix: IDENTITY.map(|row| row.map(|it| this.output(Cell::from(it)))),
                    });
                }
            })
        });
        Some(Attachment {
            anchors,
            bind: bind?,
            setup: None,
        })
    }

    /// Finds, for each shape, which skeleton serves it and who needs that.
    pub(super) fn skeletons(&mut self, drawings: &[Drawing]) -> Vec<Skeleton> {
        let (c, shapes) = (self.c, &self.model.shapes);
        let bound = |shape: &Shape| shape.bindings.iter().any(Option::is_some);
        let alike =
            |a: &Shape, b: &Shape| a.geometry.bones() == b.geometry.bones() && bound(a) == bound(b);
        let first_alike = |shape| shapes.iter().position(|it| alike(it, shape)).unwrap_or(0);
        let skeletons: Vec<usize> = shapes.iter().map(first_alike).collect();

        let mut in_use = vec![c.constant_truth(false); shapes.len()];
        for (shape, &skeleton) in skeletons.iter().enumerate() {
            let drawing_it = drawings.iter().filter(|it| it.parts.contains_key(&shape));
            let is_own = self.get(self.figure).eq(shape as f32);
            in_use[skeleton] = drawing_it.fold(in_use[skeleton] | is_own, |so_far, drawing| {
                so_far | self.get(drawing.figure).eq(shape as f32 + 1.0)
            });
        }
        let skeleton = |(first_alike, in_use): (usize, Truth)| Skeleton {
            first_alike,
            gate: self.carry(in_use.number()),
        };
        skeletons.into_iter().zip(in_use).map(skeleton).collect()
    }

    pub(super) fn all_matrices(&mut self, skeletons: &[Skeleton], held: Option<&Attachment>) {
        for (index, (shape, skeleton)) in self.model.shapes.iter().zip(skeletons).enumerate() {
            if skeleton.gate != Outlet::number(0.0) && !shape.joints.is_empty() {
                self.gated(skeleton.gate, Traits::sized(usize::MAX), |this| {
                    this.matrices(shape, held);
                    let stage = this.close(Some(index));
                    this.steps.push(Step::Run(stage));
                });
            }
        }
    }

    fn matrices(&self, shape: &Shape, held: Option<&Attachment>) {
        let (c, geometry) = (self.c, &shape.geometry);
        let entity = Placed {
            matrix: IDENTITY.map(|row| row.map(|element| c.constant(element))),
            scale: [c.constant(1.0); 3],
        };
        let mut placed = vec![entity; geometry.bones().len()];
        for &index in &geometry.order {
            let (bone, joint) = (&geometry.bones()[index], shape.joints[index]);
            let mut parent = bone.parent().map_or(entity, |parent| placed[parent]);
            if let Some(attachment) = held {
                let is_bound = shape.bindings[index].is_some();
                let origin = if is_bound { ROOT_PIVOT } else { bone.pivot() };
                parent.matrix = self.hang(parent, &attachment.anchors[joint], origin);
            }
            placed[index] = self.place(bone, joint, parent);
            let elements = placed[index].matrix.into_iter().flatten();
            (12 * index as u32..)
                .zip(elements)
                .for_each(|(output, it)| c.output(output, it));
        }
    }

    /// The holder's bone in place of the parent, with `origin` on its pivot.
    fn hang(&self, parent: Placed<'a>, anchor: &Anchor, origin: [f32; 3]) -> [[Number<'a>; 4]; 3] {
        let c = self.c;
        let mut held = anchor.matrix.map(|row| row.map(|slot| c.get(slot)));
        let shifted = apply(&held, origin.map(|axis| c.constant(-axis)));
        (0..3).for_each(|row| held[row][3] = shifted[row]);
        let is_held = c.get(anchor.is_held).gt(0.0);
        from_fn(|row| from_fn(|at| is_held.select(held[row][at], parent.matrix[row][at])))
    }

    fn place(&self, bone: &Bone, joint: usize, parent: Placed<'a>) -> Placed<'a> {
        let c = self.c;
        let [position, turn, scale]: [[Number; 3]; 3] =
            from_fn(|property| from_fn(|axis| self.get(self.pose[joint][3 * property + axis])));
        let degrees: [Number; 3] = from_fn(|axis| turn[axis] + bone.rotation()[axis]);
        let [sines, cosines] = [Op::Sin, Op::Cos].map(|op| degrees.map(|angle| angle.map(op)));
        let turn = rotation(sines, cosines);

        let is_detached = self.get(self.detached[joint]).gt(0.0);
        let above: [[Number; 3]; 3] = from_fn(|row| {
            let unturned = |at: usize| {
                if at == row {
                    parent.scale[at]
                } else {
                    c.constant(0.0)
                }
            };
            from_fn(|at| is_detached.select(unturned(at), parent.matrix[row][at]))
        });
        let linear = above.map(|row| from_fn(|at| dot(&row, turn.map(|it| it[at])) * scale[at]));

        let pivot = bone.pivot().map(|axis| c.constant(axis));
        let origin = apply(&parent.matrix, from_fn(|axis| pivot[axis] + position[axis]));
        // A bone that never moves shares its parent's matrix.
        let is_still = |channel: usize| self.pose[joint][channel].slot().is_none();
        if (0..9).all(is_still) && bone.rotation() == [0.0; 3] && is_detached.known() == Some(false)
        {
            return parent;
        }
        Placed {
            matrix: from_fn(|row| {
                let [x, y, z] = linear[row];
                [x, y, z, origin[row] - dot(&linear[row], pivot)]
            }),
            scale: from_fn(|axis| parent.scale[axis] * scale[axis]),
        }
    }
}
