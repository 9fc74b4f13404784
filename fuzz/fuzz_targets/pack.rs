//! Any bytes as a pack's file, as an archive and as a whole pack, through the reader and through
//! `molang check`.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use molang_jit::pack::check::{Checker, Listener, Settings};
use molang_jit::pack::{Json, Limits, Problem, Stack};
use molang_jit_fuzz::{Input, mutate, replace};

const NAMES: [&str; 5] = [
    "manifest.json",
    "a.json",
    "a.bbmodel",
    "a.molang",
    "a.mcaddon",
];

/// Whatever the reader finds must point into the file.
fn walk(json: Json<'_>) {
    let text = json.file().text();
    assert!(text.get(json.span()).is_some());
    if let Some(source) = json.script() {
        let starts = source.text().char_indices().map(|(start, _)| start);
        for start in starts.take(200) {
            assert!(
                text.get(source.locate(start..source.text().len()))
                    .is_some()
            );
        }
    }
    json.elements().for_each(walk);
    json.members().for_each(|(_, value)| walk(value));
}

struct Drawer;

impl Listener for Drawer {
    fn problem(&mut self, problem: Problem) {
        assert!(problem.line() > 0 && !problem.render(false).contains('\u{1b}'));
    }
}

fuzz_target!(|bytes: &[u8]| {
    let limits = Limits::new().unpacked_bytes(1 << 20);
    let mut stack = Stack::with_limits(limits.clone());
    let mut drawer = Drawer;
    let mut checker = Checker::new(Settings::new().reader_limits(limits), &mut drawer);
    let mut read = |name: &str, bytes: &[u8]| {
        stack.add_bytes(name, bytes);
        checker.check_files([(name, bytes)]);
    };
    match Input::read(bytes) {
        Some(pack) => read("a.mcpack", &pack.zipped(None)),
        None => NAMES.iter().for_each(|name| read(name, bytes)),
    }
    checker.finish();
    stack.files().filter_map(|file| file.json()).for_each(walk);
    if let Some(path) = stack.texture("textures/a") {
        assert!(stack.read(path).is_some());
    }
});

// A pack is changed as JSON, and now and then becomes an archive or one file, whose bytes are changed.
fuzz_mutator!(|data: &mut [u8], len: usize, max_len: usize, seed: u32| {
    if Input::read(&data[..len]).is_none() && !seed.is_multiple_of(16) {
        return fuzzer_mutate(data, len, max_len);
    }
    let pack = mutate(&data[..len], max_len, seed);
    let new = match seed / 16 % 16 {
        0 => pack.zipped(None),
        1 => pack.zipped(Some(pack.zipped(None))),
        2 | 3 => {
            let index = seed as usize / 256 % pack.files.len().max(1);
            let file = pack.texts().nth(index).unwrap_or_default();
            file.1.into_bytes()
        }
        _ => pack.bytes(),
    };
    replace(data, len, max_len, &new)
});
