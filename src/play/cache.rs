//! The data that all of a library's entity types share.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::Limits;
use super::skeleton::Geometry;
use super::skeleton::tables::ClipTables;
use crate::pack::assets::{Animation, Loaded, MergedGeometry};
use crate::pack::{Molang, Problem, Problems, Stack};
use crate::syntax::TokenCache;

/// Each is built when it is first asked for. An asset is kept by its identifier in lower case.
#[derive(Default)]
pub(super) struct Cache {
    geometries: OnceMap<(Arc<Geometry>, Arc<[Problem]>)>,
    tables: OnceMap<Arc<ClipTables>>,
    /// Both are of the packs' sources, by their text.
    temporaries: OnceMap<Arc<BTreeSet<String>>>,
    pub tokens: TokenCache,
}

struct OnceMap<T>(Mutex<HashMap<Arc<str>, T>>);

impl<T> Default for OnceMap<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> OnceMap<T> {
    /// No lock is held while a value is built, so threads may build one twice. The first is kept.
    fn get(&self, id: &Arc<str>, build: impl FnOnce() -> Option<T>) -> Option<T> {
        let map = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = map().get(id) {
            return Some(known.clone());
        }
        let built = build()?;
        Some(map().entry(id.clone()).or_insert(built).clone())
    }
}

impl Cache {
    /// A geometry, whose problems are reported each time.
    pub fn geometry(
        &self,
        id: &Arc<str>,
        stack: &Stack,
        limits: &Limits,
        problems: &Problems,
    ) -> Option<Arc<Geometry>> {
        let (geometry, found) = self.geometries.get(id, || {
            let found = Problems::default();
            let merged = MergedGeometry::find(stack, id, limits.bones, &found)?;
            let geometry = Geometry::new(merged, limits.faces, &found);
            Some((Arc::new(geometry), found.take().into()))
        })?;
        problems.extend(&found);
        Some(geometry)
    }

    /// The temporaries that a source may read before assigning them.
    pub fn temporaries(
        &self,
        source: &Molang,
        find: impl FnOnce() -> Option<BTreeSet<String>>,
    ) -> Arc<BTreeSet<String>> {
        let key = format!("{:?} {}", source.engine_version(), source.text()).into();
        let build = || Some(Arc::new(find().unwrap_or_default()));
        self.temporaries.get(&key, build).unwrap_or_default()
    }

    pub fn tables(&self, clip: &Loaded<Animation>) -> Arc<ClipTables> {
        let build = || Some(Arc::new(ClipTables::new(clip)));
        self.tables.get(&clip.id.lower, build).unwrap_or_default()
    }
}
