//! Where a particle starts, and how fast: the emitter's shape, the initial speed and the spin.

use std::array::from_fn;

use crate::components::Components;
use crate::playback::Result;
use crate::playback::json::Node;
use crate::playback::random::Random;
use crate::playback::stage::Sources;
use crate::playback::table::Field;

type Vector = [f32; 3];

pub struct Launch {
    shape: Shape,
    offset: [Field; 3],
    /// The radius, or half of each side.
    extent: [Field; 3],
    is_hollow: bool,
    direction: Direction,
    speed: Speed,
    rotation: Field,
    rotation_rate: Field,
}

enum Shape {
    Ball,
    Box,
    Disc { normal: [Field; 3] },
}

enum Direction {
    /// 1 is outwards, and -1 inwards.
    Radial(f32),
    Given([Field; 3]),
}

enum Speed {
    Along(Field),
    Velocity([Field; 3]),
}

impl Launch {
    pub fn read(components: &mut Components, sources: &mut Sources) -> Result<Self> {
        let mut found: (&str, Node) = ("point", components.take("emitter_shape_point")?);
        for name in ["custom", "sphere", "box", "disc", "entity_aabb"] {
            let node: Node = components.take(&format!("emitter_shape_{name}"))?;
            if node.exists() {
                found = (name, node);
            }
        }
        let (name, node): (&str, Node) = found;
        let offset: [Field; 3] = sources.vector(&node.get("offset")?, 0.0)?;
        let (shape, extent): (Shape, [Field; 3]) = match name {
            "sphere" => (Shape::Ball, [sources.field(&node.get("radius")?, 1.0)?; 3]),
            "disc" => (
                Shape::Disc {
                    normal: normal(&node.get("plane_normal")?, sources)?,
                },
                [sources.field(&node.get("radius")?, 1.0)?; 3],
            ),
            "box" => (
                Shape::Box,
                sources.vector(&node.get("half_dimensions")?, 0.0)?,
            ),
            // With no entity, its box is a point too.
            _ => (Shape::Ball, [Field::Number(0.0); 3]),
        };
        let direction: Node = node.get("direction")?;
        let speed: Node = components.take("particle_initial_speed")?;
        let spin: Node = components.take("particle_initial_spin")?;
        Ok(Self {
            shape,
            offset,
            extent,
            is_hollow: node.get("surface_only")?.number(0.0)? != 0.0,
            direction: match direction.value.as_str() {
                Some("inwards") => Direction::Radial(-1.0),
                Some("outwards") => Direction::Radial(1.0),
                None if !direction.exists() && name != "custom" => Direction::Radial(1.0),
                _ => Direction::Given(sources.vector(&direction, 0.0)?),
            },
            speed: match speed.value.is_array() {
                true => Speed::Velocity(sources.vector(&speed, 0.0)?),
                false => Speed::Along(sources.field(&speed, 0.0)?),
            },
            rotation: sources.field(&spin.get("rotation")?, 0.0)?,
            rotation_rate: sources.field(&spin.get("rotation_rate")?, 0.0)?,
        })
    }

    /// One particle's position and velocity, each with its rotation as a fourth axis.
    pub fn sample(&self, get: impl Fn(Field) -> f32, random: &mut Random) -> [[f32; 4]; 2] {
        let unit: Vector = self.point(&get, random);
        let point: Vector = from_fn(|axis| unit[axis] * get(self.extent[axis]));
        let direction: Vector = normalise(match self.direction {
            Direction::Given(fields) => fields.map(&get),
            Direction::Radial(sign) => scale(if point == [0.0; 3] { unit } else { point }, sign),
        });
        let [x, y, z]: Vector = from_fn(|axis| point[axis] + get(self.offset[axis]));
        let [dx, dy, dz]: Vector = match self.speed {
            Speed::Along(speed) => scale(direction, get(speed)),
            Speed::Velocity(fields) => fields.map(&get),
        };
        [
            [x, y, z, get(self.rotation)],
            [dx, dy, dz, get(self.rotation_rate)],
        ]
    }

    /// A random point of the shape, as if its extent were 1.
    fn point(&self, get: impl Fn(Field) -> f32, random: &mut Random) -> Vector {
        let depth: f32 = if self.is_hollow { 1.0 } else { random.unit() };
        match self.shape {
            Shape::Ball => scale(on_sphere(random), depth.cbrt()),
            Shape::Disc { normal } => {
                let (normal, point): (Vector, Vector) =
                    (normalise(normal.map(get)), on_sphere(random));
                let height: f32 = dot(normal, point);
                scale(
                    normalise(from_fn(|axis| point[axis] - normal[axis] * height)),
                    depth.sqrt(),
                )
            }
            Shape::Box => {
                let mut point: Vector = from_fn(|_| random.signed());
                if self.is_hollow {
                    let axis: usize = (random.unit() * 3.0) as usize;
                    point[axis] = point[axis].signum();
                }
                point
            }
        }
    }
}

fn normal(node: &Node, sources: &mut Sources) -> Result<[Field; 3]> {
    let axis: Vector = match node.value.as_str() {
        _ if node.value.is_array() => return sources.vector(node, 0.0),
        Some("x") => [1.0, 0.0, 0.0],
        Some("y") | None => [0.0, 1.0, 0.0],
        Some("z") => [0.0, 0.0, 1.0],
        _ => return Err(node.error("expected x, y, z or three values")),
    };
    Ok(axis.map(Field::Number))
}

fn on_sphere(random: &mut Random) -> Vector {
    let height: f32 = random.signed();
    let (sin, cos): (f32, f32) = (random.unit() * std::f32::consts::TAU).sin_cos();
    let radius: f32 = (1.0 - height * height).sqrt();
    [radius * cos, height, radius * sin]
}

pub fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn scale(vector: Vector, factor: f32) -> Vector {
    vector.map(|part| part * factor)
}

fn normalise(vector: Vector) -> Vector {
    match dot(vector, vector).sqrt() {
        0.0 => vector,
        length => vector.map(|part| part / length),
    }
}
