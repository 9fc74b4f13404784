//! What a [`Stack`](super::Stack) keeps of the files that its reader finds.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::assets::Shareable;
use super::definitions::{self, Catalog, Kind, Nodes};
use super::file::{File, Pack};
use super::limits::exceeded;
use super::manifest::Manifest;
use super::names::{self, Format};
use super::problem::Problem;
use super::problems::MOST_PROBLEMS;
use super::reader::{Unread, Visitor};
use crate::base::dialect::EngineVersion;
use crate::value::Value;

/// In the order in which the game tries them.
const TEXTURE_ENDINGS: [&str; 5] = ["", ".tga", ".png", ".jpg", ".jpeg"];

const TEXTURE_SET_ENDING: &str = ".texture_set.json";

/// About what an entry of a map takes, apart from its text.
const ENTRY_BYTES: usize = 192;

#[derive(Clone, Default)]
pub(super) struct Contents {
    pub files: Vec<Arc<File>>,
    pub problems: Vec<Problem>,
    pub definitions: Catalog<Slot>,
    /// The `min_engine_version` of the last resource pack with a manifest.
    pub engine: EngineVersion,
    /// The defaults of the resource packs' settings, by name in lower case.
    pub settings: BTreeMap<String, Value>,
    /// These two are by [`path_key`].
    unread: BTreeMap<String, Listing>,
    texture_sets: BTreeMap<String, TextureSet>,
    /// The text of the files that hold definitions.
    pub definition_bytes: usize,
    bytes: u64,
    pub max_bytes: u64,
    is_full: bool,
}

/// Where a definition lies, and its asset once that has been asked for.
#[derive(Clone)]
pub(super) struct Slot {
    pub file: usize,
    pub nodes: Nodes,
    pub loaded: OnceLock<Arc<dyn Shareable>>,
}

#[derive(Clone)]
pub(super) struct Listing {
    pub name: String,
    pub path: String,
    pub unread: Unread,
    rank: usize,
}

#[derive(Clone)]
struct TextureSet {
    /// The name of its colour texture, from the top of the pack.
    color: String,
    rank: usize,
}

/// A path as it is compared: in lower case, with `/` between its folders and none before them.
fn path_key(path: &str) -> String {
    let path = path.to_lowercase();
    let steps = path
        .split(['/', '\\'])
        .filter(|step| !matches!(*step, "" | "."));
    steps.collect::<Vec<_>>().join("/")
}

impl Contents {
    pub fn listing(&self, path: &str) -> Option<&Listing> {
        self.unread.get(&path_key(path))
    }

    /// A texture set wins over an image of the same pack.
    pub fn texture(&self, name: &str) -> Option<&Listing> {
        let image = self.image(name);
        let set = self.texture_sets.get(&path_key(name));
        let set = set.filter(|set| image.is_none_or(|image| image.rank <= set.rank));
        set.and_then(|set| self.image(&set.color)).or(image)
    }

    fn image(&self, name: &str) -> Option<&Listing> {
        let endings = TEXTURE_ENDINGS.iter().rev();
        let listings = endings.filter_map(|ending| self.listing(&format!("{name}{ending}")));
        listings.max_by_key(|listing| listing.rank)
    }

    /// Counts `bytes` for the file called `name`, or reports that it and all later ones are left out.
    fn take_memory(&mut self, name: &str, bytes: usize) -> bool {
        self.bytes += bytes as u64;
        if self.bytes > self.max_bytes && !self.is_full {
            self.is_full = true;
            let fault = exceeded("the size of the packs", "memory_bytes", self.max_bytes);
            let help = "this file and all later ones are left out";
            self.problems.push(fault.in_file(name).with_help(help));
        }
        !self.is_full
    }

    fn keep(&mut self, file: File) {
        let found = definitions::search(&file);
        let entries = found
            .iter()
            .map(|it| ENTRY_BYTES + it.in_file(&file).id.len());
        if !self.take_memory(file.name(), file.bytes() + entries.sum::<usize>()) {
            return;
        }
        if !found.is_empty() {
            self.definition_bytes += file.text().len();
        }
        let mut problems = Vec::from_iter(definitions::problems(&file).take(MOST_PROBLEMS));
        for nodes in found {
            let definition = nodes.in_file(&file);
            let is_for_client = !file.pack.is_behaviour || definition.kind == Kind::ServerEntity;
            if definition.id.is_empty() && problems.len() < MOST_PROBLEMS {
                // No player will read it, and so none would report this.
                problems.extend(definition.why_nameless());
            }
            if is_for_client && !definition.id.is_empty() {
                let slot = Slot {
                    file: self.files.len(),
                    nodes,
                    loaded: OnceLock::new(),
                };
                self.definitions.add(definition, slot);
            }
        }
        if file.format == Format::Manifest && !file.pack.is_behaviour {
            self.engine = file.pack.version;
            for (name, default) in Manifest(&file).settings() {
                self.settings.insert(name.to_lowercase(), default);
            }
        }
        for problem in problems {
            if self.take_memory(file.name(), 2 * ENTRY_BYTES) {
                self.problems.push(problem);
            }
        }
        self.keep_texture_set(&file);
        self.files.push(Arc::new(file));
    }

    /// A set names its colour texture from its own folder.
    fn keep_texture_set(&mut self, file: &File) -> Option<()> {
        let color = file.json()?.at("minecraft:texture_set/color")?.as_str()?;
        let (key, rank) = (path_key(file.path()), file.pack.rank());
        let name = key.strip_suffix(TEXTURE_SET_ENDING)?;
        if self
            .texture_sets
            .get(name)
            .is_none_or(|old| old.rank <= rank)
        {
            let color = format!("{}{color}", names::folder(name));
            self.texture_sets
                .insert(name.to_owned(), TextureSet { color, rank });
        }
        Some(())
    }
}

impl Visitor for Contents {
    fn file(&mut self, file: Result<File, Problem>) {
        match file {
            Ok(file) => self.keep(file),
            Err(problem) => {
                if self.take_memory(problem.file(), ENTRY_BYTES + problem.bytes()) {
                    self.problems.push(problem);
                }
            }
        }
    }

    fn unread(&mut self, name: &str, path: String, pack: Pack, unread: Unread) {
        let (key, rank) = (path_key(&path), pack.rank());
        let is_on_top = self.unread.get(&key).is_none_or(|old| old.rank <= rank);
        if is_on_top && self.take_memory(name, ENTRY_BYTES + 4 * name.len()) {
            let name = name.to_owned();
            self.unread.insert(
                key,
                Listing {
                    name,
                    path,
                    unread,
                    rank,
                },
            );
        }
    }

    fn wants(&mut self, _: &str) -> bool {
        !self.is_full
    }
}
