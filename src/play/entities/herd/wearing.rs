//! Skins on entities.

use super::Herd;
use crate::base::error::{Error, ErrorKind};
use crate::play::entities::handle::Entity;
use crate::play::entities::lower::Options;
use crate::play::entities::program::Drawing;
use crate::play::entities::rig::Rig;
use crate::play::entities::run::Worn;
use crate::play::entities::skin::Skin;
use crate::play::skeleton::affine::IDENTITY;

impl Herd {
    /// Gives one entity a skin in place of its type's `geometry.default` and `texture.default`, or
    /// takes it off with `None`. Its matrices are the skin's from the next step on, and its locators
    /// and attachables follow. Channels go by the names of the bones.
    ///
    /// Nothing is compiled, unless the type's clips have expressions for a bone that the skin has and
    /// all of the type's own geometries lack. Then the type is compiled again, once.
    ///
    /// # Errors
    ///
    /// If the entity is not in the herd, or the type has no geometry for a skin to stand in for.
    pub fn set_skin<'a>(
        &mut self,
        entity: Entity,
        skin: impl Into<Option<&'a Skin>>,
    ) -> Result<(), Error> {
        self.wear(self.row(entity)?, skin.into())
    }

    pub(super) fn wear(&mut self, row: usize, skin: Option<&Skin>) -> Result<(), Error> {
        if skin.is_some() && self.program.rigs.list.is_empty() {
            let message = "the type has no geometry for a skin to stand in for";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let is_worn = |&joint: &u32| {
            skin.is_some_and(|it| {
                it.geometry
                    .bone(self.program.layout.joints.name(joint))
                    .is_some()
            })
        };
        if self.compilation.left_out.iter().any(is_worn) {
            self.recompile(Options {
                has_foreign_channels: true,
                ..self.compilation.options.clone()
            })?;
        }
        self.put_on(row, skin.map(|skin| self.fit(skin)));
        self.state
            .bodies
            .bind(&self.program, &mut self.state.store, row);
        Ok(())
    }

    /// Brings an entity's skin up to date with the herd's joints and drawings.
    pub(super) fn refit(&mut self, row: usize) {
        if let Some(old) = self.state.bodies.worn(row) {
            let matrices = old.matrices.clone();
            self.put_on(
                row,
                Some(Worn {
                    matrices,
                    ..self.fit(&old.skin)
                }),
            );
        }
    }

    fn fit(&self, skin: &Skin) -> Worn {
        let (geometry, drawings) = (&skin.geometry, &self.program.outputs.drawings);
        let parts = |drawing: &Drawing| match drawing.parts(self.program.rigs.default).is_some() {
            true => drawing.parts_of(geometry),
            false => Vec::new(),
        };
        Worn {
            rig: Rig::new(
                geometry.clone(),
                &self.program.layout.joints,
                &self.definition.entity.locators,
            ),
            parts: drawings.iter().map(parts).collect(),
            matrices: vec![IDENTITY; geometry.bones().len()],
            skin: skin.clone(),
        }
    }

    fn put_on(&mut self, row: usize, worn: Option<Worn>) {
        let joints = worn.as_ref().map_or(0, |worn| worn.rig.joint_count);
        self.state
            .poses
            .set_joints(row, joints.max(self.program.rigs.joint_count));
        self.state.bodies.wear(row, worn);
    }
}
