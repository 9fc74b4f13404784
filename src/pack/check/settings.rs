//! How packs are checked.

use super::Declaration;
use crate::base::dialect::{Dialect, EngineVersion};
use crate::base::limits::limits;
use crate::pack;
use crate::pack::assets::cost::{BuildBudget, Cost, LibraryLimits};

/// The settings of a [`Checker`](super::Checker).
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    pub(super) dialect: Dialect,
    pub(super) engine_version: Option<EngineVersion>,
    pub(super) declared: Vec<Declaration>,
    pub(super) reader_limits: pack::Limits,
    pub(super) limits: Limits,
}

impl Settings {
    /// Reads packs as the game does, within the default limits.
    pub fn new() -> Self {
        Self {
            dialect: Dialect::Bedrock,
            engine_version: None,
            declared: Vec::new(),
            reader_limits: pack::Limits::new(),
            limits: Limits::new(),
        }
    }

    /// The dialect of all sources. Default: `bedrock`.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Reads all sources at this version, in place of their packs' own.
    pub fn engine_version(mut self, version: EngineVersion) -> Self {
        self.engine_version = Some(version);
        self
    }

    /// Adds names that the host or a script defines.
    pub fn declare(mut self, names: Declaration) -> Self {
        self.declared.push(names);
        self
    }

    /// Replaces the limits on reading files.
    pub fn reader_limits(self, reader_limits: pack::Limits) -> Self {
        Self {
            reader_limits,
            ..self
        }
    }

    /// Replaces the checker's own limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new()
    }
}

limits! {
    /// The checker's limits. Past either of the first two it stops. The others are the players' limits
    /// of the same names and defaults, so that it refuses what they would.
    pub struct Limits;

    /// The errors and warnings that are reported, without those that the listener hides.
    /// Default: 10,000.
    diagnostics = 10_000;
    /// All that is checked, in units of about one byte of Molang or one value of JSON. A source counts
    /// as at least 32, and once more for each fault in it. Default: 2^25.
    work = 1 << 25;
    /// The instructions that one entity type or effect compiles to.
    instructions = Cost::LIMITS.instructions;
    /// The instructions of all types and effects together.
    library_instructions = LibraryLimits::DEFAULT.library_instructions;
    /// The same for each byte of the files that hold definitions, beyond the first 2^21. It keeps a small
    /// pack from taking much time or memory. Default: 8.
    instructions_per_byte = LibraryLimits::DEFAULT.instructions_per_byte;
    /// The bones of one entity type.
    bones = Cost::LIMITS.bones;
    /// The faces of one entity type.
    faces = Cost::LIMITS.faces;
    /// The animations and controllers of one entity type, counted once for each place that plays them.
    animations = Cost::LIMITS.animations;
    /// How deep animation controllers nest.
    controller_depth = Cost::LIMITS.controller_depth;
}

impl Limits {
    pub(super) fn budget(&self, definition_bytes: usize) -> BuildBudget {
        let each = Cost {
            instructions: self.instructions,
            animations: self.animations,
            controller_depth: self.controller_depth,
            bones: self.bones,
            faces: self.faces,
        };
        let library = LibraryLimits {
            library_instructions: self.library_instructions,
            instructions_per_byte: self.instructions_per_byte,
        };
        BuildBudget::new(each, library, definition_bytes)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}
