//! Finds a pack's files on disk.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use super::limits::exceeded;
use super::names::{Format, MANIFEST, is_clutter, reading_order};
use super::problem::Fault;

/// A file, or a place that could not be searched.
pub(super) struct Found {
    pub path: PathBuf,
    pub fault: Option<Fault>,
}

/// All that is at or under `root`, in reading order, through at most `max_links` symbolic links.
pub(super) fn search(root: &Path, max_links: u32) -> Vec<Found> {
    let mut walk = Walk {
        max_links,
        pending: BTreeSet::from([(0, root.to_owned())]),
        seen: HashSet::new(),
    };
    let mut found = Vec::new();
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
    /// Queues what is in a folder, or says whether a file is one to list.
    fn visit(&mut self, path: &Path, links: u32) -> Result<bool, Fault> {
        let metadata = fs::metadata(path);
        let is_folder = metadata.as_ref().is_ok_and(Metadata::is_dir);
        if !is_folder && Format::of(&path.to_string_lossy()) == Format::Other {
            // A dangling link hides nothing, but a folder that may not be entered does.
            return match metadata {
                Ok(metadata) => Ok(metadata.is_file() && links <= self.max_links),
                Err(_) if path.is_symlink() => Ok(false),
                Err(error) => Err(error.into()),
            };
        }
        if links > self.max_links {
            let what = "the number of symbolic links on this path";
            return Err(exceeded(what, "link_depth", self.max_links));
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
                let entry = entry?;
                if !is_clutter(&entry.file_name().to_string_lossy()) {
                    let links = links + u32::from(entry.file_type()?.is_symlink());
                    self.pending.insert((links, entry.path()));
                }
            }
        }
        Ok(false)
    }
}

/// If `root` is only a part of a pack: that pack's manifest, and the way from its folder down to
/// `root`, or to the folder of a file.
pub(super) fn manifest_above(root: &Path) -> Option<(PathBuf, PathBuf)> {
    let is_whole = match Format::of(&root.to_string_lossy()) {
        _ if root.is_dir() => root.join(MANIFEST).exists(),
        format => matches!(format, Format::Manifest | Format::Archive | Format::Other),
    };
    if is_whole {
        return None;
    }
    let root = root.canonicalize().ok()?;
    let folder = root.ancestors().find(|path| path.is_dir())?;
    let pack = folder
        .ancestors()
        .find(|path| path.join(MANIFEST).is_file())?;
    let way_down = folder.strip_prefix(pack).ok()?.join("");
    Some((pack.join(MANIFEST), way_down))
}
