//! Any bytes as a pack's file and as an archive, through the reader of `molang check`.
#![no_main]
#![expect(
    dead_code,
    unused_imports,
    reason = "the command uses more of these modules"
)]

#[path = "../../src/bin/molang/failure.rs"]
mod failure;
#[path = "../../src/bin/molang/check/reader/mod.rs"]
mod reader;
#[path = "../../src/bin/molang/text.rs"]
mod text;

use std::io::Cursor;

use reader::{File, Limits, Reader};

/// Whatever the reader finds must point into the file.
fn check(file: File) {
    match file.content {
        Err(fault) => assert!(
            fault
                .offset
                .is_none_or(|offset| file.text.is_char_boundary(offset))
        ),
        Ok(scopes) => {
            for source in scopes.iter().flat_map(|scope| &scope.sources) {
                let starts = source
                    .text
                    .char_indices()
                    .map(|(start, _)| start)
                    .chain([source.text.len()]);
                for start in starts.take(200) {
                    assert!(
                        file.text
                            .get(source.locate(start..source.text.len()))
                            .is_some()
                    );
                }
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let limits: Limits = Limits {
        unpacked_bytes: 1 << 20,
        ..Limits::DEFAULT
    };
    for name in ["manifest.json", "file.json", "file.molang", "pack.mcaddon"] {
        Reader::new(limits, &mut check).read(name, Cursor::new(bytes));
    }
});
