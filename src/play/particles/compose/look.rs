//! A particle's last stage, which gives its instance: the quad, its part of the texture, its tint.

use super::code::Code;
use super::curves::evenly;
use super::source::Field;
use crate::ir::compose::Number;
use crate::math::Op;
use crate::pack::Json;
use crate::play::vector::Vec3;

const FACINGS: [&str; 11] = [
    "rotate_xyz",
    "rotate_y",
    "lookat_xyz",
    "lookat_y",
    "lookat_direction",
    "direction_x",
    "direction_y",
    "direction_z",
    "emitter_transform_xy",
    "emitter_transform_xz",
    "emitter_transform_yz",
];
const DIRECTIONS: [&str; 3] = ["derive_from_velocity", "custom", "custom_direction"];
/// An age is a sum of rounded steps. One that is within this share of a frame has reached it.
const FRAME_SLACK: f32 = 1.0 / 8192.0;

impl<'a> Code<'a> {
    /// The outputs are an instance's fields in their order, then the size and the angle.
    pub fn look(self) {
        let (c, source) = (self.c, self.source);
        self.script(source.particle_script("per_render_expression"));
        let billboard = source.component("particle_appearance_billboard");
        let [width, height] = self.numbers(billboard.get("size"), 0.0);
        let (right, up) = self.facing(billboard);
        let angle = match source.turns() {
            true => c.get(self.slots.angle),
            false => c.constant(0.0),
        };
        let (sin, cos) = (angle.map(Op::Sin), angle.map(Op::Cos));
        let is_drawn = width.min(height).ge(0.0);
        let outputs: [&[Number]; 6] = [
            &self.get(self.slots.position).0,
            &((right * cos + up * sin) * is_drawn.select(width, 0.0)).0,
            &((up * cos - right * sin) * is_drawn.select(height, 0.0)).0,
            &self.uv(billboard.get("uv")),
            &self.tint(source.component("particle_appearance_tinting").get("color")),
            &[width, height, angle],
        ];
        for (&number, output) in outputs.into_iter().flatten().zip(0..) {
            c.output(output, number);
        }
    }

    /// The quad's right and up, before its spin.
    fn facing(self, billboard: Field<'a>) -> (Vec3<Number<'a>>, Vec3<Number<'a>>) {
        // Mojang's manual has also used the second name.
        let mode = (billboard.get("facing_camera_mode")).or(billboard.get("face_camera_mode"));
        let mode = self.source.word(mode, &FACINGS).unwrap_or("rotate_xyz");
        let view = || {
            (
                self.get(self.slots.view_right),
                self.get(self.slots.view_up),
            )
        };
        let to_eye = || self.get(self.slots.eye) - self.get(self.slots.position);
        let upright = |normal| (self.level_with(normal), self.constant([0.0, 1.0, 0.0]));
        let facing = |normal| {
            let right = self.level_with(normal);
            (right, normal.cross(right))
        };
        let direction = || self.quad_direction(billboard.get("direction"));
        let along = || {
            let direction = direction();
            (direction, facing(direction).1)
        };
        match mode {
            "rotate_xyz" => view(),
            "rotate_y" => upright(view().0.cross(view().1)),
            "lookat_xyz" => facing(to_eye().unit()),
            "lookat_y" => upright(to_eye()),
            "lookat_direction" => {
                let (direction, across) = along();
                (direction, to_eye().cross(direction).unit_or(across))
            }
            "direction_x" => along(),
            "direction_y" => {
                let (direction, across) = along();
                (across, direction)
            }
            "direction_z" => facing(direction()),
            "emitter_transform_xy" => (self.axes()[0], self.axes()[1]),
            "emitter_transform_xz" => (self.axes()[0], -self.axes()[2]),
            _ => (-self.axes()[2], self.axes()[1]),
        }
    }

    fn quad_direction(self, direction: Field<'a>) -> Vec3<Number<'a>> {
        let mode = self.source.word(direction.get("mode"), &DIRECTIONS);
        if mode.is_some_and(|mode| mode.starts_with("custom")) {
            let custom = self.in_world(self.vector(direction.get("custom_direction")));
            return custom.unit_or(self.constant([0.0, 1.0, 0.0]));
        }
        let threshold = self.source.plain(direction.get("min_speed_threshold"));
        let velocity = self.get(self.slots.velocity);
        let is_moving = velocity.length().gt(threshold.unwrap_or(0.01).max(0.0));
        let direction = Vec3::select(is_moving, velocity.unit(), self.get(self.slots.direction));
        self.set(self.slots.direction, direction);
        direction
    }

    /// Left, top, right and bottom.
    fn uv(self, uv: Field<'a>) -> [Number<'a>; 4] {
        let side = |key: &str, other: &str| {
            let side = self.source.plain(uv.get(key).or(uv.get(other)));
            side.filter(|&side| side != 0.0).unwrap_or(1.0)
        };
        let width = side("texture_width", "texturewidth");
        let height = side("texture_height", "textureheight");
        let flipbook = uv.get("flipbook");
        let ([left, top], [across, down]) = if flipbook.exists() {
            (
                self.flipbook(flipbook),
                self.numbers(flipbook.get("size_UV"), 1.0),
            )
        } else {
            let corner = self.numbers(uv.get("uv"), 0.0);
            let [across, down] = self.source.list(uv.get("uv_size"));
            (
                corner,
                [self.number(across, width), self.number(down, height)],
            )
        };
        [
            left / width,
            top / height,
            (left + across) / width,
            (top + down) / height,
        ]
    }

    /// The top left of the frame that shows.
    fn flipbook(self, flipbook: Field<'a>) -> [Number<'a>; 2] {
        let [left, top] = self.numbers(flipbook.get("base_UV"), 0.0);
        let [across, down] = self.numbers(flipbook.get("step_UV"), 0.0);
        // With no last frame, it runs on for as long as a number counts.
        let frames = self.number(flipbook.get("max_frame"), 16_777_216.0);
        let rate = match self.source.flag(flipbook.get("stretch_to_lifetime")) {
            true => frames / self.c.get(self.slots.lifetime),
            false => self.number(flipbook.get("frames_per_second"), 0.0),
        };
        let frame = (self.c.get(self.slots.age) * rate + FRAME_SLACK).map(Op::Floor);
        let frames = frames.map(Op::Ceil).max(1.0);
        let frame = match self.source.flag(flipbook.get("loop")) {
            true => frame - (frame / frames).map(Op::Floor) * frames,
            false => frame.clamp(0.0, frames - 1.0),
        };
        [left + across * frame, top + down * frame]
    }

    fn tint(self, tint: Field<'a>) -> [Number<'a>; 4] {
        let color = match tint.0.is_some_and(Json::is_object) {
            true => self.gradient(tint),
            false => self.color(tint),
        };
        color.map(|channel| channel.clamp(0.0, 1.0))
    }

    fn gradient(self, tint: Field<'a>) -> [Number<'a>; 4] {
        let gradient = tint.get("gradient");
        let stops = match gradient.0.is_some_and(Json::is_array) {
            true => evenly(gradient.each().collect()),
            false => self.source.keyed(gradient),
        };
        let interpolant = self.number(tint.get("interpolant"), 0.0);
        let stops = stops.into_iter().map(|(key, stop)| (key, self.color(stop)));
        let stops: Vec<(f32, [Number; 4])> = stops.collect();
        if stops.is_empty() {
            (self.source).expected(gradient.or(tint), "a gradient with a colour");
            return self.color(Field(None));
        }
        crate::play::build::curve::ramp(self.c, &stops, interpolant)
    }

    fn color(self, color: Field<'a>) -> [Number<'a>; 4] {
        let wanted = "`#RRGGBB`, `#AARRGGBB`, or a list of 3 or 4 values";
        let read = |json: Json| match (json.as_str(), json.elements().count()) {
            (Some(text), _) => Some(hexadecimal(text)?.map(|channel| self.c.constant(channel))),
            (_, 3) => {
                let [red, green, blue] = self.numbers(color, 1.0);
                Some([red, green, blue, self.c.constant(1.0)])
            }
            (_, 4) => Some(self.numbers(color, 1.0)),
            _ => None,
        };
        (self.source.read(color, wanted, read)).unwrap_or([self.c.constant(1.0); 4])
    }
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
