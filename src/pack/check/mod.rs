//! Finds what is wrong in packs, as `molang check` does.
//!
//! A [`Checker`] reports all that a player would report of the same files, and the
//! [lints](crate::Lint) besides. It holds one file at a time, and keeps only what it needs to
//! check the links between them when it is [finished](Checker::finish).
//!
//! ```
//! use molang_jit::pack::check::{Checker, Settings};
//!
//! let wave = r#"{"animations": {"animation.wave": {"blend_weight": "q.is_babby"}}}"#;
//! let mut problems = Vec::new();
//! let mut checker = Checker::new(Settings::new(), &mut problems);
//! checker.check_files([("animations/wave.json", wave)]);
//! checker.finish();
//! assert_eq!(problems[0].diagnostic().code(), "unknown-query");
//! ```

mod declaration;
mod definition;
mod effects;
mod entities;
mod fields;
mod file;
mod game;
mod linker;
mod links;
mod matcher;
mod names;
mod output;
mod recovery;
mod settings;
mod source;
mod table;

use std::fmt;
use std::path::Path;

pub use declaration::Declaration;
pub use output::Listener;
pub use settings::{Limits, Settings};

use super::limits::exceeded;
use super::names::Format;
use super::problem::Fault;
use super::reader::{Reader, Subpacks, Visitor};
use super::{File, Place, Problem, folder};
use crate::base::diagnostic::Severity;
use crate::base::error::Error;
use links::{Links, Origin};
use names::Memory;
use output::Output;

/// Checks packs that may refer to each other.
pub struct Checker<'a> {
    settings: Settings,
    output: Output<'a>,
    /// How many packs have been met.
    packs: usize,
    links: Links,
    memory: Memory,
    /// How much of the `work` limit has been used.
    work: usize,
    /// These two are about the path being read.
    origin: Origin,
    has_found_something: bool,
}

impl<'a> Checker<'a> {
    /// A checker that has read nothing, and tells `listener` what it finds.
    pub fn new(settings: Settings, listener: &'a mut dyn Listener) -> Self {
        Self {
            output: Output::new(listener, settings.limits.diagnostics),
            packs: 0,
            links: Links::default(),
            memory: Memory::new(settings.reader_limits.memory_bytes),
            work: 0,
            origin: Origin::Whole,
            has_found_something: false,
            settings,
        }
    }

    /// Learns what the packs at `path` define, such as Mojang's, without checking them.
    ///
    /// # Errors
    ///
    /// If there is nothing at `path`.
    pub fn add_base(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.read(Origin::Base, &|_| false, |reader| {
            reader.read_path(path.as_ref())
        })
    }

    /// Checks a folder, an archive or a file.
    ///
    /// # Errors
    ///
    /// If there is nothing at `path`.
    pub fn check_path(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.check_path_except(path, |_| false)
    }

    /// As [`check_path`](Self::check_path), but skips each file or archive whose
    /// [name](File::name) is excluded.
    ///
    /// # Errors
    ///
    /// If there is nothing at `path`.
    pub fn check_path_except(
        &mut self,
        path: impl AsRef<Path>,
        is_excluded: impl Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let path = path.as_ref();
        let name = path.to_string_lossy();
        let has_files = path.is_dir() || Format::of(&name) == Format::Archive;
        let origin = match has_files && folder::manifest_above(path).is_none() {
            true => Origin::Whole,
            false => Origin::Part,
        };
        self.has_found_something = false;
        self.read(origin, &is_excluded, |reader| reader.read_path(path))?;
        if !self.has_found_something {
            self.warn(
                &name,
                Fault::new("no-molang", "no Molang found here".to_owned()),
            );
        }
        Ok(())
    }

    /// Checks a folder that is in memory, as each file's path and bytes. They may be archives.
    pub fn check_files(
        &mut self,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>,
    ) {
        self.read(Origin::Whole, &|_| false, |reader| reader.read_files(files));
    }

    /// Checks the links between all that has been read.
    pub fn finish(mut self) {
        if !self.memory.has_run_out() {
            self.links.check(&self.settings.limits, &mut self.output);
        }
    }

    fn read<T>(
        &mut self,
        origin: Origin,
        is_excluded: &dyn Fn(&str) -> bool,
        read: impl FnOnce(Reader<'_>) -> T,
    ) -> T {
        self.origin = origin;
        let (limits, mut packs) = (self.settings.reader_limits.clone(), self.packs);
        let mut visit = Visit {
            checker: self,
            is_excluded,
        };
        let outcome = read(Reader::new(&limits, Subpacks::All, &mut packs, &mut visit));
        self.packs = packs;
        outcome
    }

    fn visit(&mut self, file: &File) {
        let had_memory = !self.memory.has_run_out();
        self.check_file(file);
        if had_memory && self.memory.has_run_out() {
            self.links = Links::default();
            let what = "names are not held against their declarations, since their size";
            let limit = self.settings.reader_limits.memory_bytes;
            self.warn(file.name(), exceeded(what, "memory_bytes", limit));
        }
    }

    /// Counts work that was done at `place`, and stops checking if there has been too much.
    fn spend(&mut self, work: usize, place: &Place) {
        self.work = self.work.saturating_add(work);
        let limit = self.settings.limits.work;
        if self.work > limit {
            self.output
                .stop(place, "the work of checking", "work", limit);
        }
    }

    fn warn(&mut self, name: &str, fault: Fault) {
        self.output
            .report(fault.in_file(name).with_severity(Severity::Warning));
    }
}

impl fmt::Debug for Checker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut checker = f.debug_struct("Checker");
        checker
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

struct Visit<'v, 'a> {
    checker: &'v mut Checker<'a>,
    is_excluded: &'v dyn Fn(&str) -> bool,
}

impl Visitor for Visit<'_, '_> {
    fn file(&mut self, file: Result<File, Problem>) {
        let checker = &mut *self.checker;
        let is_base = checker.origin == Origin::Base;
        if !is_base {
            let name = file.as_ref().map_or_else(Problem::file, File::name);
            checker.output.listener.file(name);
        }
        match file {
            Ok(file) => checker.visit(&file),
            Err(problem) if is_base && problem.diagnostic().code() == "json" => {}
            // Packs leave blank files among their screens, where the game looks for no Molang.
            Err(problem) if problem.is_of_blank_json() && is_among_screens(problem.file()) => {}
            Err(problem) => {
                checker.has_found_something = true;
                checker.output.report(problem);
            }
        }
    }

    fn wants(&mut self, name: &str) -> bool {
        !self.checker.output.has_stopped() && !(self.is_excluded)(name)
    }
}

fn is_among_screens(name: &str) -> bool {
    name.split(std::path::is_separator)
        .any(|folder| folder == "ui")
}
