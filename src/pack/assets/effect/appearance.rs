//! How a particle looks: its quad, its part of the texture and its tint.

use super::Terms;
use crate::pack::assets::{Keyed, Term};
use crate::pack::field::{Field, Object};

#[derive(Debug)]
pub(crate) struct Billboard {
    /// Whether the effect has the component.
    pub is_given: bool,
    pub size: Terms<2>,
    pub facing: Facing,
    pub direction: QuadDirection,
    pub uv: Uv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Facing {
    RotateXyz,
    RotateY,
    LookatXyz,
    LookatY,
    LookatDirection,
    DirectionX,
    DirectionY,
    DirectionZ,
    EmitterTransformXy,
    EmitterTransformXz,
    EmitterTransformYz,
}

const FACINGS: [(&str, Facing); 11] = [
    ("rotate_xyz", Facing::RotateXyz),
    ("rotate_y", Facing::RotateY),
    ("lookat_xyz", Facing::LookatXyz),
    ("lookat_y", Facing::LookatY),
    ("lookat_direction", Facing::LookatDirection),
    ("direction_x", Facing::DirectionX),
    ("direction_y", Facing::DirectionY),
    ("direction_z", Facing::DirectionZ),
    ("emitter_transform_xy", Facing::EmitterTransformXy),
    ("emitter_transform_xz", Facing::EmitterTransformXz),
    ("emitter_transform_yz", Facing::EmitterTransformYz),
];

#[derive(Debug)]
pub(crate) enum QuadDirection {
    FromVelocity { min_speed_threshold: Option<f32> },
    Custom(Terms<3>),
}

#[derive(Debug)]
pub(crate) struct Uv {
    /// Neither is 0. They are 1 by default.
    pub texture_size: [f32; 2],
    pub corner: Terms<2>,
    pub size: Terms<2>,
    /// It wins over `corner` and `size`.
    pub flipbook: Option<Flipbook>,
}

#[derive(Debug)]
pub(crate) struct Flipbook {
    pub base_uv: Terms<2>,
    pub size_uv: Terms<2>,
    pub step_uv: Terms<2>,
    pub frames_per_second: Option<Term>,
    pub max_frame: Option<Term>,
    pub stretch_to_lifetime: bool,
    pub loops: bool,
}

/// Red, green, blue and alpha. One that is absent is 1.
pub(crate) type Color = Terms<4>;

#[derive(Debug)]
pub(crate) enum Tint {
    Color(Color),
    Gradient {
        /// At least one. Those of a list are spread evenly from 0 to 1.
        stops: Vec<Keyed<Color>>,
        interpolant: Option<Term>,
    },
}

impl Billboard {
    pub(super) fn read(billboard: &Object<'_>) -> Self {
        // Mojang's manual has also used the second name.
        let facing = billboard
            .get("facing_camera_mode")
            .or(billboard.get("face_camera_mode"));
        Self {
            is_given: billboard.field.exists(),
            size: billboard.get("size").terms(),
            facing: facing.word(&FACINGS).unwrap_or(Facing::RotateXyz),
            direction: QuadDirection::read(&billboard.get("direction").object()),
            uv: Uv::read(&billboard.get("uv").object()),
        }
    }
}

impl QuadDirection {
    fn read(direction: &Object<'_>) -> Self {
        let is_custom = direction.get("mode").word(&[
            ("derive_from_velocity", false),
            ("custom", true),
            ("custom_direction", true),
        ]);
        let custom = direction.get("custom_direction").terms();
        let min_speed_threshold = direction.get("min_speed_threshold").number();
        match is_custom {
            Some(true) => Self::Custom(custom),
            _ => Self::FromVelocity {
                min_speed_threshold,
            },
        }
    }
}

impl Uv {
    fn read(uv: &Object<'_>) -> Self {
        let side = |key, other| {
            let side = uv.get(key).or(uv.get(other)).number();
            side.filter(|&side| side != 0.0).unwrap_or(1.0)
        };
        Self {
            texture_size: [
                side("texture_width", "texturewidth"),
                side("texture_height", "textureheight"),
            ],
            corner: uv.get("uv").terms(),
            size: uv.get("uv_size").terms(),
            flipbook: uv.get("flipbook").map(Flipbook::read),
        }
    }
}

impl Flipbook {
    fn read(field: Field<'_>) -> Self {
        let flipbook = field.object();
        Self {
            base_uv: flipbook.get("base_UV").terms(),
            size_uv: flipbook.get("size_UV").terms(),
            step_uv: flipbook.get("step_UV").terms(),
            frames_per_second: flipbook.get("frames_per_second").term(),
            max_frame: flipbook.get("max_frame").term(),
            stretch_to_lifetime: flipbook.get("stretch_to_lifetime").is_set(),
            loops: flipbook.get("loop").is_set(),
        }
    }
}

impl Tint {
    pub fn stop_count(&self) -> usize {
        match self {
            Self::Color(_) => 1,
            Self::Gradient { stops, .. } => stops.len(),
        }
    }

    pub(super) fn read(field: Field<'_>) -> Self {
        if !field.is_object() {
            return Self::Color(color(field));
        }
        let tint = field.object();
        let (gradient, interpolant) = (tint.get("gradient"), tint.get("interpolant").term());
        let stops = match gradient.is_list() {
            true => {
                let spans = gradient.each().count().saturating_sub(1).max(1) as f32;
                let stop = |(index, stop)| Keyed {
                    key: index as f32 / spans,
                    value: color(stop),
                };
                gradient.each().enumerate().map(stop).collect()
            }
            false => Keyed::list(gradient, |stop| Some(color(stop))),
        };
        if stops.is_empty() {
            gradient.or(field).expected("a gradient with a colour");
            return Self::Color(Color::default());
        }
        Self::Gradient { stops, interpolant }
    }
}

fn color(field: Field<'_>) -> Color {
    let wanted = "`#RRGGBB`, `#AARRGGBB`, or a list of 3 or 4 values";
    let color = field.read(wanted, |json| {
        match (json.as_str(), json.elements().count()) {
            (Some(text), _) => {
                Some(hexadecimal(text)?.map(|channel| Some(Term::Constant(channel))))
            }
            (_, 3) => {
                let [red, green, blue] = field.terms();
                Some([red, green, blue, None])
            }
            (_, 4) => Some(field.terms()),
            _ => None,
        }
    });
    color.unwrap_or_default()
}

fn hexadecimal(text: &str) -> Option<[f32; 4]> {
    let digits = text.trim().trim_start_matches('#');
    let bits = u32::from_str_radix(digits, 16).ok()?;
    let [alpha, red, green, blue] = match digits.len() {
        6 => (bits | 0xFF00_0000).to_be_bytes(),
        8 => bits.to_be_bytes(),
        _ => return None,
    };
    Some([red, green, blue, alpha].map(|channel| f32::from(channel) / 255.0))
}
