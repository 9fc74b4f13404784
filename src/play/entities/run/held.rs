//! The bones of its holder that an attachable hangs from.

use std::sync::Arc;

use foldhash::HashMap;

use crate::pack::assets::geometry::Bone;
use crate::play::entities::program::Program;
use crate::play::entities::rig::{ROOT_PIVOT, Rig};
use crate::play::entities::store::Store;
use crate::play::skeleton::affine::shifted;
use crate::play::skeleton::{Geometry, Matrix};
use crate::play::vector::Vec3;
use crate::value::cell::Cell;

#[derive(Default)]
pub(in crate::play::entities) struct Held {
    /// What tells the holder's type from others.
    holder_type: u64,
    /// The holder's geometries, and all their matrices end to end.
    geometries: Vec<Arc<Geometry>>,
    matrices: Vec<Matrix>,
    /// For each joint, the index of the matrix that it hangs from and that bone's pivot.
    bones: Vec<Option<(usize, [f32; 3])>>,
    /// What each `binding` gave when those were found, or nothing if they must be found again.
    bindings: Option<Vec<Cell>>,
}

impl Held {
    /// Takes the holder's geometries, of which the first that has a bone is the one to hang from. Gives
    /// whether they or the holder's type are others than before.
    pub fn take<'a>(
        &mut self,
        holder_type: u64,
        holder: impl Iterator<Item = (&'a Arc<Geometry>, &'a [Matrix])>,
    ) -> bool {
        let mut has_changed = std::mem::replace(&mut self.holder_type, holder_type) != holder_type;
        let mut count = 0;
        self.matrices.clear();
        for (geometry, matrices) in
            holder.filter(|(it, matrices)| it.bones().len() == matrices.len())
        {
            if self.geometries[..count]
                .iter()
                .any(|known| Arc::ptr_eq(known, geometry))
            {
                continue;
            }
            if self
                .geometries
                .get(count)
                .is_none_or(|known| !Arc::ptr_eq(known, geometry))
            {
                self.geometries.truncate(count);
                self.geometries.push(geometry.clone());
                has_changed = true;
            }
            self.matrices.extend_from_slice(matrices);
            count += 1;
        }
        has_changed |= count < self.geometries.len();
        if has_changed {
            self.geometries.truncate(count);
            self.forget();
        }
        has_changed
    }

    /// Has the bones found again.
    pub fn forget(&mut self) {
        self.bindings = None;
    }

    /// For each bone of a rig, what takes the place of its parent's matrix. A bone with a `binding`
    /// has (0, 24, 0) on the holder's pivot, and any other its own pivot.
    pub fn anchors(
        &mut self,
        rig: &Rig,
        program: &Program,
        store: &Store,
        row: usize,
        anchors: &mut Vec<Option<Matrix>>,
    ) {
        let given = program
            .outputs
            .bindings
            .iter()
            .map(|&(_, name)| store.read(name, row));
        if self
            .bindings
            .as_ref()
            .is_none_or(|known| !given.clone().eq(known.iter().copied()))
        {
            self.find_bones(program, given.collect());
        }
        let anchor = |(index, bone): (usize, &Bone)| {
            let (matrix, pivot) = (*self.bones.get(rig.joints.joint(index) as usize)?)?;
            let origin = if bone.binding.is_some() {
                ROOT_PIVOT
            } else {
                bone.pivot
            };
            let matrix = &self.matrices[matrix];
            // Armour mostly has its holder's pivots.
            Some(match pivot == origin {
                true => *matrix,
                false => shifted(matrix, (Vec3(pivot) - Vec3(origin)).0),
            })
        };
        anchors.clear();
        anchors.extend(rig.geometry.asset.bones.iter().enumerate().map(anchor));
    }

    #[cold]
    fn find_bones(&mut self, program: &Program, given: Vec<Cell>) {
        let (mut by_name, mut longest) = (HashMap::default(), 0);
        let bones = self.geometries.iter().flat_map(|it| &it.asset.bones);
        for (index, bone) in bones.enumerate() {
            by_name
                .entry(&*bone.name.lower)
                .or_insert((index, bone.pivot));
            longest = longest.max(bone.name.lower.len());
        }
        let find = |name: &str| {
            let name = (name.len() <= longest).then(|| name.to_ascii_lowercase())?;
            by_name.get(&*name).copied()
        };
        let joints = &program.layout.joints;
        self.bones = (0..joints.len() as u32)
            .map(|joint| find(joints.name(joint)))
            .collect();
        for (&(joint, _), &name) in program.outputs.bindings.iter().zip(&given) {
            self.bones[joint as usize] = program.engine.value(name).text().and_then(find);
        }
        self.bindings = Some(given);
    }
}
