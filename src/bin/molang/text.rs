//! Text on its way in from files, and out to a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use crate::failure::Failure;

/// Far past any source or case file, and short of exhausting memory on an endless one.
pub const LARGEST_FILE: u64 = 64 << 20;

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> Result<String, Failure> {
    let read = || -> io::Result<String> {
        let file: Box<dyn Read> = if path == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut bytes: Vec<u8> = Vec::new();
        if file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
            return Err(io::Error::other(format!(
                "it is larger than {} MiB",
                LARGEST_FILE >> 20
            )));
        }
        decode(&bytes)
    };
    read().map_err(|error| Failure::unreadable(path, error))
}

/// UTF-8, or whatever a byte order mark says.
fn decode(bytes: &[u8]) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(io::Error::other(format!(
            "it is not valid {}",
            encoding.name()
        ))),
    }
}

/// Whether to write colours to a stream.
pub fn is_coloured(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
