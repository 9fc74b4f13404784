//! What the reader refuses, so that no pack can exhaust its host.

use std::fmt::Display;
use std::io::{self, Read};

use super::problem::Fault;

/// The limits on reading packs. A [`Problem`](super::Problem) names one as it is named here.
#[derive(Clone, Debug)]
pub struct Limits {
    pub(super) file_bytes: u64,
    pub(super) json_depth: u16,
    pub(super) unpacked_bytes: u64,
    pub(super) archive_depth: u8,
    pub(super) link_depth: u32,
    pub(super) memory_bytes: u64,
}

impl Limits {
    /// The default limits.
    pub const fn new() -> Self {
        Self {
            file_bytes: 32 << 20,
            json_depth: 128,
            unpacked_bytes: 1 << 30,
            archive_depth: 8,
            link_depth: 16,
            memory_bytes: 256 << 20,
        }
    }

    /// The size of one file that is no archive. Default: 32 MiB.
    #[must_use]
    pub const fn file_bytes(mut self, limit: u64) -> Self {
        self.file_bytes = limit;
        self
    }

    /// How deep JSON nests. Default: 128; at most 256, since each level takes some stack.
    #[must_use]
    pub const fn json_depth(mut self, limit: u16) -> Self {
        self.json_depth = if limit < 256 { limit } else { 256 };
        self
    }

    /// The JSON, Molang and inner archives that are unpacked from one archive, at every level,
    /// each counted as at least 4 KiB. Default: 1 GiB.
    #[must_use]
    pub const fn unpacked_bytes(mut self, limit: u64) -> Self {
        self.unpacked_bytes = limit;
        self
    }

    /// How deep archives nest. Default: 8; at most 64.
    #[must_use]
    pub const fn archive_depth(mut self, limit: u8) -> Self {
        self.archive_depth = if limit < 64 { limit } else { 64 };
        self
    }

    /// The symbolic links that are followed on the way to a file. Default: 16.
    #[must_use]
    pub const fn link_depth(mut self, limit: u32) -> Self {
        self.link_depth = limit;
        self
    }

    /// The memory taken by the files that are kept, with their trees, and separately that taken by
    /// the archives that are open inside one archive. Default: 256 MiB.
    #[must_use]
    pub const fn memory_bytes(mut self, limit: u64) -> Self {
        self.memory_bytes = limit;
        self
    }

    pub(super) fn check_file(&self, size: u64) -> Result<(), Fault> {
        match size <= self.file_bytes {
            true => Ok(()),
            false => Err(exceeded("the file's size", "file_bytes", self.file_bytes)),
        }
    }

    pub(super) fn read_file(&self, file: impl Read) -> Result<Vec<u8>, Fault> {
        let bytes = read_just_past(self.file_bytes, file)?;
        self.check_file(bytes.len() as u64)?;
        Ok(bytes)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

/// The fault for `what` going past the limit called `name`.
pub(super) fn exceeded(what: &str, name: &'static str, limit: impl Display) -> Fault {
    let message = format!("{what} exceeds the `{name}` limit of {limit}");
    Fault {
        limit: Some(name),
        ..Fault::new("limit", message)
    }
}

/// Stops one byte after `limit`, which tells a file that is too long from one that just fits.
pub(super) fn read_just_past(limit: u64, file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
