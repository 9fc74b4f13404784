//! What a player refuses, so that no pack can exhaust its host.

use crate::base::error::Error;
use crate::base::limits::{exceeded, limits};
use crate::pack::assets::cost::{BuildBudget, Cost, LibraryLimits};

limits! {
    /// The players' limits. The defaults are far above real content, and a message about a
    /// limit names it as it is named here.
    pub struct Limits;

    /// The instructions that one entity type or effect compiles to. Default: 2^20.
    instructions = Cost::LIMITS.instructions;
    /// The instructions of all the types and effects that one library compiles, each counted once
    /// and before it is built. Default: 2^23.
    library_instructions = LibraryLimits::DEFAULT.library_instructions;
    /// The same for each byte of the files that hold definitions, beyond the first 2^21. It keeps a small
    /// pack from taking much time or memory. Default: 8.
    instructions_per_byte = LibraryLimits::DEFAULT.instructions_per_byte;
    /// The bones of one entity type, over all its geometries, each of which counts as at least 16.
    /// Default: 4,096.
    bones = Cost::LIMITS.bones;
    /// The faces of one entity type, over all its geometries. Default: 2^20.
    faces = Cost::LIMITS.faces;
    /// The animations and controllers of one entity type, counted once for each place that plays
    /// them. Default: 4,096.
    animations = Cost::LIMITS.animations;
    /// How deep animation controllers nest. Default: 16.
    controller_depth = Cost::LIMITS.controller_depth;
    /// The 32-bit values that each entity keeps: variables, inputs, states, clocks and the channels
    /// that expressions move. The structs and arrays that Molang gives it may take as much memory again,
    /// and so may the names that attachables, effects and stop expressions use on it. Default: 8,192.
    entity_values = 8192;
    /// The events that one entity sets off in one step. Default: 1,024.
    entity_events = 1024;
    /// One entity's work in one step, in units of about one cheap instruction. Its loops, closures,
    /// events and the server's animations may do this much, and its other animations as much again.
    /// Default: 2^16.
    entity_work = 1 << 16;
    /// The emitters of one particle effect. Default: 2^20.
    emitters = 1 << 20;
    /// The particles of one effect. Default: 2^21.
    particles = 1 << 21;
    /// The 32-bit values that a scene's emitters, particles and instances hold. Default: 2^27.
    particle_values = 1 << 27;
    /// The work of one step or one drawing of a scene's particles, in units of about one cheap
    /// instruction. One effect may do half of it. Default: 2^28.
    particle_work = 1 << 28;
}

impl Limits {
    /// Refuses a script or an attachable that would take so many names of an entity that others had none.
    pub(super) fn check_guest_names(&self, count: usize) -> Result<(), Error> {
        let what = "eight times the number of names that this uses of an entity";
        match count.saturating_mul(8) <= self.entity_values {
            true => Ok(()),
            false => Err(exceeded(what, "entity_values", self.entity_values)
                .help("one script or attachable may use an eighth of that limit")),
        }
    }

    pub(super) fn build_budget(&self, definition_bytes: usize) -> BuildBudget {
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
