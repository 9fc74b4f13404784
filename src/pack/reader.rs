//! Turns paths and bytes into files that know their pack, one at a time.

use std::fs;
use std::io::{BufReader, Cursor};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use super::archive::Member;
use super::file::{File, Pack};
use super::folder::{self, Found};
use super::limits::Limits;
use super::manifest::Manifest;
use super::names::{self, Format, SUBPACKS, is_clutter, reading_order};
use super::problem::{Fault, Problem};
use crate::base::error::{Error, ErrorKind};

/// What a [`Reader`] hands its finds to.
pub(super) trait Visitor {
    /// A file that was read, or why one could not be.
    fn file(&mut self, file: Result<File, Problem>);

    fn unread(&mut self, _name: &str, _path: String, _pack: Pack, _unread: Unread) {}

    /// Whether to read the file or archive called `name`.
    fn wants(&mut self, name: &str) -> bool;
}

/// The way to the bytes of a file that is not read until it is asked for.
#[derive(Clone)]
pub(super) enum Unread {
    Disk(PathBuf),
    Memory(Arc<Vec<u8>>),
    Packed(Member),
}

impl Unread {
    pub fn read(&self, limits: &Limits) -> Result<Vec<u8>, Fault> {
        match self {
            Self::Disk(path) => limits.read_file(fs::File::open(path)?),
            Self::Memory(bytes) => limits.read_file(bytes.as_slice()),
            Self::Packed(member) => member.read_file(limits),
        }
    }
}

/// The start of the names of one pack's files.
struct Root {
    folder: String,
    /// The path of `folder` inside the pack, if only a part of the pack is read.
    way_down: String,
    pack: Pack,
    /// The path of the chosen subpack's folder inside the pack, in lower case.
    subpack: Option<String>,
}

/// Which of a pack's subpacks are read.
#[derive(Clone, Copy)]
pub(super) enum Subpacks<'a> {
    /// As folders like any other.
    All,
    /// The one of this name, or else that of the highest tier. Its files override the pack's own.
    One(Option<&'a str>),
}

pub(super) struct Reader<'a> {
    pub limits: &'a Limits,
    pub visitor: &'a mut dyn Visitor,
    subpacks: Subpacks<'a>,
    /// How many packs have been met, by this reader or one before it.
    packs: &'a mut usize,
    /// The packs around the current file, the nearest last.
    roots: Vec<Root>,
}

impl<'a> Reader<'a> {
    pub fn new(
        limits: &'a Limits,
        subpacks: Subpacks<'a>,
        packs: &'a mut usize,
        visitor: &'a mut dyn Visitor,
    ) -> Self {
        Self {
            limits,
            visitor,
            subpacks,
            packs,
            roots: Vec::new(),
        }
    }

    /// Reads a folder, an archive or a file. It fails only if there is nothing at `root`.
    pub fn read_path(mut self, root: &Path) -> Result<(), Error> {
        let metadata = root.metadata().map_err(|error| {
            let message = format!("cannot read {}: {error}", root.display());
            Error::new(ErrorKind::Usage, message)
        })?;
        let above = folder::manifest_above(root);
        if let Some((manifest, _)) = &above {
            let bytes = Unread::Disk(manifest.clone()).read(self.limits);
            self.read_text(&manifest.to_string_lossy(), Format::Manifest, bytes);
        }
        let (pack, way_down) = match (self.roots.pop(), above) {
            (Some(root), Some((_, way_down))) => (root.pack, way_down),
            _ => (self.new_pack(), PathBuf::new()),
        };
        self.roots.push(Root {
            folder: match metadata.is_dir() {
                true => root.join("").to_string_lossy().into_owned(),
                false => names::folder(&root.to_string_lossy()).to_owned(),
            },
            way_down: way_down.to_string_lossy().into_owned(),
            pack,
            subpack: None,
        });
        for found in folder::search(root, self.limits.link_depth) {
            self.read_found(found);
        }
        Ok(())
    }

    /// As [`read_memory`](Self::read_memory), without those that a search of a folder would skip.
    pub fn read_files(
        self,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>,
    ) {
        let files = files
            .into_iter()
            .map(|(name, bytes)| (name.into(), bytes.into()));
        let is_wanted = |file: &(String, Vec<u8>)| !file.0.split('/').any(is_clutter);
        self.read_memory(files.filter(is_wanted).collect());
    }

    /// Reads files as if they lay in one folder.
    pub fn read_memory(mut self, mut files: Vec<(String, Vec<u8>)>) {
        files.sort_by_cached_key(|(name, _)| reading_order(name));
        self.enter(String::new());
        for (name, bytes) in files {
            match Format::of(&name) {
                _ if !self.wants(&name) => {}
                Format::Other => self.list_unread(&name, Unread::Memory(Arc::new(bytes))),
                Format::Archive => self.read_archive(&name, Box::new(Cursor::new(bytes))),
                format => {
                    let fits = self.limits.check_file(bytes.len() as u64);
                    self.read_text(&name, format, fits.map(|()| bytes));
                }
            }
        }
    }

    fn read_found(&mut self, Found { path, fault }: Found) {
        let name = path.to_string_lossy().into_owned();
        match (Format::of(&name), fault) {
            _ if !self.wants(&name) => {}
            (_, Some(fault)) => self.refuse(&name, fault),
            (Format::Other, _) => self.list_unread(&name, Unread::Disk(path)),
            (Format::Archive, _) => match fs::File::open(path) {
                Ok(file) => self.read_archive(&name, Box::new(BufReader::new(file))),
                Err(error) => self.refuse(&name, error.into()),
            },
            (format, _) => self.read_text(&name, format, Unread::Disk(path).read(self.limits)),
        }
    }

    /// The files of a folder must come in [`reading_order`], so that each manifest is known before
    /// its pack.
    pub fn read_text(&mut self, name: &str, format: Format, bytes: Result<Vec<u8>, Fault>) {
        // A host may read materials for itself, as it does any other file that is no JSON by its name.
        if let (Format::Material, Ok(bytes)) = (format, &bytes) {
            self.list_unread(name, Unread::Memory(Arc::new(bytes.clone())));
        }
        let read = || {
            let bytes = bytes.map_err(|fault| fault.in_file(name))?;
            let file = File::parse(name, format, bytes, self.limits)?;
            if format == Format::Manifest {
                let pack = Manifest(&file).pack(self.new_pack().order)?;
                let subpack = self.choose_subpack(Manifest(&file));
                self.push_root(names::folder(name).to_owned(), pack, subpack);
            }
            let (pack, path) = self.locate(name);
            Ok(file.in_pack(pack, path))
        };
        let file = read();
        self.visitor.file(file);
    }

    fn choose_subpack(&mut self, manifest: Manifest<'_>) -> Option<String> {
        let Subpacks::One(wanted) = self.subpacks else {
            return None;
        };
        let named = wanted.and_then(|name| manifest.subpack_named(name));
        if let Some(warning) = wanted
            .filter(|_| named.is_none())
            .and_then(|it| manifest.unknown_subpack(it))
        {
            self.visitor.file(Err(warning));
        }
        let folder = named.or_else(|| manifest.highest_subpack())?;
        Some(format!(
            "{SUBPACKS}{}/",
            folder.trim_matches('/').to_ascii_lowercase()
        ))
    }

    /// Whether to read the file or archive called `name`.
    pub fn wants(&mut self, name: &str) -> bool {
        let (pack, path) = self.locate(name);
        // A subpack that is itself the path to read needs no choosing.
        let is_whole = self
            .roots
            .last()
            .is_some_and(|root| root.way_down.is_empty());
        let is_chosen_among =
            matches!(self.subpacks, Subpacks::One(_)) && pack.has_manifest && is_whole;
        !(is_chosen_among && strip_folder(&path, SUBPACKS).is_some()) && self.visitor.wants(name)
    }

    pub fn list_unread(&mut self, name: &str, unread: Unread) {
        let (pack, path) = self.locate(name);
        self.visitor.unread(name, path, pack, unread);
    }

    pub fn refuse(&mut self, name: &str, fault: Fault) {
        self.visitor.file(Err(fault.in_file(name)));
    }

    /// Starts a pack that may turn out to have no manifest. It has the version of the one around it.
    pub fn enter(&mut self, folder: String) {
        let pack = Pack {
            version: self.locate(&folder).0.version,
            ..self.new_pack()
        };
        self.push_root(folder, pack, None);
    }

    fn push_root(&mut self, folder: String, pack: Pack, subpack: Option<String>) {
        self.leave_packs_outside(&folder);
        self.roots.push(Root {
            folder,
            way_down: String::new(),
            pack,
            subpack,
        });
    }

    fn new_pack(&mut self) -> Pack {
        *self.packs += 1;
        Pack {
            order: *self.packs,
            ..Pack::default()
        }
    }

    /// The pack that a file is in, and its path there.
    fn locate(&mut self, name: &str) -> (Pack, String) {
        self.leave_packs_outside(name);
        let Some(root) = self.roots.last() else {
            return (Pack::default(), name.to_owned());
        };
        let path = root.way_down.clone() + &name[root.folder.len()..];
        let path = path.replace(MAIN_SEPARATOR, "/");
        match root
            .subpack
            .as_ref()
            .and_then(|folder| strip_folder(&path, folder))
        {
            Some(inside) => (
                Pack {
                    is_subpack: true,
                    ..root.pack
                },
                inside.to_owned(),
            ),
            None => (root.pack, path),
        }
    }

    fn leave_packs_outside(&mut self, name: &str) {
        let is_outside = |root: &mut Root| !name.starts_with(&root.folder);
        while self.roots.pop_if(is_outside).is_some() {}
    }
}

/// The rest of a path that starts with `folder`, in any case.
fn strip_folder<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    let (start, rest) = path.split_at_checked(folder.len())?;
    start.eq_ignore_ascii_case(folder).then_some(rest)
}
