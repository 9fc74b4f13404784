//! Zip archives, and those nested in them, unpacked in memory one entry at a time.

use std::io::{Cursor, Read, Seek};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use zip::ZipArchive;
use zip::result::ZipResult;

use super::limits::{Limits, exceeded, read_just_past};
use super::names::{Format, is_clutter, reading_order};
use super::problem::Fault;
use super::reader::{Reader, Unread};

/// An archive's name is repeated in that of each entry, and in each message about one.
const LONGEST_NAME: usize = 1024;

/// What even an empty entry counts as, for the work of opening and reporting it.
const LEAST_COST: u64 = 4096;

/// How each entry of an archive's directory starts, and the memory that one takes once it is read.
const DIRECTORY_ENTRY: (&[u8], u64) = (b"PK\x01\x02", 512);

pub(super) trait Stream: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stream for T {}

/// An open archive, which lives as long as any of its files is listed.
struct Archive {
    zip: Mutex<ZipArchive<Box<dyn Stream>>>,
    _share: Option<Share>,
}

/// An inner archive's part of the memory that all those of one outer archive take.
struct Share {
    bytes: u64,
    total: Arc<AtomicU64>,
}

impl Drop for Share {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// What an outermost archive and those in it have used of the limits.
#[derive(Default)]
struct Spent {
    unpacked: u64,
    memory: Arc<AtomicU64>,
}

/// A file in an archive.
#[derive(Clone)]
pub(super) struct Member {
    archive: Arc<Archive>,
    index: usize,
    /// As the archive declares it.
    size: u64,
}

struct Entry {
    index: usize,
    path: String,
    format: Format,
    size: u64,
    packed_size: u64,
}

impl Reader<'_> {
    pub fn read_archive(&mut self, name: &str, stream: Box<dyn Stream>) {
        if let Err(fault) = self.unpack(name, stream, None, 1, &mut Spent::default()) {
            self.refuse(name, fault);
        }
    }

    fn unpack(
        &mut self,
        name: &str,
        stream: Box<dyn Stream>,
        share: Option<Share>,
        depth: usize,
        spent: &mut Spent,
    ) -> Result<(), Fault> {
        let limits = self.limits;
        if depth > limits.archive_depth.into() {
            let what = "the nesting of archives";
            return Err(exceeded(what, "archive_depth", limits.archive_depth));
        }
        if depth > 1 && name.len() > LONGEST_NAME {
            let cause = format!("an inner archive's path is longer than {LONGEST_NAME} bytes");
            return Err(Fault::unreadable(cause));
        }
        let zip = ZipArchive::new(stream).map_err(Fault::unreadable)?;
        let entries = entries(&zip).map_err(Fault::unreadable)?;

        // Charging the declared sizes first refuses a bomb before any of it is unpacked.
        let costs = entries.iter().map(|entry| entry.cost(limits));
        spent.unpacked = costs.fold(spent.unpacked, u64::saturating_add);
        if spent.unpacked > limits.unpacked_bytes {
            let what = "the archive's unpacked size";
            return Err(exceeded(what, "unpacked_bytes", limits.unpacked_bytes));
        }

        let archive = Arc::new(Archive {
            zip: Mutex::new(zip),
            _share: share,
        });
        self.enter(format!("{name}/"));
        for entry in entries {
            let name = format!("{name}/{}", entry.path);
            let member = Member {
                archive: archive.clone(),
                index: entry.index,
                size: entry.size,
            };
            match entry.format {
                _ if !self.wants(&name) => {}
                Format::Other => self.list_unread(&name, Unread::Packed(member)),
                Format::Archive => match self.unpack_inner(&name, &member, depth + 1, spent) {
                    Ok(()) => {}
                    // All of the outermost archive is given up at this limit.
                    Err(fault) if spent.unpacked > limits.unpacked_bytes => return Err(fault),
                    Err(fault) => self.refuse(&name, fault),
                },
                format => self.read_text(&name, format, member.read_file(limits)),
            }
        }
        Ok(())
    }

    fn unpack_inner(
        &mut self,
        name: &str,
        member: &Member,
        depth: usize,
        spent: &mut Spent,
    ) -> Result<(), Fault> {
        self.check_memory(member.size, spent)?;
        let bytes = member.read()?;
        // The directory is read whole, and may be most of the archive, with names that are kept in
        // several forms.
        let (start, cost) = DIRECTORY_ENTRY;
        let headers = bytes.windows(30).filter(|header| header.starts_with(start));
        let name_length = |header: &[u8]| u64::from(u16::from_le_bytes([header[28], header[29]]));
        let directory: u64 = headers.map(|header| cost + 4 * name_length(header)).sum();
        let share = member.size + directory;
        self.check_memory(share, spent)?;
        spent.memory.fetch_add(share, Ordering::Relaxed);
        let share = Share {
            bytes: share,
            total: spent.memory.clone(),
        };
        let stream = Box::new(Cursor::new(bytes));
        self.unpack(name, stream, Some(share), depth, spent)
    }

    fn check_memory(&self, bytes: u64, spent: &Spent) -> Result<(), Fault> {
        let limit = self.limits.memory_bytes;
        match bytes.saturating_add(spent.memory.load(Ordering::Relaxed)) <= limit {
            true => Ok(()),
            false => Err(exceeded(
                "the size of inner archives",
                "memory_bytes",
                limit,
            )),
        }
    }
}

fn entries(zip: &ZipArchive<impl Read + Seek>) -> ZipResult<Vec<Entry>> {
    let mut entries = Vec::new();
    for index in 0..zip.len() {
        let header = zip.by_index_data(index)?;
        // Some Windows tools write backslashes, against the format.
        let path = header.name()?.replace('\\', "/");
        if !path.ends_with('/') && !path.split('/').any(is_clutter) && !header.is_symlink() {
            entries.push(Entry {
                index,
                format: Format::of(&path),
                path,
                size: header.size(),
                packed_size: header.compressed_size(),
            });
        }
    }
    entries.sort_by_cached_key(|entry| reading_order(&entry.path));
    Ok(entries)
}

impl Entry {
    /// The packed size counts too: many entries can share one long stream that unpacks to nothing.
    fn cost(&self, limits: &Limits) -> u64 {
        match self.format {
            Format::Other => 0,
            format if format != Format::Archive && self.size > limits.file_bytes => LEAST_COST,
            _ => self.size.max(self.packed_size).max(LEAST_COST),
        }
    }
}

impl Member {
    pub fn read_file(&self, limits: &Limits) -> Result<Vec<u8>, Fault> {
        limits.check_file(self.size)?;
        self.read()
    }

    fn read(&self) -> Result<Vec<u8>, Fault> {
        let zip = &self.archive.zip;
        let mut zip = zip.lock().unwrap_or_else(PoisonError::into_inner);
        let file = zip.by_index(self.index).map_err(Fault::unreadable)?;
        let bytes = read_just_past(self.size, file)?;
        if bytes.len() as u64 > self.size {
            return Err(Fault::unreadable("it is larger than its archive declares"));
        }
        Ok(bytes)
    }
}
