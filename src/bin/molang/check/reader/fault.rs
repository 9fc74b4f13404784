//! Why a file is not checked, and the limits that are one such reason.

use std::fmt::Display;
use std::io::{self, Read};

pub struct Fault {
    pub code: &'static str,
    pub message: String,
    /// The byte of the file's text at which it lies, unless it is about the whole file.
    pub offset: Option<usize>,
}

impl Fault {
    pub fn unreadable(cause: impl Display) -> Self {
        Self {
            code: "unreadable",
            message: format!("cannot read this: {cause}"),
            offset: None,
        }
    }

    pub fn json(message: String, offset: usize) -> Self {
        Self {
            code: "json",
            message,
            offset: Some(offset),
        }
    }

    /// For `what` going past the limit that `flag` sets.
    pub fn limit(what: &str, flag: &str, limit: impl Display) -> Self {
        Self {
            code: "limit",
            message: format!("{what} exceeds the `{flag}` limit of {limit}"),
            offset: None,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::unreadable(error)
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub file_bytes: u64,
    /// At most 256, past which jsonc-parser gives up by itself.
    pub json_depth: u16,
    pub unpacked_bytes: u64,
    /// Each level takes some stack.
    pub archive_depth: u8,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        file_bytes: 32 << 20,
        json_depth: 128,
        unpacked_bytes: 1 << 30,
        archive_depth: 8,
    };

    pub(super) fn check_file(&self, size: u64) -> Result<(), Fault> {
        if size <= self.file_bytes {
            return Ok(());
        }
        let flag: &str = "--max-file-bytes";
        Err(Fault::limit("the file's size", flag, self.file_bytes))
    }

    pub(super) fn read_file(&self, file: impl Read) -> Result<Vec<u8>, Fault> {
        let bytes: Vec<u8> = read_just_past(self.file_bytes, file)?;
        self.check_file(bytes.len() as u64)?;
        Ok(bytes)
    }
}

/// Stops one byte after `limit`, which tells a file that is too long from one that just fits.
pub(super) fn read_just_past(limit: u64, file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes: Vec<u8> = Vec::new();
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
