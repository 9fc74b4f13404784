//! A step and a drawing of one effect, on one thread, once as many particles die as are born.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::time::{Duration, Instant};

use molang_jit::play::Camera;
use serde_json::{Value as Json, json};

use super::{FRAME, library, print};
use crate::gcc::{Arithmetic, SharedLibrary};
use crate::race::{Agreement, Contestant, Outcome, Times, race};

const GALAXY: &str = include_str!("../../../examples/particles/galaxy.json");
const EMBERS: &str = include_str!("embers.json");

const FIELDS: usize = 17;

type New = unsafe extern "C" fn(i32, f32) -> *mut c_void;
type Frame = unsafe extern "C" fn(*mut c_void, f32, &mut usize) -> *const [f32; FIELDS];

/// C has one steady emitter in every case, and never sorts.
#[derive(Clone, Copy, PartialEq)]
enum Case {
    Galaxy,
    Embers,
    Emitted,
    Sorted,
}

pub fn run() -> Outcome {
    let rival = SharedLibrary::build("frames/effects", 512, Arithmetic::Fast)?;
    let cases = [
        ("The galaxy", Case::Galaxy),
        ("Embers", Case::Embers),
        ("Embers with an `emit` for each", Case::Emitted),
        ("Embers, sorted", Case::Sorted),
    ];
    print(
        "Particles",
        &cases,
        &[1000, 100_000, 1_000_000],
        |case, count| measure(&rival, case, count),
    )
}

fn file(case: Case, rate: f32) -> Outcome<Json> {
    let text = if case == Case::Galaxy { GALAXY } else { EMBERS };
    let mut file: Json = jsonc_parser::parse_to_serde_value(text, &Default::default())?;
    let effect = &mut file["particle_effect"];
    effect["description"]["identifier"] = json!("bench:effect");
    if case == Case::Sorted {
        effect["description"]["basic_render_parameters"]["material"] = json!("particles_blend");
    }
    if let Some(components) = effect["components"]
        .as_object_mut()
        .filter(|_| case != Case::Emitted)
    {
        components.remove("minecraft:emitter_rate_manual");
        components.insert(
            "minecraft:emitter_lifetime_expression".into(),
            json!({ "activation_expression": 1 }),
        );
        components.insert(
            "minecraft:emitter_rate_steady".into(),
            json!({ "spawn_rate": rate, "max_particles": 1e7 }),
        );
    }
    Ok(file)
}

/// The random numbers differ, so what is compared is the mean size of each field, in hundredths. It is
/// worked out only for the first run. Gives the time that `wanted` particles would have taken.
fn summarise(
    instances: &[[f32; FIELDS]],
    time: Duration,
    wanted: usize,
    results: Option<&mut [f32]>,
) -> Duration {
    for (field, result) in results.into_iter().flatten().enumerate() {
        let sum: f64 = instances.iter().map(|it| f64::from(it[field].abs())).sum();
        *result = (100.0 * sum / instances.len() as f64) as f32;
    }
    time.mul_f64(wanted as f64 / instances.len() as f64)
}

fn measure(rival: &SharedLibrary, case: Case, wanted: usize) -> Outcome<Times> {
    let mean_lifetime = if case == Case::Galaxy { 2.6 } else { 1.1 };
    let (rate, warm_up) = (
        wanted as f32 / mean_lifetime,
        (1.5 * mean_lifetime / FRAME) as usize,
    );

    let mut particles = library(&[file(case, rate)?]).particles();
    particles.set_parallel(false);
    particles.emit("bench:effect", [0.0; 3])?;
    let (camera, mut owed, mut is_first) = (
        Camera::looking_at([3.0, 4.0, 12.0], [0.0; 3]).sorted(),
        0.0_f32,
        true,
    );
    let ours = Contestant::self_timed("ours", Agreement::SameBits, |results| {
        let mut time = Duration::ZERO;
        for _ in 0..if is_first { warm_up } else { 1 } {
            let start = Instant::now();
            owed = owed.fract()
                + if case == Case::Emitted {
                    rate * FRAME
                } else {
                    0.0
                };
            (0..owed as usize)
                .try_for_each(|_| particles.emit("bench:effect", [0.0; 3]).map(drop))?;
            particles.step(FRAME, &mut ())?;
            particles.draw(&camera, &mut ());
            time = start.elapsed();
        }
        let instances = bytemuck::cast_slice(particles.layers()[0].instances());
        Ok(summarise(
            instances,
            time,
            wanted,
            std::mem::take(&mut is_first).then_some(results),
        ))
    });

    // SAFETY: `effects.c` defines both so.
    let (theirs, frame) = unsafe {
        let new: New = rival.function("effect_new")?;
        (
            new(i32::from(case == Case::Galaxy), rate),
            rival.function::<Frame>("effect_frame")?,
        )
    };
    let (sampling_error, mut is_first) = (0.05 + 6.0 / (wanted as f32).sqrt(), true);
    let by_hand = Contestant::self_timed("C", Agreement::Within(sampling_error), |results| {
        let (mut time, mut first, mut count) = (Duration::ZERO, std::ptr::null(), 0);
        for _ in 0..if is_first { warm_up } else { 1 } {
            let start = Instant::now();
            // SAFETY: the effect is C's own.
            first = unsafe { frame(theirs, FRAME, &mut count) };
            time = start.elapsed();
        }
        // SAFETY: the last frame has left that many.
        let instances = unsafe { std::slice::from_raw_parts(first, count) };
        Ok(summarise(
            instances,
            time,
            wanted,
            std::mem::take(&mut is_first).then_some(results),
        ))
    });
    let times = race(vec![ours, by_hand], 1, FIELDS)?;
    Ok(times
        .into_iter()
        .map(|(name, time)| (name, time / wanted as f64))
        .collect())
}
