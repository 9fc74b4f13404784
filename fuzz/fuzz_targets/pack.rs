//! Any bytes as a pack's file and as an archive, through the reader and through `molang check`.
#![no_main]

use molang_jit::Dialect;
use molang_jit::pack::check::{Checker, Listener, Settings};
use molang_jit::pack::{Json, Limits, Problem, Stack};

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
    fn file(&mut self, _: &str) {}

    fn source(&mut self, _: bool) {}

    fn problem(&mut self, problem: Problem) {
        assert!(problem.line() > 0 && !problem.render(false).contains('\u{1b}'));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let settings = Settings {
        dialect: Dialect::Bedrock,
        engine_version: None,
        declared: Vec::new(),
        limits: Limits::new().unpacked_bytes(1 << 20),
    };
    let mut stack = Stack::with_limits(settings.limits.clone());
    let mut drawer = Drawer;
    let mut checker = Checker::new(&settings, &mut drawer);
    for name in [
        "manifest.json",
        "a.json",
        "a.bbmodel",
        "a.molang",
        "a.mcaddon",
    ] {
        stack.add_bytes(name, bytes);
        checker.check_bytes(name, bytes);
    }
    checker.finish("");
    stack.files().filter_map(|file| file.json()).for_each(walk);
});
