//! Turns paths and bytes into files that know their pack, one at a time.

use std::fs;
use std::io::{BufReader, Cursor};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use super::archive::Member;
use super::file::{File, Pack};
use super::folder::{self, Found};
use super::limits::Limits;
use super::names::{self, Format, is_clutter, reading_order};
use super::problem::{Fault, Problem};
use crate::base::error::{Error, ErrorKind};

/// What a [`Reader`] hands its finds to.
pub(super) trait Visitor {
    /// A file that was read, or why one could not be.
    fn file(&mut self, file: Result<File, Problem>);

    fn asset(&mut self, _name: &str, _path: String, _pack: Pack, _asset: Asset) {}

    /// Whether to read the file or archive called `name`.
    fn wants(&mut self, name: &str) -> bool;
}

/// The way to the bytes of a file that is not read until it is asked for.
#[derive(Clone)]
pub(super) enum Asset {
    Disk(PathBuf),
    Memory(Arc<Vec<u8>>),
    Packed(Member),
}

impl Asset {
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
}

pub(super) struct Reader<'a> {
    pub limits: &'a Limits,
    pub visitor: &'a mut dyn Visitor,
    /// How many packs have been met, by this reader or one before it.
    packs: &'a mut usize,
    /// The packs around the current file, the nearest last.
    roots: Vec<Root>,
}

impl<'a> Reader<'a> {
    pub fn new(limits: &'a Limits, packs: &'a mut usize, visitor: &'a mut dyn Visitor) -> Self {
        Self {
            limits,
            visitor,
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
            let bytes = Asset::Disk(manifest.clone()).read(self.limits);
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
                _ if !self.visitor.wants(&name) => {}
                Format::Asset => self.list_asset(&name, Asset::Memory(Arc::new(bytes))),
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
            _ if !self.visitor.wants(&name) => {}
            (_, Some(fault)) => self.refuse(&name, fault),
            (Format::Asset, _) => self.list_asset(&name, Asset::Disk(path)),
            (Format::Archive, _) => match fs::File::open(path) {
                Ok(file) => self.read_archive(&name, Box::new(BufReader::new(file))),
                Err(error) => self.refuse(&name, error.into()),
            },
            (format, _) => self.read_text(&name, format, Asset::Disk(path).read(self.limits)),
        }
    }

    /// The files of a folder must come in [`reading_order`], so that each manifest is known before
    /// its pack.
    pub fn read_text(&mut self, name: &str, format: Format, bytes: Result<Vec<u8>, Fault>) {
        let read = || {
            let bytes = bytes.map_err(|fault| fault.in_file(name))?;
            let file = File::parse(name, format, bytes, self.limits)?;
            if format == Format::Manifest {
                let pack = file.as_manifest(self.new_pack().order)?;
                self.push_root(names::folder(name).to_owned(), pack);
            }
            let (pack, path) = self.locate(name);
            Ok(file.in_pack(pack, path))
        };
        let file = read();
        self.visitor.file(file);
    }

    pub fn list_asset(&mut self, name: &str, asset: Asset) {
        let (pack, path) = self.locate(name);
        self.visitor.asset(name, path, pack, asset);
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
        self.push_root(folder, pack);
    }

    fn push_root(&mut self, folder: String, pack: Pack) {
        self.leave_packs_outside(&folder);
        self.roots.push(Root {
            folder,
            way_down: String::new(),
            pack,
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
        (root.pack, path.replace(MAIN_SEPARATOR, "/"))
    }

    fn leave_packs_outside(&mut self, name: &str) {
        let is_outside = |root: &mut Root| !name.starts_with(&root.folder);
        while self.roots.pop_if(is_outside).is_some() {}
    }
}
