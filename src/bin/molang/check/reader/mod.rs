//! Turns a pack's files and archives into Molang sources that know their place.
//!
//! The fuzzer includes this module by path, so it uses nothing of the command but `text::decode`.

mod archive;
mod fault;
mod json;
mod names;
mod search;
mod source;
mod table;
mod version;

use std::io::{Read, Seek};

use molang_jit::EngineVersion;

pub use fault::{Fault, Limits};
pub use names::{Kind, MANIFEST, is_clutter, reading_order};
pub use source::{Scope, Source};

use crate::text::decode;

/// One file that was read, or one that could not be.
pub struct File {
    /// A file in an archive is named as if the archive were a folder.
    pub name: String,
    /// What every span points into.
    pub text: String,
    /// That of the nearest manifest.
    pub version: EngineVersion,
    pub content: Result<Vec<Scope>, Fault>,
}

pub struct Reader<'a> {
    limits: Limits,
    visit: &'a mut dyn FnMut(File),
    /// The folder and version of each manifest above the current file, the nearest last.
    packs: Vec<(String, EngineVersion)>,
}

impl<'a> Reader<'a> {
    /// `visit` is given each file as it is read.
    pub fn new(limits: Limits, visit: &'a mut dyn FnMut(File)) -> Self {
        Self {
            limits,
            visit,
            packs: Vec::new(),
        }
    }

    /// Reads a file or an archive, whichever its name says. The files of a folder must come in
    /// [`reading_order`], so that each manifest is known before its pack.
    pub fn read(&mut self, name: &str, bytes: impl Read + Seek) {
        match Kind::of(name) {
            Some(Kind::Archive) => self.read_archive(name, bytes),
            Some(kind) => self.read_text(name, kind, self.limits.read_file(bytes)),
            None => {}
        }
    }

    /// Takes all later files to lie under the manifest just read, whatever their names.
    pub fn stay_in_pack(&mut self) {
        if let Some((folder, _)) = self.packs.last_mut() {
            folder.clear();
        }
    }

    /// Hands on a file that cannot be read.
    pub fn refuse(&mut self, name: &str, fault: Fault) {
        self.hand_on(name, String::new(), Err(fault));
    }

    fn read_text(&mut self, name: &str, kind: Kind, bytes: Result<Vec<u8>, Fault>) {
        let text: String = match bytes.and_then(|bytes| text_of(&bytes)) {
            Ok(text) => text,
            Err(fault) => return self.refuse(name, fault),
        };
        self.leave_packs_outside(name);
        let content: Result<Vec<Scope>, Fault> = match kind {
            Kind::Molang => Ok(vec![Scope::of(Source::whole(&text))]),
            Kind::Manifest => version::of_manifest(&text, &self.limits).map(|version| {
                self.packs.push((names::folder(name).to_owned(), version));
                Vec::new()
            }),
            _ => json::parse(&text, &self.limits).map(|root| search::scopes(&text, &root)),
        };
        self.hand_on(name, text, content);
    }

    fn leave_packs_outside(&mut self, name: &str) {
        let is_outside = |(folder, _): &mut (String, _)| !name.starts_with(folder.as_str());
        while self.packs.pop_if(is_outside).is_some() {}
    }

    fn hand_on(&mut self, name: &str, text: String, content: Result<Vec<Scope>, Fault>) {
        (self.visit)(File {
            name: name.to_owned(),
            text,
            version: self.packs.last().map(|pack| pack.1).unwrap_or_default(),
            content,
        });
    }
}

/// With one kind of line ending, which moves nothing to another line or column.
fn text_of(bytes: &[u8]) -> Result<String, Fault> {
    Ok(decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n"))
}
