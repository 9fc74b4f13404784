//! Zip archives, and those nested in them, unpacked in memory one entry at a time.

use std::io::{Cursor, Read, Seek};

use zip::ZipArchive;
use zip::result::ZipResult;

use super::fault::read_just_past;
use super::{Fault, Kind, Limits, Reader, is_clutter, reading_order};

/// An archive's name is repeated in that of each entry, and in each message about one.
const LONGEST_NAME: usize = 1024;

/// What even an empty entry counts as, for the work of opening and reporting it.
const LEAST_COST: u64 = 4096;

/// An entry that may hold Molang. No other is ever unpacked.
struct Entry {
    index: usize,
    path: String,
    kind: Kind,
    /// As the archive declares them.
    size: u64,
    packed_size: u64,
}

impl Reader<'_> {
    pub(super) fn read_archive(&mut self, name: &str, bytes: impl Read + Seek) {
        if let Err(fault) = self.unpack(name, bytes, 1, &mut 0) {
            self.refuse(name, fault);
        }
    }

    /// `unpacked` counts bytes for the outermost archive, all of which is given up at the limit.
    fn unpack(
        &mut self,
        name: &str,
        bytes: impl Read + Seek,
        depth: usize,
        unpacked: &mut u64,
    ) -> Result<(), Fault> {
        let limits: Limits = self.limits;
        if depth > limits.archive_depth.into() {
            let what: &str = "the nesting of archives";
            let flag: &str = "--max-archive-depth";
            return Err(Fault::limit(what, flag, limits.archive_depth));
        }
        if depth > 1 && name.len() > LONGEST_NAME {
            return Err(Fault::unreadable(format!(
                "an inner archive's path is longer than {LONGEST_NAME} bytes"
            )));
        }
        let mut archive: ZipArchive<_> = ZipArchive::new(bytes).map_err(Fault::unreadable)?;
        let entries: Vec<Entry> = entries(&archive).map_err(Fault::unreadable)?;

        // Charging the declared sizes first refuses a bomb before any of it is unpacked.
        let costs = entries.iter().map(|entry| entry.cost(&limits));
        *unpacked = costs.fold(*unpacked, u64::saturating_add);
        if *unpacked > limits.unpacked_bytes {
            let what: &str = "the archive's unpacked size";
            let flag: &str = "--max-unpacked-bytes";
            return Err(Fault::limit(what, flag, limits.unpacked_bytes));
        }

        for entry in entries {
            let name: String = format!("{name}/{}", entry.path);
            let bytes: Result<Vec<u8>, Fault> = entry.read(&mut archive, &limits);
            if entry.kind != Kind::Archive {
                self.read_text(&name, entry.kind, bytes);
                continue;
            }
            match bytes
                .and_then(|bytes| self.unpack(&name, Cursor::new(bytes), depth + 1, unpacked))
            {
                Ok(()) => {}
                Err(fault) if *unpacked > limits.unpacked_bytes => return Err(fault),
                Err(fault) => self.refuse(&name, fault),
            }
        }
        Ok(())
    }
}

fn entries(archive: &ZipArchive<impl Read + Seek>) -> ZipResult<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    for index in 0..archive.len() {
        let header = archive.by_index_data(index)?;
        // Some Windows tools write backslashes, against the format.
        let path: String = header.name()?.replace('\\', "/");
        if let Some(kind) = Kind::of(&path)
            && !path.split('/').any(is_clutter)
            && !header.is_symlink()
        {
            entries.push(Entry {
                index,
                path,
                kind,
                size: header.size(),
                packed_size: header.compressed_size(),
            });
        }
    }
    entries.sort_by_cached_key(|entry| reading_order(&entry.path));
    Ok(entries)
}

impl Entry {
    fn check_size(&self, limits: &Limits) -> Result<(), Fault> {
        match self.kind {
            Kind::Archive => Ok(()),
            _ => limits.check_file(self.size),
        }
    }

    /// The packed size counts too: many entries can share one long stream that unpacks to nothing.
    fn cost(&self, limits: &Limits) -> u64 {
        let size: u64 = self
            .check_size(limits)
            .map_or(0, |()| self.size.max(self.packed_size));
        size.max(LEAST_COST)
    }

    fn read(
        &self,
        archive: &mut ZipArchive<impl Read + Seek>,
        limits: &Limits,
    ) -> Result<Vec<u8>, Fault> {
        self.check_size(limits)?;
        let file = archive.by_index(self.index).map_err(Fault::unreadable)?;
        let bytes: Vec<u8> = read_just_past(self.size, file)?;
        if bytes.len() as u64 > self.size {
            return Err(Fault::unreadable("it is larger than its archive declares"));
        }
        Ok(bytes)
    }
}
