//! Packs laid one on another.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::assets::{self, Assets, Entity, Loaded, Shareable};
use super::definitions::{self, Catalog, Definition, Kind, Nodes};
use super::field::Reading;
use super::file::{File, Pack};
use super::limits::{Limits, exceeded};
use super::names::Format;
use super::problem::Problem;
use super::reader::{Asset, Reader, Visitor};
use crate::base::dialect::EngineVersion;
use crate::base::error::Error;

/// In the order in which the game tries them.
const TEXTURE_ENDINGS: [&str; 5] = ["", ".tga", ".png", ".jpg", ".jpeg"];

/// About what an entry of a map takes, apart from its text.
const ENTRY_BYTES: usize = 192;

/// Packs in memory, of which a later one overrides an earlier.
///
/// A folder or archive may hold several packs, each under its own `manifest.json`. JSON and Molang
/// are read at once, and other files when they are asked for.
#[derive(Clone, Default)]
pub struct Stack {
    pub(crate) limits: Limits,
    packs: usize,
    contents: Contents,
}

#[derive(Clone, Default)]
pub(super) struct Contents {
    files: Vec<Arc<File>>,
    problems: Vec<Problem>,
    definitions: Catalog<Slot>,
    /// The `min_engine_version` of the last resource pack with a manifest.
    engine: EngineVersion,
    /// What the assets that have been read take. A clone shares them, and so this too.
    asset_bytes: Arc<AtomicU64>,
    /// By path in lower case.
    assets: BTreeMap<String, Listing>,
    bytes: u64,
    max_bytes: u64,
    is_full: bool,
}

#[derive(Clone)]
struct Slot {
    file: usize,
    nodes: Nodes,
    /// The `Loaded` of its kind, once it has been asked for.
    loaded: OnceLock<Arc<dyn Shareable>>,
}

#[derive(Clone)]
struct Listing {
    name: String,
    path: String,
    pack: usize,
    asset: Asset,
}

impl Stack {
    /// No packs yet, and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// No packs yet.
    pub fn with_limits(limits: Limits) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }

    /// A stack of these paths, each added as by [`add_path`](Self::add_path).
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let mut stack = Self::new();
        paths
            .into_iter()
            .try_for_each(|path| stack.add_path(path))?;
        Ok(stack)
    }

    /// Adds a folder, an archive or one file. A part of a pack is read at the version of the
    /// manifest above it.
    ///
    /// It fails only if there is nothing at `path`. Other faults become
    /// [`problems`](Self::problems).
    pub fn add_path(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.reader().read_path(path.as_ref())
    }

    /// Adds an archive or one file, whichever the end of `name` says that it is.
    pub fn add_bytes(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.reader()
            .read_memory(vec![(name.to_owned(), bytes.into())]);
    }

    /// Adds a folder that is in memory, as each file's path and bytes.
    pub fn add_files(
        &mut self,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>,
    ) {
        self.reader().read_files(files);
    }

    /// The JSON and Molang files, in the order in which they were read.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.contents.files.iter().map(|file| &**file)
    }

    /// Why other files could not be read.
    pub fn problems(&self) -> &[Problem] {
        &self.contents.problems
    }

    /// Reads a file that is neither JSON nor Molang, from the last pack that has one at `path`.
    /// The case of letters does not matter.
    pub fn read(&self, path: &str) -> Option<Result<Vec<u8>, Problem>> {
        let listing = self.contents.assets.get(&path.to_lowercase())?;
        let bytes = listing.asset.read(&self.limits);
        Some(bytes.map_err(|fault| fault.in_file(&listing.name)))
    }

    /// The path to [`read`](Self::read) for a texture, which packs name without its ending:
    /// `textures/moth.png` for `textures/moth`.
    pub fn texture(&self, name: &str) -> Option<&str> {
        let name = name.to_lowercase();
        let endings = TEXTURE_ENDINGS.iter().rev();
        let listings =
            endings.filter_map(|ending| self.contents.assets.get(&(name.clone() + ending)));
        Some(&listings.max_by_key(|listing| listing.pack)?.path)
    }

    /// The asset that the client uses for an identifier, in any case. It is read once.
    #[allow(dead_code)]
    pub(crate) fn asset<A: assets::Asset>(&self, id: &str) -> Option<Arc<Loaded<A>>> {
        self.load(A::KIND, id)
    }

    /// As [`asset`](Self::asset). Attachables have identifiers apart from those of entities.
    #[allow(dead_code)]
    pub(crate) fn attachable(&self, id: &str) -> Option<Arc<Loaded<Entity>>> {
        self.load(Kind::Attachable, id)
    }

    /// The identifiers of one kind as they are written, in the order of their lower case.
    pub(crate) fn ids(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.all(kind).map(|definition| definition.id)
    }

    fn load<A: assets::Asset>(&self, kind: Kind, id: &str) -> Option<Arc<Loaded<A>>> {
        let Contents {
            definitions,
            engine,
            asset_bytes,
            ..
        } = &self.contents;
        let slot = definitions.get(kind, id, *engine)?;
        let load = || {
            let reading = Reading {
                memory_bytes: self.limits.memory_bytes,
                taken_bytes: asset_bytes.load(Ordering::Relaxed),
                lists_quoted_numbers: false,
            };
            let mut loaded = Loaded::<A>::read(self.definition(slot), reading);
            if let Some(entity) = (&mut loaded as &mut dyn Any).downcast_mut::<Loaded<Entity>>() {
                entity.problems.extend(entity.version_warning(*engine));
            }
            asset_bytes.fetch_add(loaded.bytes, Ordering::Relaxed);
            Arc::new(loaded) as Arc<dyn Shareable>
        };
        Loaded::downcast(slot.loaded.get_or_init(load).clone())
    }

    /// The definition that the client uses for an identifier, in any case.
    pub(crate) fn find(&self, kind: Kind, id: &str) -> Option<Definition<'_>> {
        let slot = self
            .contents
            .definitions
            .get(kind, id, self.contents.engine)?;
        Some(self.definition(slot))
    }

    /// What [`find`](Self::find) gives for each identifier, in their order.
    pub(crate) fn all(&self, kind: Kind) -> impl Iterator<Item = Definition<'_>> {
        let slots = self.contents.definitions.all(kind, self.contents.engine);
        slots.map(|slot| self.definition(slot))
    }

    fn definition(&self, slot: &Slot) -> Definition<'_> {
        slot.nodes.in_file(&self.contents.files[slot.file])
    }

    fn reader(&mut self) -> Reader<'_> {
        self.contents.max_bytes = self.limits.memory_bytes;
        Reader::new(&self.limits, &mut self.packs, &mut self.contents)
    }
}

impl Assets for Stack {
    fn asset<A: assets::Asset>(&self, id: &str) -> Option<Arc<Loaded<A>>> {
        Stack::asset(self, id)
    }
}

impl fmt::Debug for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stack")
            .field("files", &self.contents.files.len())
            .field("problems", &self.contents.problems.len())
            .finish_non_exhaustive()
    }
}

impl Contents {
    /// Counts `bytes` for the file called `name`, or reports that it and all later ones are left out.
    fn make_room(&mut self, name: &str, bytes: usize) -> bool {
        self.bytes += bytes as u64;
        if self.bytes > self.max_bytes && !self.is_full {
            self.is_full = true;
            let fault = exceeded("the size of the packs", "memory_bytes", self.max_bytes);
            let problem = fault.in_file(name);
            self.problems
                .push(problem.with_help("this file and all later ones are left out"));
        }
        !self.is_full
    }

    fn keep(&mut self, file: File) {
        let found = definitions::search(&file);
        let entries = found
            .iter()
            .map(|it| ENTRY_BYTES + it.in_file(&file).id.len());
        if !self.make_room(file.name(), file.bytes() + entries.sum::<usize>()) {
            return;
        }
        if file.format == Format::Manifest && !file.pack.is_behaviour {
            self.engine = file.pack.version;
        }
        for nodes in found {
            let definition = nodes.in_file(&file);
            let is_for_client = !file.pack.is_behaviour || definition.kind == Kind::ServerEntity;
            if is_for_client && !definition.id.is_empty() {
                let slot = Slot {
                    file: self.files.len(),
                    nodes,
                    loaded: OnceLock::new(),
                };
                self.definitions.add(definition, slot);
            }
        }
        self.files.push(Arc::new(file));
    }
}

impl Visitor for Contents {
    fn file(&mut self, file: Result<File, Problem>) {
        match file {
            Ok(file) => self.keep(file),
            Err(problem) => {
                if self.make_room(problem.file(), ENTRY_BYTES + problem.bytes()) {
                    self.problems.push(problem);
                }
            }
        }
    }

    fn asset(&mut self, name: &str, path: String, pack: Pack, asset: Asset) {
        let key = path.to_lowercase();
        let is_on_top = self
            .assets
            .get(&key)
            .is_none_or(|old| old.pack <= pack.order);
        if is_on_top && self.make_room(name, ENTRY_BYTES + 4 * name.len()) {
            let listing = Listing {
                name: name.to_owned(),
                path,
                pack: pack.order,
                asset,
            };
            self.assets.insert(key, listing);
        }
    }

    fn wants(&mut self, _: &str) -> bool {
        !self.is_full
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entity(needs: &str) -> String {
        let description = format!(r#"{{"identifier": "a:Moth", "min_engine_version": "{needs}"}}"#);
        format!(r#"{{"minecraft:client_entity": {{"description": {description}}}}}"#)
    }

    #[test]
    fn the_closest_entity_that_the_top_pack_allows_wins_and_then_the_later() {
        let manifest = r#"{"header": {"min_engine_version": [1, 20, 0]}}"#;
        let mut stack = Stack::new();
        stack.add_files([
            ("manifest.json", manifest.to_owned()),
            ("a.json", entity("1.20.0")),
            ("b.json", entity("1.8.0")),
            ("c.json", entity("1.21.0")),
        ]);
        let winner = |stack: &Stack| {
            let found = stack.find(Kind::Entity, "A:moth").unwrap();
            found.json.file().name().to_owned()
        };
        assert_eq!(winner(&stack), "a.json");
        stack.add_bytes("d.json", entity("1.8.0"));
        assert_eq!(winner(&stack), "a.json");
        stack.add_bytes("manifest.json", manifest.replace("20", "12"));
        assert_eq!(winner(&stack), "d.json");
        stack.add_bytes("manifest.json", manifest.replace("20", "2"));
        assert_eq!(
            winner(&stack),
            "d.json",
            "the oldest, where all are too new"
        );
        stack.add_bytes("e.json", entity("").replace("min_engine_version", "note"));
        assert_eq!(winner(&stack), "e.json");
    }

    #[test]
    fn geometry_is_found_in_both_formats_and_a_behaviour_pack_defines_nothing() {
        let new = r#"{"minecraft:geometry": [{"description": {"identifier": "geometry.a"}}]}"#;
        let mut stack = Stack::new();
        stack.add_files([
            ("new.json", new),
            (
                "old.json",
                r#"{"geometry.b:geometry.a": {}, "animations": {"c": {}}}"#,
            ),
            ("server/manifest.json", r#"{"modules": [{"type": "data"}]}"#),
            ("server/a.json", r#"{"animations": {"d": {}}}"#),
        ]);
        let all = |kind| Vec::from_iter(stack.all(kind).map(|found| (found.id, found.parent)));
        let geometries = [("geometry.a", None), ("geometry.b", Some("geometry.a"))];
        assert_eq!(all(Kind::Geometry), geometries);
        assert_eq!(all(Kind::Animation), [("c", None)]);
    }
}
