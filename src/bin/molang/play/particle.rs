//! Playing a particle effect.

use std::array::from_fn;

use molang_jit::pack::Problem;
use molang_jit::play::{
    Blending, Camera, Emitter, Instance, Layer, Particle, ParticleEventKind, Particles, World,
};
use molang_jit::{Error, Value};
use serde::Serialize;

use super::{Cast, Event, Player, refusal};
use crate::draw::{Blend, Paint, Polygon, Textures, Vector, View};
use crate::failure::Failure;

/// The picture has no perspective, so billboards face a camera that is this far away.
const CAMERA_DISTANCE: f32 = 10_000.0;

pub struct Emitters {
    particles: Particles,
    world: Box<dyn World>,
    camera: Camera,
    emitters: Vec<Emitter>,
    inputs: Vec<String>,
}

#[derive(Serialize)]
pub struct Report {
    particles: Vec<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    effect: String,
    age: f32,
    position: [f32; 3],
    right: [f32; 3],
    up: [f32; 3],
    size: [f32; 2],
    rotation: f32,
    color: [f32; 4],
    uv: [f32; 4],
}

impl Entry {
    /// Each particle as the next drawing would show it, moved by `shift`.
    pub fn list(particles: &mut Particles, camera: &Camera, shift: Vector) -> Vec<Self> {
        let entry = |particle: Particle| Self {
            effect: particle.effect,
            age: particle.age,
            position: from_fn(|axis| particle.instance.position[axis] + shift[axis]),
            right: particle.instance.right,
            up: particle.instance.up,
            size: particle.size,
            rotation: particle.rotation,
            color: particle.instance.color,
            uv: particle.instance.uv,
        };
        particles.list(camera).into_iter().map(entry).collect()
    }
}

/// Adds what the layers show, moved by `shift`.
pub fn add_layers(
    layers: &[Layer],
    shift: Vector,
    textures: &mut Textures,
    polygons: &mut Vec<Polygon>,
) {
    for layer in layers.iter().filter(|layer| !layer.instances().is_empty()) {
        let texture = textures.id(layer.texture());
        let blend = match layer.blending() {
            Blending::Opaque => Blend::Opaque,
            Blending::Blend => Blend::Alpha,
            Blending::Add => Blend::Add,
            _ => Blend::CutOut,
        };
        let polygon = |instance: &Instance| {
            let Instance {
                position,
                right,
                up,
                uv,
                mut color,
            } = *instance;
            // Mojang's explosion is cut out, and shows although its alpha is 0.
            if blend == Blend::CutOut {
                color[3] = 1.0;
            }
            Polygon {
                corner: from_fn(|axis| position[axis] + shift[axis] - right[axis] + up[axis]),
                across: right.map(|part| part * 2.0),
                down: up.map(|part| part * -2.0),
                is_triangle: false,
                uv: [[uv[0], uv[1]], [uv[2], uv[1]], [uv[0], uv[3]]],
                paint: Paint::flat(texture, color, blend),
            }
        };
        // The game draws a cut-out particle from the front only.
        let is_drawn =
            |it: &Polygon| it.facing() > 0.0 || it.facing() < 0.0 && blend != Blend::CutOut;
        polygons.extend(layer.instances().iter().map(polygon).filter(is_drawn));
    }
}

impl Player for Emitters {
    type Report = Report;

    fn start(cast: &Cast) -> Result<Self, Failure> {
        let mut particles = cast.library.particles();
        particles.seed(cast.seed);
        particles.set_parallel(false);
        let inputs = particles.inputs(cast.id).map_err(refusal)?;
        let start = |_| {
            let emitter = particles.start(cast.id, [0.0; 3])?;
            particles.ask(emitter, 1);
            Ok(emitter)
        };
        let emitters: Result<Vec<Emitter>, Error> = (0..cast.count).map(start).collect();
        Ok(Self {
            emitters: emitters.map_err(refusal)?,
            particles,
            world: cast.world(),
            camera: Camera::looking_at(View::BACK.map(|part| part * CAMERA_DISTANCE), [0.0; 3]),
            inputs: inputs.iter().map(ToString::to_string).collect(),
        })
    }

    fn inputs(&self) -> Vec<String> {
        self.inputs.clone()
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        let mut emitters = self.emitters.iter();
        emitters.try_for_each(|&emitter| self.particles.set_value(emitter, name, value.clone()))
    }

    fn step(&mut self, seconds: f32) {
        let stepped = self.particles.step(seconds, &mut *self.world);
        stepped.expect("the flags allow no negative or endless step");
    }

    fn draw(&mut self) {
        self.particles.draw(&self.camera, &mut *self.world);
    }

    fn report(&mut self) -> Report {
        let particles = Entry::list(&mut self.particles, &self.camera, [0.0; 3]);
        Report { particles }
    }

    fn alive(&self) -> usize {
        self.particles.count()
    }

    fn events(&mut self, time: f32, events: &mut Vec<Event>) {
        add_events(&self.particles, time, events);
    }

    fn problems(&mut self) -> Vec<Problem> {
        self.particles.take_problems()
    }

    fn polygons(&mut self, textures: &mut Textures, polygons: &mut Vec<Polygon>) {
        add_layers(self.particles.layers(), [0.0; 3], textures, polygons);
    }
}

/// Adds the sounds and log lines of the last step.
pub fn add_events(particles: &Particles, time: f32, events: &mut Vec<Event>) {
    events.extend(particles.events().iter().map(|event| Event {
        time,
        kind: match event.kind() {
            ParticleEventKind::Sound => "sound",
            ParticleEventKind::Log => "log",
            _ => "particle",
        },
        name: event.name().to_owned(),
    }));
}
