//! One text file of a pack.

use std::char::REPLACEMENT_CHARACTER;
use std::fmt;
use std::sync::Arc;

use super::json::Json;
use super::limits::Limits;
use super::names::Format;
use super::problem::{Fault, Problem, Text};
use super::tree::Tree;
use super::version;
use crate::base::dialect::EngineVersion;

/// What a file takes from the pack that it is in.
#[derive(Clone, Copy, Default)]
pub(super) struct Pack {
    pub order: usize,
    pub version: EngineVersion,
    /// A behaviour pack's animations and controllers run on the server, apart from the client's.
    pub is_behaviour: bool,
    pub has_manifest: bool,
    /// Whether the file is in the pack's chosen subpack.
    pub is_subpack: bool,
}

impl Pack {
    /// What has the higher rank overrides what has a lower.
    pub fn rank(self) -> usize {
        2 * self.order + usize::from(self.is_subpack)
    }
}

/// A JSON or Molang file that has been read.
pub struct File {
    pub(super) text: Arc<Text>,
    pub(super) tree: Tree,
    pub(super) format: Format,
    pub(super) path: String,
    pub(super) pack: Pack,
    /// Kept, since each of the file's expressions asks.
    version: EngineVersion,
}

impl File {
    /// What to call it in a message: the path by which it was reached, in which an archive
    /// stands as a folder.
    pub fn name(&self) -> &str {
        &self.text.name
    }

    /// Its path inside its pack, such as `entity/moth.json`. A subpack's is without that folder.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// A number that the files of one pack share, and that is larger for a later pack.
    pub fn pack(&self) -> usize {
        self.pack.order
    }

    /// What every span points into: the decoded file, with `\n` for each line ending.
    pub fn text(&self) -> &str {
        &self.text.content
    }

    /// The value that it holds, unless it is a `.molang` file.
    pub fn json(&self) -> Option<Json<'_>> {
        let root = Json {
            file: self,
            node: 0,
        };
        (self.format != Format::Molang).then_some(root)
    }

    /// The version at which the game reads its Molang: the nearest manifest's
    /// `min_engine_version`, or an animation controller's `format_version` if that is newer.
    pub fn engine_version(&self) -> EngineVersion {
        self.version
    }

    /// Its `format_version`, if that has the form of an engine version.
    pub(super) fn format_version(&self) -> Option<EngineVersion> {
        version::read(self.json()?.get("format_version")?)
    }

    pub(super) fn parse(
        name: &str,
        format: Format,
        bytes: Vec<u8>,
        limits: &Limits,
    ) -> Result<Self, Problem> {
        let (text, malformed) = decode(bytes).map_err(|fault| fault.in_file(name))?;
        let text = Text::new(name, text);
        let tree = match format {
            Format::Molang => Ok(Tree::default()),
            _ => Tree::parse(&text.content, limits.json_depth),
        };
        // Old editors save comments in a local code page, which does no harm there.
        let is_only_in_comments = |tree: &Tree| {
            let mut strings = tree.strings(&text.content);
            format != Format::Molang && !strings.any(|it| it.contains(REPLACEMENT_CHARACTER))
        };
        if let Some(fault) = malformed.filter(|_| !tree.as_ref().is_ok_and(is_only_in_comments)) {
            return Err(fault.in_file(name));
        }
        Ok(Self {
            tree: tree.map_err(|fault| fault.in_text(&text))?,
            text,
            format,
            path: String::new(),
            pack: Pack::default(),
            version: EngineVersion::NEWEST,
        })
    }

    pub(super) fn in_pack(mut self, pack: Pack, path: String) -> Self {
        let controllers = self
            .json()
            .and_then(|root| root.get("animation_controllers"));
        let own = controllers.and_then(|_| self.format_version());
        self.version = own.map_or(pack.version, |own| own.max(pack.version));
        Self { pack, path, ..self }
    }

    /// About how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + 2 * self.name().len() + self.text().len() + self.tree.bytes()
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("File").field(&self.name()).finish()
    }
}

/// UTF-8, or whatever a byte order mark says, with the fault if some bytes had to be replaced. Having
/// one kind of line ending moves nothing to another line or column.
fn decode(bytes: Vec<u8>) -> Result<(String, Option<Fault>), Fault> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if u32::try_from(text.len()).is_err() {
        return Err(Fault::unreadable("its text is larger than 4 GiB"));
    }
    let text = match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n"),
        false => text.into_owned(),
    };
    let fault = || Fault::unreadable(format!("it is not valid {}", encoding.name()));
    Ok((text, is_malformed.then(fault)))
}
