//! Many functions in one run of executable pages, which the last of them to drop frees.

use std::sync::Arc;

use super::pages::Pages;
use super::quota::Permit;
use crate::backend::code::{CHUNK_BYTES, MachineCode};
use crate::base::fallback::Fallback;

struct Module {
    pages: Pages,
    _permit: Permit,
}

/// Where a function starts. It is good for as long as this lives.
#[derive(Clone)]
pub(super) struct Entry {
    pub address: usize,
    _module: Arc<Module>,
}

/// Gives an entry for each function, of which there is at least one.
pub(super) fn link<'a>(
    functions: impl Iterator<Item = &'a MachineCode>,
    permit: Permit,
) -> Result<Vec<Entry>, Fallback> {
    let mut bytes = Vec::new();
    let place = |function: &MachineCode| {
        let start = bytes.len().next_multiple_of(CHUNK_BYTES);
        bytes.resize(start, 0);
        bytes.extend_from_slice(&function.bytes);
        start + function.entry
    };
    let offsets: Vec<usize> = functions.map(place).collect();
    let module = Arc::new(Module {
        pages: Pages::new(&bytes).ok_or(Fallback::NoExecutableMemory)?,
        _permit: permit,
    });
    let entry = |offset: usize| Entry {
        address: module.pages.start() + offset,
        _module: module.clone(),
    };
    Ok(offsets.into_iter().map(entry).collect())
}
