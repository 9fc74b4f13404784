//! Playing a particle effect.

use molang_jit::pack::Problem;
use molang_jit::play::{
    Blending, Camera, Emitter, Floor, Herd, Instance, Particle, ParticleEventKind, Particles,
    Placement, World,
};
use molang_jit::{Error, Value};
use serde::Serialize;

use super::{Cast, Event, Player, refusal};
use crate::draw::{Blend, Quad, Textures, View};
use crate::failure::Failure;

/// The picture has no perspective, so billboards face a camera that is this far away.
const CAMERA_DISTANCE: f32 = 10_000.0;

/// A scene of particles under the picture's camera.
pub struct Effects {
    scene: Particles,
    world: Box<dyn World>,
    camera: Camera,
}

impl Effects {
    pub fn new(cast: &Cast) -> Self {
        let mut scene = cast.library.particles();
        scene.seed(cast.seed);
        scene.set_parallel(false);
        Self {
            scene,
            world: (cast.floor).map_or(Box::new(()), |height| Box::new(Floor(height))),
            camera: Camera::looking_at(View::BACK.map(|part| part * CAMERA_DISTANCE), [0.0; 3]),
        }
    }

    /// Plays what a herd at the origin has just set off.
    pub fn follow(&mut self, herd: &Herd) {
        // No pack says how large an entity is, so this is a player's box.
        let place = Placement::from([0.0; 3]).on_entity([-0.3, 0.0, -0.3], [0.3, 1.8, 0.3]);
        self.scene.follow(herd, |_| place);
    }

    pub fn problems(&mut self) -> Vec<Problem> {
        self.scene.take_problems()
    }

    pub fn step(&mut self, seconds: f32) {
        let stepped = self.scene.step(seconds, &mut *self.world);
        stepped.expect("the flags allow no negative or endless step");
    }

    pub fn draw(&mut self) {
        self.scene.draw(&self.camera, &mut *self.world);
    }

    /// Each particle, as the next `draw` would show it.
    pub fn report(&mut self) -> Vec<Entry> {
        let entry = |particle: Particle| Entry {
            effect: particle.effect,
            age: particle.age,
            position: particle.instance.position,
            right: particle.instance.right,
            up: particle.instance.up,
            size: particle.size,
            rotation: particle.rotation,
            color: particle.instance.color,
            uv: particle.instance.uv,
        };
        self.scene
            .list(&self.camera)
            .into_iter()
            .map(entry)
            .collect()
    }

    /// Adds what the last `draw` shows.
    pub fn quads(&self, textures: &mut Textures, quads: &mut Vec<Quad>) {
        for layer in (self.scene.layers().iter()).filter(|layer| !layer.instances().is_empty()) {
            let texture = textures.id(layer.texture());
            let blend = match layer.blending() {
                Blending::Opaque => Blend::Opaque,
                Blending::Blend => Blend::Alpha,
                Blending::Add => Blend::Add,
                _ => Blend::CutOut,
            };
            let quad = |&Instance {
                            position,
                            right,
                            up,
                            uv,
                            color,
                        }| Quad {
                corner: std::array::from_fn(|axis| position[axis] - right[axis] + up[axis]),
                across: right.map(|part| part * 2.0),
                down: up.map(|part| part * -2.0),
                uv,
                texture,
                // Mojang's explosion is cut out, and shows although its alpha is 0.
                color: match blend {
                    Blend::CutOut => [color[0], color[1], color[2], 1.0],
                    _ => color,
                },
                overlay: [0.0; 4],
                blend,
                is_shaded: false,
            };
            let is_drawn = |&&Instance { right, up, .. }: &&Instance| {
                let front =
                    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| right[i] * up[j] - right[j] * up[i]);
                let facing: f32 = front.iter().zip(View::BACK).map(|(a, b)| a * b).sum();
                // The game draws a cut-out particle from the front only.
                facing > 0.0 || facing < 0.0 && !matches!(blend, Blend::CutOut)
            };
            quads.extend(layer.instances().iter().filter(is_drawn).map(quad));
        }
    }
}

pub struct Emitters {
    effects: Effects,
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

impl Player for Emitters {
    type Report = Report;

    fn start(cast: &Cast) -> Result<Self, Failure> {
        let mut effects = Effects::new(cast);
        let scene = &mut effects.scene;
        let inputs = scene.inputs(cast.id).map_err(refusal)?;
        let inputs = inputs.iter().map(ToString::to_string).collect();
        let start = |_| {
            let emitter = scene.start(cast.id, [0.0; 3])?;
            scene.ask(emitter, 1);
            Ok(emitter)
        };
        let emitters: Result<Vec<Emitter>, Error> = (0..cast.count).map(start).collect();
        Ok(Self {
            emitters: emitters.map_err(refusal)?,
            effects,
            inputs,
        })
    }

    fn inputs(&self) -> Vec<String> {
        self.inputs.clone()
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        let scene = &mut self.effects.scene;
        (self.emitters.iter())
            .try_for_each(|&emitter| scene.set_value(emitter, name, value.clone()))
    }

    fn step(&mut self, seconds: f32) {
        self.effects.step(seconds);
    }

    fn draw(&mut self) {
        self.effects.draw();
    }

    fn report(&mut self) -> Report {
        let particles = self.effects.report();
        Report { particles }
    }

    fn alive(&self) -> usize {
        self.effects.scene.count()
    }

    fn events(&mut self, time: f32, events: &mut Vec<Event>) {
        events.extend(self.effects.scene.events().iter().map(|event| Event {
            time,
            kind: match event.kind() {
                ParticleEventKind::Sound => "sound",
                ParticleEventKind::Log => "log",
                _ => "particle",
            },
            name: event.name().to_owned(),
        }));
    }

    fn problems(&mut self) -> Vec<Problem> {
        self.effects.problems()
    }

    fn quads(&mut self, textures: &mut Textures, quads: &mut Vec<Quad>) {
        self.effects.quads(textures, quads);
    }
}
