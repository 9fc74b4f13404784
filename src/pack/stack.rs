//! Packs laid one on another.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::contents::Contents;
use super::file::File;
use super::limits::Limits;
use super::problem::Problem;
use super::reader::{Reader, Subpacks};
use crate::base::error::Error;

/// Packs in memory, of which a later one overrides an earlier.
///
/// A folder or archive may hold several packs, each under its own `manifest.json`. JSON and Molang
/// are read at once, and other files when they are asked for.
#[derive(Clone, Default)]
pub struct Stack {
    pub(crate) limits: Limits,
    packs: usize,
    subpack: Option<String>,
    pub(super) contents: Contents,
    /// What the assets that have been read take. A clone shares them, and so this too.
    pub(super) asset_bytes: Arc<AtomicU64>,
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

    /// Chooses the subpack of the packs that are added from now on, by its folder or its name. With
    /// `None`, as at first, it is the one with the highest tier.
    pub fn set_subpack(&mut self, name: Option<&str>) {
        self.subpack = name.map(str::to_owned);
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

    /// Why other files could not be read, or do not define what they seem meant to.
    pub fn problems(&self) -> &[Problem] {
        &self.contents.problems
    }

    /// Reads a file that is neither JSON nor Molang, from the last pack that has one at `path`.
    /// The case of letters does not matter.
    pub fn read(&self, path: &str) -> Option<Result<Vec<u8>, Problem>> {
        let listing = self.contents.listing(path)?;
        let bytes = listing.unread.read(&self.limits);
        Some(bytes.map_err(|fault| fault.in_file(&listing.name)))
    }

    /// The path to [`read`](Self::read) for a texture, which packs name without its ending:
    /// `textures/moth.png` for `textures/moth`. For a texture set, it is that of the colour texture.
    pub fn texture(&self, name: &str) -> Option<&str> {
        Some(&self.contents.texture(name)?.path)
    }

    fn reader(&mut self) -> Reader<'_> {
        self.contents.max_bytes = self.limits.memory_bytes;
        let subpacks = Subpacks::One(self.subpack.as_deref());
        Reader::new(&self.limits, subpacks, &mut self.packs, &mut self.contents)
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
