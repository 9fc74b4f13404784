//! Particle effects. Each test plays on every back end at once, and they must agree in every bit.

mod emitters;
mod events;
mod following;
mod game;
mod limits;
mod looks;
mod motion;
mod reference;
mod scene;
mod scenes;
mod wintersky;

use molang_jit::pack::Stack;
use molang_jit::play::{
    Camera, Emitter, Floor, Library, LibraryBuilder, Particle, Particles, Placement,
};
use molang_jit::{Backend, Options};
use scene::Scene;
use serde_json::{Value as Json, json};

const STEP: f32 = 0.02;

/// An effect's file. Its components are those of one lasting particle at rest, but for the
/// families that `components` names. The keys `curves`, `events` and `material` are put in place.
fn effect(id: &str, components: Json) -> (String, String) {
    let mut effect = json!({
        "description": {
            "identifier": id,
            "basic_render_parameters": { "material": "particles_blend", "texture": "textures/spot" },
        },
        "components": {
            "minecraft:emitter_lifetime_once": {},
            "minecraft:emitter_rate_instant": { "num_particles": 1 },
            "minecraft:particle_lifetime_expression": {},
            "minecraft:particle_appearance_billboard": { "size": [1, 1] },
        },
    });
    for (key, value) in components.as_object().unwrap().clone() {
        match key.as_str() {
            "curves" | "events" => effect[key] = value,
            "material" => effect["description"]["basic_render_parameters"][key] = value,
            _ => {
                // Of one family the last counts, so this one must come last.
                let all = effect["components"].as_object_mut().unwrap();
                all.shift_remove(&format!("minecraft:{key}"));
                all.insert(format!("minecraft:{key}"), value);
            }
        }
    }
    let path = format!("particles/{}.json", id.replace(':', "_"));
    (path, json!({ "particle_effect": effect }).to_string())
}

/// The components of a particle whose size shows two expressions.
fn showing(width: &str, height: &str, mut components: Json) -> Json {
    components["particle_appearance_billboard"] = json!({ "size": [width, height] });
    components
}

fn stack(files: &[(String, String)]) -> Stack {
    let mut stack = Stack::new();
    stack.add_files(files.iter().cloned());
    stack
}

/// One library for each back end.
fn libraries(builder: LibraryBuilder, files: &[(String, String)]) -> [Library; 3] {
    let interpreter = Options::new().backend(Backend::Interpreter);
    let all = [
        Options::new(),
        Options::new().max_vector_bits(128),
        interpreter.optimise(false),
    ];
    let stack = stack(files);
    all.map(|options| {
        builder
            .clone()
            .options(options)
            .build(stack.clone())
            .unwrap()
    })
}

/// One scene for each back end.
struct Stage {
    scenes: Vec<Scene>,
    floor: Floor,
    camera: Camera,
    steps: usize,
    /// Each event so far, as its step and its name.
    events: Vec<(usize, String)>,
}

impl Stage {
    fn with(builder: LibraryBuilder, files: &[(String, String)]) -> Self {
        Self {
            scenes: libraries(builder, files).iter().map(Scene::new).collect(),
            floor: Floor(f32::MIN),
            camera: Camera::looking_at([3.0, 4.0, 7.0], [0.0; 3]),
            steps: 0,
            events: Vec::new(),
        }
    }

    fn new(files: &[(String, String)]) -> Self {
        Self::with(Library::builder(), files)
    }

    /// Starts one emitter of one effect at the origin.
    fn playing(components: Json) -> (Self, Emitter) {
        let mut stage = Self::new(&[effect("t:a", components)]);
        let emitter = stage.start("t:a", [0.0; 3]);
        (stage, emitter)
    }

    /// Does the same to each scene, and gives what they all give.
    fn all<T: PartialEq + std::fmt::Debug>(&mut self, act: impl FnMut(&mut Scene) -> T) -> T {
        let mut results: Vec<T> = self.scenes.iter_mut().map(act).collect();
        let last = results.pop().unwrap();
        results.iter().for_each(|result| assert_eq!(*result, last));
        last
    }

    fn start(&mut self, id: &str, at: impl Into<Placement> + Copy) -> Emitter {
        self.all(|scene| scene.start(id, at).unwrap())
    }

    fn step(&mut self, steps: usize) -> &mut Self {
        for _ in 0..steps {
            self.steps += 1;
            let mut floor = self.floor;
            let events = self.all(|scene| {
                scene.step(STEP, &mut floor).unwrap();
                scene.events()
            });
            self.events
                .extend(events.into_iter().map(|it| (self.steps, it.name)));
        }
        self
    }

    fn count(&mut self) -> usize {
        self.all(|scene| scene.count())
    }

    fn particles(&mut self) -> Vec<Particle> {
        let camera = self.camera;
        self.all(|scene| scene.list(&camera))
    }

    /// The only particle, in a scene that has had no problem.
    fn one(&mut self) -> Particle {
        assert_eq!(self.problems(), [""; 0]);
        let [particle] = self.particles().try_into().unwrap();
        particle
    }

    fn positions(&mut self) -> Vec<[f32; 3]> {
        let particles = self.particles().into_iter();
        (particles.map(|particle| particle.instance.position)).collect()
    }

    fn problems(&mut self) -> Vec<String> {
        self.all(|scene| {
            let problems = scene.take_problems().into_iter();
            (problems.map(|problem| problem.diagnostic().message().to_owned())).collect()
        })
    }

    fn log(&self) -> Vec<(usize, &str)> {
        let events = self.events.iter();
        events.map(|(step, name)| (*step, name.as_str())).collect()
    }
}

/// Events that each log their own name.
fn logs(names: &[&str]) -> Json {
    let event = |&name: &&str| (name.to_owned(), json!({ "log": name }));
    Json::Object(names.iter().map(event).collect())
}

#[track_caller]
fn assert_near<const N: usize>(actual: [f32; N], expected: [f32; N]) {
    let is_near = (actual.iter().zip(expected)).all(|(a, b)| (a - b).abs() <= 1e-4);
    assert!(is_near, "{actual:?} is not {expected:?}");
}
