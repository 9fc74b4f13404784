//! Where Molang sits in the files that no player reads: the server's and Blockbench's.
//!
//! A path is steps joined by `/`. A step is `[]` for any element, `**` for any depth, or keys
//! joined by `|`, in each of which one `*` stands for any text.

use crate::pack::assets::server::is_word;
use Content::{Lines, Optional, Property, Tags, Value};

/// What is at the end of a path. Unless it says otherwise, a list there holds more of the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Value,
    /// A value, or a bare member of an enum.
    Property,
    /// A value. A list is plain data.
    Tags,
    /// A value, unless it is blank.
    Optional,
    /// A script, a `/command` or an `@s event` on each line. Blockbench adds a script's last `;` when
    /// it exports them.
    Lines,
}

impl Content {
    /// Whether a string, or one of its lines for `Lines`, is Molang.
    pub fn is_molang(self, text: &str) -> bool {
        match self {
            Value | Tags => true,
            Property => !is_word(text),
            Optional => !text.trim().is_empty(),
            Lines => Optional.is_molang(text) && !text.trim_start().starts_with(['/', '@']),
        }
    }
}

/// The start of a path from the top of a file, and the ways in which it goes on.
pub(super) type Section = (&'static str, &'static [(&'static str, Content)]);

const DISTRIBUTION: &[(&str, Content)] = &[
    ("x|y|z|iterations|scatter_chance", Value),
    ("x|y|z/extent", Value),
];

#[rustfmt::skip]
pub(super) const TABLE: &[Section] = &[
    ("minecraft:entity", &[("events/**/set_property/*", Property)]),
    ("minecraft:entity/**", &[
        ("minecraft:experience_reward/on_bred|on_death", Value),
        ("minecraft:behavior.eat_block/success_chance", Value),
        ("minecraft:heartbeat/interval", Value),
        ("minecraft:ambient_sound_interval/event_names/[]/condition", Value),
        ("minecraft:anger_level/on_increase_sounds/[]/condition", Value),
        ("minecraft:rideable/seats/**/rotate_rider_by", Value),
        ("minecraft:reflect_projectiles/azimuth_angle|elevation_angle|reflection_scale", Value),
    ]),
    ("minecraft:block/**", &[
        ("condition", Value),
        ("bone_visibility/*", Value),
        ("set_block_state|set_block_property/*", Property),
    ]),
    ("minecraft:item/**", &[("repair_amount|condition", Value)]),
    ("minecraft:entity|minecraft:block|minecraft:item|tiers", &[("**/tags", Tags)]),
    ("minecraft:*_feature|minecraft:feature_rules", &[("**/tags", Tags)]),
    // A recipe's own `tags` name the blocks that craft it.
    ("minecraft:recipe_*/*", &[("**/tags", Tags)]),
    ("minecraft:*_feature|minecraft:feature_rules/distribution", DISTRIBUTION),
    ("minecraft:*_feature", DISTRIBUTION),
    ("minecraft:*_feature|minecraft:conditional_list", &[
        ("conditional_features/[]/condition", Value),
        ("width_modifier", Value),
    ]),
    ("minecraft:biome/**", &[("*surface_material_adjustments/adjustments/[]/height_range", Value)]),
    ("entity_sounds", &[("entities/*/variants/key", Value)]),
];

/// The same for a project of Blockbench's.
#[rustfmt::skip]
pub(super) const BLOCKBENCH: &[Section] = &[
    ("animations/[]", &[
        ("anim_time_update|blend_weight|start_delay|loop_delay", Optional),
        ("animators/*/keyframes/[]/data_points/[]/x|y|z", Optional),
        ("animators/*/keyframes/[]/data_points/[]/script", Lines),
    ]),
    ("animation_controllers/[]/states/[]", &[
        ("animations/[]/blend_value", Optional),
        ("transitions/[]/condition", Optional),
        ("on_entry|on_exit", Lines),
        ("particles/[]/pre_effect_script", Lines),
    ]),
];
