//! Whole frames of particles on one thread, instances included, beside hand-written W3.
//!
//! With `PARTICLE_PACK` set to a pack's path, each of its effects is timed too.

use std::time::{Duration, Instant};

use molang_jit::pack::Stack;
use molang_jit::play::{Camera, Library, Particles};

use crate::formulas::W3;
use crate::race::{Outcome, race};
use crate::rows::{ROWS, Rows};

const GALAXY: &str = include_str!("../../examples/particles/galaxy.json");
/// The commonest kind of effect: one particle that drifts, with a flipbook and a tint.
const WISP: &str = r#"{ "particle_effect": {
    "description": { "identifier": "bench:wisp" },
    "components": {
        "minecraft:emitter_rate_manual": {},
        "minecraft:emitter_shape_sphere": { "radius": 0.2 },
        "minecraft:particle_initial_speed": "math.random(0.5, 1)",
        "minecraft:particle_lifetime_expression": { "max_lifetime": "math.random(20, 30)" },
        "minecraft:particle_motion_dynamic": { "linear_acceleration": [0, 0.5, 0] },
        "minecraft:particle_appearance_tinting": { "color": ["v.particle_random_1", 0.5, 0.5] },
        "minecraft:particle_appearance_billboard": {
            "size": [0.1, 0.1],
            "facing_camera_mode": "lookat_xyz",
            "uv": { "texture_width": 4, "flipbook": { "step_UV": [1, 0], "max_frame": 4, "stretch_to_lifetime": true } }
        }
    }
}}"#;
/// A ring, whose particles each take the place that `SEAT` gives them.
const RING: &str = r#"{ "particle_effect": {
    "description": { "identifier": "bench:ring" },
    "components": {
        "minecraft:emitter_lifetime_expression": {},
        "minecraft:emitter_rate_instant": { "num_particles": COUNT },
        "minecraft:emitter_initialization": { "per_update_expression": "v.seat = 0;" },
        "minecraft:particle_lifetime_expression": { "max_lifetime": 1000 },
        "minecraft:particle_initialization": {
            "per_update_expression": "v.seat = SEAT; v.angle = v.seat * 360 / COUNT + v.particle_age * 90;"
        },
        "minecraft:particle_motion_parametric": { "relative_position": ["math.cos(v.angle)", 0, "math.sin(v.angle)"] },
        "minecraft:particle_appearance_billboard": { "size": [0.1, 0.1], "facing_camera_mode": "lookat_xyz" }
    }
}}"#;
const STEP: f32 = 0.02;

struct Scene(Particles);

impl Scene {
    /// Emits each of these effects this many times.
    fn new<'a>(
        library: &Library,
        ids: impl IntoIterator<Item = &'a str>,
        count: usize,
    ) -> Outcome<Self> {
        let mut particles = library.particles();
        particles.set_parallel(false);
        for id in ids {
            let inputs = particles.inputs(id)?;
            for _ in 0..count {
                let emitter = particles.emit(id, [0.0; 3])?;
                (inputs.iter())
                    .try_for_each(|input| particles.set_value(emitter, input.text(), 1.0))?;
            }
        }
        Ok(Self(particles))
    }

    fn frame(&mut self) -> Outcome<Duration> {
        let (start, camera) = (
            Instant::now(),
            Camera::looking_at([3.0, 4.0, 12.0], [0.0; 3]),
        );
        self.0.step(STEP, &mut ())?;
        self.0.draw(&camera, &mut ());
        Ok(start.elapsed())
    }

    /// The median frame's nanoseconds for each particle, and the particles of that frame.
    fn measure(mut self, warm_up: usize, frames: usize) -> Outcome<Option<(f64, usize)>> {
        (0..warm_up).try_for_each(|_| self.frame().map(drop))?;
        let mut costs = Vec::new();
        for _ in 0..frames {
            let (time, count) = (self.frame()?.as_secs_f64() * 1e9, self.0.count());
            costs.extend((count > 0).then(|| (time / count as f64, count)));
        }
        match self.0.is_vectorised() {
            true => Ok(median(costs)),
            false => Err("an effect ran a particle at a time".into()),
        }
    }
}

fn median<T: Copy>(mut costs: Vec<(f64, T)>) -> Option<(f64, T)> {
    costs.sort_by(|a, b| a.0.total_cmp(&b.0));
    costs.get(costs.len() / 2).copied()
}

fn library(files: impl IntoIterator<Item = String>) -> Library {
    let mut stack = Stack::new();
    stack.add_files(
        (0..)
            .zip(files)
            .map(|(index, file)| (format!("{index}.json"), file)),
    );
    Library::new(stack)
}

pub fn run() -> Outcome {
    let rows = Rows::new(W3.inputs, ROWS);
    let w3 = race(vec![W3.by_hand(&rows)], ROWS, 1)?[0].1;
    println!("\nA frame of particles on one thread. Hand-written W3 takes {w3:.1} ns.");
    println!(
        "{:<44}{:>10}{:>12}{:>10}{:>10}",
        "", "particles", "µs a frame", "ns each", "W3 each"
    );
    let print = |name: &str, cost: Option<(f64, usize)>| -> Outcome {
        let (each, count) = cost.ok_or("no particle was alive")?;
        let (frame, calls) = (each * count as f64 / 1000.0, each / w3);
        println!("{name:<44}{count:>10}{frame:>12.1}{each:>10.1}{calls:>10.2}");
        Ok(())
    };

    let ours = library([GALAXY, WISP].map(str::to_owned));
    for emitters in [4, 40, 400] {
        let scene = Scene::new(&ours, ["example:galaxy"], emitters)?;
        print("The galaxy", scene.measure(160, 41)?)?;
    }
    for emitters in [5_000, 50_000, 500_000] {
        let scene = Scene::new(&ours, ["bench:wisp"], emitters)?;
        print("Emitters of one particle", scene.measure(2, 41)?)?;
    }
    let many = library((0..100).map(|index| WISP.replace("wisp", &index.to_string())));
    print(
        "100 effects",
        Scene::new(&many, many.effects(), 10)?.measure(2, 201)?,
    )?;

    for (emitters, count) in [(1, "1000"), (1000, "10")] {
        for (by, seat) in [
            ("random numbers", "v.particle_random_1 * COUNT"),
            ("a counter", "v.seat + 1"),
        ] {
            let rings = library([RING.replace("SEAT", seat).replace("COUNT", count)]);
            let scene = Scene::new(&rings, ["bench:ring"], emitters)?;
            print(
                &format!("Rings of {count}, laid out by {by}"),
                scene.measure(2, 201)?,
            )?;
        }
    }

    if let Some(path) = std::env::var_os("PARTICLE_PACK") {
        let (pack, mut costs) = (Library::open([path])?, Vec::new());
        for id in pack.effects() {
            // As many emitters as have about 50,000 particles in their first steps.
            let sample = Scene::new(&pack, [id], 20)?.measure(1, 7)?;
            if let Some((_, count)) = sample {
                let scene = Scene::new(&pack, [id], (20 * 50_000 / count).min(50_000))?;
                costs.extend(scene.measure(1, 7)?);
            }
        }
        print(
            &format!("The median of the pack's {} effects", costs.len()),
            median(costs),
        )?;
    }
    Ok(())
}
