//! What `molang check` finds in packs. It is public only for the command, and is no part of the
//! stable API.
//!
//! Files are read, checked and dropped one at a time. Only the names that they declare and use are
//! kept, as `piece`s, to be held against each other in `links` at the end.

mod declaration;
mod fields;
mod file;
mod links;
mod mend;
mod piece;
mod search;
mod source;
mod suggester;
mod table;

use std::path::Path;

pub use declaration::Declaration;

use super::limits::exceeded;
use super::names::Format;
use super::problem::Fault;
use super::reader::{Reader, Visitor};
use super::{File, Limits, Problem, folder};
use crate::base::diagnostic::Severity;
use crate::base::dialect::{Dialect, EngineVersion};
use crate::base::error::Error;
use links::Links;
use piece::Room;
use suggester::Suggester;

/// How packs are read.
pub struct Settings {
    /// The dialect of all sources.
    pub dialect: Dialect,
    /// If there is one, it overrides the packs' own.
    pub engine_version: Option<EngineVersion>,
    /// The names that the host defines.
    pub declared: Vec<Declaration>,
    /// The limits on reading.
    pub limits: Limits,
}

/// What a [`Checker`] tells of its work, as it goes.
pub trait Listener {
    /// A file has been read, or could not be. Its sources and problems come next.
    fn file(&mut self, name: &str);
    /// A source has been found.
    fn source(&mut self, is_native: bool);
    /// An error, or a warning of any lint.
    fn problem(&mut self, problem: Problem);
}

/// Checks packs that may refer to each other.
pub struct Checker<'a> {
    settings: &'a Settings,
    listener: &'a mut dyn Listener,
    packs: usize,
    links: Links,
    suggester: Suggester,
    room: Room,
    has_reported_lack_of_room: bool,
    /// These two are about the path being read.
    origin: Origin,
    has_found_something: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// Packs that are only there to be referred to.
    Base,
    Whole,
    /// One file, or one folder of a pack.
    Part,
}

impl<'a> Checker<'a> {
    /// A checker that has read nothing.
    pub fn new(settings: &'a Settings, listener: &'a mut dyn Listener) -> Self {
        Self {
            settings,
            listener,
            packs: 0,
            links: Links::default(),
            suggester: Suggester::default(),
            room: Room(Some(settings.limits.memory_bytes)),
            has_reported_lack_of_room: false,
            origin: Origin::Whole,
            has_found_something: false,
        }
    }

    /// Learns what the packs at `path` define, without checking them.
    pub fn add_base(&mut self, path: &Path) -> Result<(), Error> {
        self.read(Origin::Base, &|_| false, |reader| reader.read_path(path))
    }

    /// Checks a folder, an archive or a file, but for the files whose names are excluded.
    pub fn check_path(
        &mut self,
        path: &Path,
        is_excluded: &dyn Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let name = path.to_string_lossy();
        let has_files = path.is_dir() || Format::of(&name) == Format::Archive;
        let origin = match has_files && folder::manifest_above(path).is_none() {
            true => Origin::Whole,
            false => Origin::Part,
        };
        self.has_found_something = false;
        self.read(origin, is_excluded, |reader| reader.read_path(path))?;
        if !self.has_found_something {
            self.warn(
                &name,
                Fault::new("no-molang", "no Molang found here".to_owned()),
            );
        }
        Ok(())
    }

    /// Checks an archive or a file that is in memory.
    pub fn check_bytes(&mut self, name: &str, bytes: &[u8]) {
        let files = vec![(name.to_owned(), bytes.to_vec())];
        self.read(Origin::Whole, &|_| false, |reader| {
            reader.read_memory(files)
        });
    }

    /// Checks names across all that has been read. `name` is what a message about all of it names.
    pub fn finish(mut self, name: &str) {
        if self.room.0.is_some() && !self.links.check(&self.suggester, self.listener) {
            let message = "there are too many names to check them all across files";
            self.warn(name, Fault::new("limit", message.to_owned()));
        }
    }

    fn read<T>(
        &mut self,
        origin: Origin,
        is_excluded: &dyn Fn(&str) -> bool,
        read: impl FnOnce(Reader<'_>) -> T,
    ) -> T {
        self.origin = origin;
        let (limits, mut packs) = (&self.settings.limits, self.packs);
        let mut visit = Visit {
            checker: self,
            is_excluded,
        };
        let outcome = read(Reader::new(limits, &mut packs, &mut visit));
        self.packs = packs;
        outcome
    }

    fn report_lack_of_room(&mut self, name: &str) {
        if self.room.0.is_none() && !std::mem::replace(&mut self.has_reported_lack_of_room, true) {
            self.links = Links::default();
            let what = "names are not held against their declarations, since their size";
            self.warn(
                name,
                exceeded(what, "memory_bytes", self.settings.limits.memory_bytes),
            );
        }
    }

    fn warn(&mut self, name: &str, fault: Fault) {
        let warning = fault.in_file(name).with_severity(Severity::Warning);
        self.listener.problem(warning);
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
            checker.listener.file(name);
        }
        match file {
            Ok(file) => checker.check_file(&file),
            Err(problem) if is_base && problem.diagnostic().code() == "json" => {}
            // Packs leave blank files among their screens, where the game looks for no Molang.
            Err(problem) if problem.is_of_blank_json() && is_among_screens(problem.file()) => {}
            Err(problem) => {
                checker.has_found_something = true;
                checker.listener.problem(problem);
            }
        }
    }

    fn wants(&mut self, name: &str) -> bool {
        !(self.is_excluded)(name)
    }
}

fn is_among_screens(name: &str) -> bool {
    name.split(std::path::is_separator)
        .any(|folder| folder == "ui")
}
