//! Finds the files to check on disk.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use super::reader::{Fault, Kind, MANIFEST, Reader, is_clutter, reading_order};

/// A file to read, or a place that could not be searched.
pub struct Found {
    path: PathBuf,
    fault: Option<Fault>,
}

impl Found {
    pub fn read(self, reader: &mut Reader<'_>) {
        let name: String = self.path.display().to_string();
        let open = || -> Result<File, Fault> { Ok(File::open(&self.path)?) };
        match self.fault.map_or_else(open, Err) {
            Ok(file) => reader.read(&name, BufReader::new(file)),
            Err(fault) => reader.refuse(&name, fault),
        }
    }
}

/// All that is at or under `root`, in reading order, through at most `max_links` symbolic links.
pub fn search(root: &Path, max_links: u32) -> Vec<Found> {
    let mut walk: Walk = Walk {
        max_links,
        pending: BTreeSet::from([(0, root.to_owned())]),
        seen: HashSet::new(),
    };
    let mut found: Vec<Found> = Vec::new();
    while let Some((links, path)) = walk.pending.pop_first() {
        match walk.visit(&path, links) {
            Ok(false) => {}
            outcome => found.push(Found {
                path,
                fault: outcome.err(),
            }),
        }
    }
    found.sort_by_cached_key(|found| reading_order(&found.path.to_string_lossy()));
    found
}

struct Walk {
    max_links: u32,
    /// Paths by the number of links on the way, so that a folder is met under its real name first.
    pending: BTreeSet<(u32, PathBuf)>,
    /// Real folders. Entering each once ends cycles, and keeps a web of links linear.
    seen: HashSet<PathBuf>,
}

impl Walk {
    /// Queues what is in a folder, or says whether a file is one to read.
    fn visit(&mut self, path: &Path, links: u32) -> Result<bool, Fault> {
        let metadata: io::Result<Metadata> = fs::metadata(path);
        let is_folder: bool = metadata.as_ref().is_ok_and(Metadata::is_dir);
        if !is_folder && Kind::of(&path.to_string_lossy()).is_none() {
            // A dangling link hides nothing, but a folder that may not be entered does.
            return match metadata {
                Err(error) if !path.is_symlink() => Err(error.into()),
                _ => Ok(false),
            };
        }
        if links > self.max_links {
            let what: &str = "the number of symbolic links on this path";
            return Err(Fault::limit(what, "--max-link-depth", self.max_links));
        }
        if metadata?.is_file() {
            return Ok(true);
        }
        if !is_folder {
            // Opening a pipe could wait for ever.
            return Err(Fault::unreadable("it is not a regular file"));
        }
        if self.seen.insert(path.canonicalize()?) {
            for entry in fs::read_dir(path)? {
                let entry: DirEntry = entry?;
                if !is_clutter(&entry.file_name().to_string_lossy()) {
                    let links: u32 = links + u32::from(entry.file_type()?.is_symlink());
                    self.pending.insert((links, entry.path()));
                }
            }
        }
        Ok(false)
    }
}

/// The manifest of the pack of which `root` is only a part.
pub fn manifest_above(root: &Path) -> Option<Found> {
    let is_whole: bool = match Kind::of(&root.to_string_lossy()) {
        _ if root.is_dir() => root.join(MANIFEST).exists(),
        kind => !matches!(kind, Some(Kind::Json | Kind::Molang)),
    };
    if is_whole {
        return None;
    }
    let root: PathBuf = root.canonicalize().ok()?;
    let mut candidates = root.ancestors().map(|folder| folder.join(MANIFEST));
    let path: PathBuf = candidates.find(|path| path.is_file())?;
    Some(Found { path, fault: None })
}
