//! Plays entities and attachables.
//!
//! A type's files are read into a [`model`], which [`lower`] turns into a [`program`]: a few
//! functions, and the order in which a [`frame`] runs them over a herd's [`store`].

mod event;
mod frame;
mod geometry;
mod handle;
mod herd;
mod holding;
mod input;
mod look;
mod lower;
mod matrix;
mod mesh;
mod model;
mod program;
mod saving;
mod stages;
mod store;

use super::Library;
use super::build::BuildContext;
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::base::threads;
use crate::lint::nearest::nearest;
use crate::pack::Kind;

pub use event::{EntityEvent, EntityEventKind};
pub use geometry::{Bone, Geometry};
pub use handle::Entity;
pub use herd::Herd;
pub(super) use holding::bone_of_item_slot;
pub use input::{Input, InputName};
pub use look::{Draw, Look, Pose};
pub use matrix::Matrix;
pub use mesh::Face;

impl Library {
    /// The identifiers of the entity types, in order.
    pub fn entities(&self) -> impl Iterator<Item = &str> {
        self.stack().all(Kind::Entity).map(|found| found.id)
    }

    /// The identifiers of the attachables, in order.
    pub fn attachables(&self) -> impl Iterator<Item = &str> {
        self.stack().all(Kind::Attachable).map(|found| found.id)
    }

    /// Compiles an entity type, or else the attachable of that name, into a herd with nobody in it.
    /// What is faulty or missing in its files is among the herd's [problems](Herd::take_problems).
    ///
    /// # Errors
    ///
    /// If no pack holds it, or it has more names than an engine may.
    pub fn herd(&self, id: &str) -> Result<Herd, Error> {
        let is_entity = self.stack().find(Kind::Entity, id).is_some();
        self.compile(
            if is_entity {
                Kind::Entity
            } else {
                Kind::Attachable
            },
            id,
        )
    }

    /// Like [`herd`](Self::herd), for an attachable that may share its name with an entity.
    ///
    /// # Errors
    ///
    /// As for `herd`.
    pub fn attachable(&self, id: &str) -> Result<Herd, Error> {
        self.compile(Kind::Attachable, id)
    }

    /// A [`herd`](Self::herd) for each identifier, made on all cores given the `parallel` feature.
    pub fn herds(
        &self,
        ids: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Vec<Result<Herd, Error>> {
        let ids: Vec<String> = ids.into_iter().map(|id| id.as_ref().to_owned()).collect();
        threads::map(&ids, |id| self.herd(id))
    }

    fn compile(&self, kind: Kind, id: &str) -> Result<Herd, Error> {
        let definition = self
            .stack()
            .find(kind, id)
            .ok_or_else(|| self.unknown(id))?;
        let cx = BuildContext::new(self);
        let model = model::Model::read(definition, kind, &cx);
        let program = lower::lower(definition.id, model, &cx)?;
        Ok(Herd::new(program, &cx, cx.take_problems()))
    }

    fn unknown(&self, id: &str) -> Error {
        let message = format!("no pack holds the entity or attachable {}", quoted(id));
        let error = Error::new(ErrorKind::Usage, message);
        let ids = || self.entities().chain(self.attachables());
        let id = id.to_ascii_lowercase();
        let but_for_namespace = |known: &&str| known.rsplit(':').next() == id.rsplit(':').next();
        match ids()
            .find(but_for_namespace)
            .or_else(|| nearest(&id, ids()))
        {
            Some(near) => error.help(format!("did you mean {}?", quoted(near))),
            None => error,
        }
    }
}
