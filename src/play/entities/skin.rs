//! A geometry and a texture that one entity wears in place of its type's.

use std::fmt;
use std::sync::Arc;

use crate::base::diagnostic::{Severity, quoted};
use crate::base::error::{Error, ErrorKind};
use crate::pack::assets::MergedGeometry;
use crate::pack::{Kind, Problem, Problems};
use crate::play::library::Library;
use crate::play::skeleton::Geometry;

/// A geometry and the name of a texture, to [stand in](super::Herd::set_skin) for an entity's
/// `geometry.default` and `texture.default`, or to play as a [bare model](Library::model).
///
/// A clone is another handle on the same skin. It suits any herd of any library, and is freed once
/// the last handle is dropped and its last wearer has gone.
#[derive(Clone)]
pub struct Skin {
    pub(super) geometry: Arc<Geometry>,
    pub(super) texture: Arc<str>,
    /// Whether the geometry is one of the packs', which a reload reads again.
    pub(super) is_of_packs: bool,
    problems: Arc<[Problem]>,
}

impl Skin {
    /// Its model.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// What a [`Draw`](super::Draw) gives as its texture.
    pub fn texture(&self) -> &str {
        &self.texture
    }

    /// What is faulty in its geometry, and was left out.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub(super) fn with_geometry(&self, geometry: Arc<Geometry>) -> Self {
        Self {
            geometry,
            ..self.clone()
        }
    }
}

impl fmt::Debug for Skin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Skin")
            .field(&self.geometry.id())
            .field(&self.texture)
            .finish()
    }
}

impl Library {
    /// A skin with one of the packs' geometries, such as `geometry.drake`. The texture is any name
    /// that the host will know again.
    ///
    /// # Errors
    ///
    /// If no pack holds the geometry.
    pub fn skin(&self, geometry: &str, texture: &str) -> Result<Skin, Error> {
        let problems = Problems::default();
        let Some(found) = self.geometry(&geometry.to_ascii_lowercase().into(), &problems) else {
            return Err(self.unknown("geometry", geometry, &[Kind::Geometry]));
        };
        Ok(Skin {
            geometry: found,
            texture: texture.into(),
            is_of_packs: true,
            problems: problems.take().into(),
        })
    }

    /// A skin from the bytes of a geometry file, as a server sends them. It takes the geometry with
    /// an identifier, or else the file's first. That may inherit from one of the packs', or be one.
    ///
    /// # Errors
    ///
    /// If the bytes are no JSON, or there is no such geometry.
    pub fn read_skin(
        &self,
        file: &[u8],
        geometry: Option<&str>,
        texture: &str,
    ) -> Result<Skin, Error> {
        let (problems, limits) = (Problems::default(), self.limits());
        let merged =
            MergedGeometry::from_bytes(self.stack(), file, geometry, limits.bones, &problems);
        let Some(merged) = merged else {
            let mut faults = problems.take().into_iter();
            let message = match (
                faults.find(|it| it.diagnostic().severity() == Severity::Error),
                geometry,
            ) {
                (Some(it), _) => {
                    let (line, column, cause) = (it.line(), it.column(), it.diagnostic().message());
                    format!("the skin cannot be read at line {line}, column {column}: {cause}")
                }
                (None, Some(id)) => format!(
                    "neither the skin nor any pack holds the geometry {}",
                    quoted(id)
                ),
                (None, None) => "the skin holds no geometry".to_owned(),
            };
            return Err(Error::new(ErrorKind::Usage, message));
        };
        Ok(Skin {
            geometry: Arc::new(Geometry::new(merged, limits.faces, &problems)),
            texture: texture.into(),
            is_of_packs: false,
            problems: problems.take().into(),
        })
    }
}
