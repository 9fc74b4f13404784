//! Where Molang sits in a pack's JSON.
//!
//! A path is steps joined by `/`. A step is `[]` for any element, `**` for any depth, or keys
//! joined by `|`, in each of which one `*` stands for any text.

use crate::lint::Field;
use Slot::{
    Channel, Event, ForEffect, ForOwner, Lines, Optional, Particle, Property, Resource, Script,
    Tags, Value,
};

/// What is at the end of a path. Unless it says otherwise, a list there holds more of the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    /// An expression whose result is used.
    Value,
    /// Values at any depth, as in keyframes.
    Channel,
    /// A value, a colour in hex, or a word for a direction.
    Particle,
    /// A value, or a bare member of an enum.
    Property,
    /// A value. A list is plain data.
    Tags,
    /// A value that must be a resource of this type.
    Resource(&'static str),
    /// A value, unless it is blank.
    Optional,
    /// Statements. The lines of a list are one source.
    Script,
    /// A script that assigns the variables of the effect that it starts.
    ForEffect,
    /// A script that assigns the variables of an attachable's owner.
    ForOwner,
    /// Statements, a `/command` or an `@s event`.
    Event,
    /// Events, one to a line, whose last `;` Blockbench adds when it exports them.
    Lines,
}

impl Slot {
    /// Whether a string in this slot is Molang.
    pub fn takes(self, text: &str) -> bool {
        let is_word = || -> bool {
            let is_inner = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':' | '-');
            text.starts_with(char::is_alphabetic) && text.chars().all(is_inner)
        };
        match self {
            Particle => {
                let mut words = ["inwards", "outwards", "x", "y", "z"].iter();
                !text.starts_with('#') && !words.any(|word| word.eq_ignore_ascii_case(text))
            }
            Property => !is_word(),
            Event => !text.trim_start().starts_with(['/', '@']),
            Lines => Event.takes(text) && Optional.takes(text),
            Optional => !text.trim().is_empty(),
            _ => true,
        }
    }

    /// Whether the lines of a list in this slot are one source.
    pub fn joins_lines(self) -> bool {
        matches!(self, Script | ForEffect | ForOwner)
    }

    pub fn field(self) -> Field {
        match self {
            Script | ForEffect | ForOwner | Event | Lines => Field::Script,
            _ => Field::Value,
        }
    }
}

/// The members of a keyframe that hold a name.
pub(super) const KEYFRAME_SETTINGS: [&str; 2] = ["lerp_mode", "easing"];

/// The start of a path from the top of a file, and the ways in which it goes on.
pub(super) type Section = (&'static str, &'static [(&'static str, Slot)]);

const DISTRIBUTION: &[(&str, Slot)] = &[
    ("x|y|z|iterations|scatter_chance", Value),
    ("x|y|z/extent", Value),
];

#[rustfmt::skip]
pub(super) const TABLE: &[Section] = &[
    ("animations/*", &[
        ("bones/*/rotation|position|scale", Channel),
        ("anim_time_update|blend_weight|start_delay|loop_delay", Value),
        ("timeline/*", Event),
        ("particle_effects|sound_effects/**/pre_effect_script", ForEffect),
    ]),
    ("animation_controllers/*/states/*", &[
        ("animations|transitions/[]/*", Value),
        ("variables/*/input", Value),
        ("parameters", Value),
        ("on_entry|on_exit", Event),
        ("particle_effects/[]/pre_effect_script", ForEffect),
    ]),
    ("render_controllers/*", &[
        ("geometry", Resource("geometry")),
        ("textures", Resource("texture")),
        ("materials/[]/*", Resource("material")),
        ("light_color_multiplier", Value),
        ("part_visibility/[]/*", Value),
        ("color|overlay_color|on_fire_color|is_hurt_color/r|g|b|a", Value),
        ("uv_anim/offset|scale", Value),
        ("arrays/*/*", Value),
    ]),
    ("minecraft:client_entity|minecraft:attachable/description", &[
        ("scripts/initialize|pre_animation", Script),
        ("scripts/parent_setup", ForOwner),
        ("scripts/scale*|should_update_*_offscreen|hide_held_items", Value),
        ("scripts/animate/[]/*", Value),
        ("render_controllers/[]/*", Value),
        ("held_item_scale", Value),
        ("item/*", Value),
    ]),
    ("minecraft:geometry/[]", &[("bones/[]/binding", Value)]),
    ("particle_effect", &[
        ("curves/*/input|horizontal_range|nodes", Value),
        ("curves/*/nodes/*/*value|*slope", Value),
        ("events/**/expression", Script),
        ("events/**/pre_effect_expression", ForEffect),
    ]),
    ("particle_effect/components", &[
        ("minecraft:emitter_initialization|minecraft:particle_initialization/*_expression", Script),
        ("minecraft:emitter_lifetime_*/*_time|*_expression", Value),
        ("minecraft:emitter_rate_*/num_particles|max_particles|spawn_rate", Value),
        ("minecraft:emitter_shape_*/offset|radius|half_dimensions", Value),
        ("minecraft:emitter_shape_*/direction|plane_normal", Particle),
        ("minecraft:particle_initial_speed", Value),
        ("minecraft:particle_initial_spin/rotation|rotation_rate", Value),
        ("minecraft:particle_lifetime_expression/expiration_expression|max_lifetime", Value),
        ("minecraft:particle_motion_dynamic/*_acceleration|*_drag_coefficient", Value),
        ("minecraft:particle_motion_parametric/relative_position|direction|rotation", Value),
        ("minecraft:particle_motion_collision/enabled", Value),
    ]),
    ("particle_effect/components/minecraft:particle_appearance_billboard", &[
        ("size", Value),
        ("direction/custom_direction", Value),
        ("uv/uv|uv_size", Value),
        ("uv/flipbook/base_UV|max_frame", Value),
    ]),
    ("particle_effect/components/minecraft:particle_appearance_tinting", &[
        ("color", Particle),
        ("color/interpolant|gradient", Particle),
        ("color/gradient/*", Particle),
    ]),
    ("minecraft:entity", &[
        ("description/scripts/animate/[]/*", Value),
        ("description/properties/*/default", Property),
        ("events/**/set_property/*", Property),
    ]),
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
