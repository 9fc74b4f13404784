//! Where Molang sits in a pack's JSON.
//!
//! A path is steps joined by `/`. A step is `[]` for any element, `**` for any depth, or keys
//! joined by `|`, in each of which one `*` stands for any text.

use Slot::{Array, Channel, Event, Particle, Property, Script, Tags, Value};

/// What is at the end of a path. Unless it says otherwise, a list there holds more of the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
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
    /// The elements of a render controller's array.
    Array,
    /// Statements. The lines of a list are one source.
    Script,
    /// Statements, a `/command` or an `@s event`.
    Event,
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
            _ => true,
        }
    }
}

/// The members of a keyframe that hold a name.
pub const KEYFRAME_SETTINGS: [&str; 2] = ["lerp_mode", "easing"];

/// The top-level key whose members each have arrays of their own.
pub const RENDER_CONTROLLERS: &str = "render_controllers";

/// The start of a path from the top of a file, and the ways in which it goes on.
type Section = (&'static str, &'static [(&'static str, Slot)]);

const DISTRIBUTION: &[(&str, Slot)] = &[
    ("x|y|z|iterations|scatter_chance", Value),
    ("x|y|z/extent", Value),
];

#[rustfmt::skip]
pub const TABLE: &[Section] = &[
    ("animations/*", &[
        ("bones/*/rotation|position|scale", Channel),
        ("anim_time_update|blend_weight|start_delay|loop_delay", Value),
        ("timeline/*", Event),
        ("particle_effects|sound_effects/**/pre_effect_script", Script),
    ]),
    ("animation_controllers/*/states/*", &[
        ("animations|transitions/[]/*", Value),
        ("variables/*/input", Value),
        ("parameters", Value),
        ("on_entry|on_exit", Event),
        ("particle_effects/[]/pre_effect_script", Script),
    ]),
    ("render_controllers/*", &[
        ("geometry|textures|light_color_multiplier", Value),
        ("materials|part_visibility/[]/*", Value),
        ("color|overlay_color|on_fire_color|is_hurt_color/r|g|b|a", Value),
        ("uv_anim/offset|scale", Value),
        ("arrays/*/*", Array),
    ]),
    ("minecraft:client_entity|minecraft:attachable/description", &[
        ("scripts/initialize|pre_animation|parent_setup", Script),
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
        ("events/**/expression|pre_effect_expression", Script),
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
        ("set_block_state/*", Property),
    ]),
    ("minecraft:item/**", &[("repair_amount|condition", Value)]),
    ("minecraft:entity|minecraft:block|minecraft:item|tiers", &[("**/tags", Tags)]),
    ("minecraft:*_feature|minecraft:feature_rules", &[("**/tags", Tags)]),
    // A recipe's own `tags` name the blocks that craft it.
    ("minecraft:recipe_*/*", &[("**/tags", Tags)]),
    ("minecraft:*_feature|minecraft:feature_rules/distribution", DISTRIBUTION),
    ("minecraft:*_feature", DISTRIBUTION),
    ("minecraft:*_feature", &[
        ("conditional_features/[]/condition", Value),
        ("width_modifier", Value),
    ]),
    ("minecraft:biome/**", &[("*surface_material_adjustments/adjustments/[]/height_range", Value)]),
    ("entity_sounds", &[("entities/*/variants/key", Value)]),
];
