//! Plays one particle effect as an engine would, and times its frames.

mod film;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use molang_jit::pack::Stack;
use molang_jit::play::{Camera, Emitter, InputName, Layer, Library, Particles};
use molang_jit::printable;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FRAME_RATE: usize = 50;
/// The frames over which the emitters start, which are not measured.
const WARM_UP: usize = 3 * FRAME_RATE;
const MOST_EMITTERS: usize = 1_000_000;

/// Plays a Bedrock particle effect, and times its frames on one thread.
#[derive(Parser)]
struct Arguments {
    /// A particle effect's JSON file. Without one, a galaxy plays
    effect: Option<PathBuf>,
    /// Run as many emitters as keep about N particles alive, in place of one
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    particles: Option<u32>,
    /// How long to play, after three seconds of warm-up
    #[arg(long = "seconds", value_name = "S", default_value = "2", value_parser = frames)]
    frames: usize,
    /// Draw one emitter to a GIF
    #[arg(long, value_name = "OUT")]
    gif: Option<PathBuf>,
}

fn frames(seconds: &str) -> std::result::Result<usize, &'static str> {
    match seconds.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= 600.0 => {
            Ok(((seconds * FRAME_RATE as f64).round() as usize).max(1))
        }
        _ => Err("expected a number above 0, and 600 at most"),
    }
}

/// Emitters of one effect, each of which plays again when it has ended.
struct Scene<'a> {
    particles: Particles,
    effect: &'a str,
    inputs: Vec<InputName>,
    emitters: Vec<Option<Emitter>>,
    frame: usize,
}

impl<'a> Scene<'a> {
    fn new(library: &'a Library, emitters: usize) -> Result<Self> {
        let effect = library.effects().next();
        let effect = effect.ok_or("the file holds no particle effect")?;
        let mut particles = library.particles();
        particles.set_parallel(false);
        Ok(Self {
            inputs: particles.inputs(effect)?,
            particles,
            effect,
            emitters: vec![None; emitters],
            frame: 0,
        })
    }

    fn frame(&mut self) -> Result<&[Layer]> {
        self.frame += 1;
        let started = (self.emitters.len() * self.frame.min(WARM_UP)).div_ceil(WARM_UP);
        for place in &mut self.emitters[..started] {
            if !place.is_some_and(|emitter| self.particles.is_alive(emitter)) {
                let emitter = *place.insert(self.particles.emit(self.effect, [0.0; 3])?);
                for input in &self.inputs {
                    self.particles.set_value(emitter, input.text(), 1.0)?;
                }
            }
        }
        self.particles.step(1.0 / FRAME_RATE as f32, &mut ())?;
        let camera = Camera::looking_at(film::BACK.map(|part| part * 1000.0), [0.0; 3]);
        Ok(self.particles.draw(&camera, &mut ()))
    }

    /// The mean number of particles, and the median time of a frame.
    fn measure(&mut self, frames: usize) -> Result<(f64, Duration)> {
        (0..WARM_UP).try_for_each(|_| self.frame().map(drop))?;
        let (mut alive, mut times) = (0, Vec::new());
        for _ in 0..frames {
            let start = Instant::now();
            self.frame()?;
            times.push(start.elapsed());
            alive += self.particles.count();
        }
        times.sort_unstable();
        Ok((alive as f64 / frames as f64, times[frames / 2]))
    }
}

fn open(path: Option<&PathBuf>) -> Result<Library> {
    let mut stack = Stack::new();
    match path {
        Some(path) => stack.add_path(path)?,
        None => stack.add_bytes("galaxy.json", include_str!("galaxy.json")),
    }
    match stack.problems().first() {
        Some(problem) => Err(problem.clone().into()),
        None => Ok(Library::new(stack)),
    }
}

fn emitters_for(particles: u32, library: &Library, frames: usize) -> Result<usize> {
    let estimate = |sample: usize| -> Result<usize> {
        let (alive, _) = Scene::new(library, sample)?.measure(frames)?;
        let emitters = f64::from(particles) * sample as f64 / alive.max(1.0);
        Ok((emitters.round() as usize).clamp(1, MOST_EMITTERS))
    };
    // Emitters start at different times, so a few are a rough sample of many.
    estimate(estimate(4)?.min(64))
}

fn run(arguments: &Arguments) -> Result<()> {
    let (library, frames) = (open(arguments.effect.as_ref())?, arguments.frames);
    let emitters = (arguments.particles).map_or(Ok(1), |n| emitters_for(n, &library, frames))?;
    let mut scene = Scene::new(&library, emitters)?;
    let (alive, time) = scene.measure(frames)?;
    for problem in scene.particles.take_problems() {
        eprintln!("{problem}\n");
    }
    if !scene.inputs.is_empty() {
        let inputs = Vec::from_iter(scene.inputs.iter().map(InputName::text));
        let inputs = printable(&inputs.join(", "));
        println!("inputs from the game, set to 1: {inputs}");
    }
    println!("emitters: {emitters}");
    println!("particles alive, on average: {alive:.0}");
    let microseconds = time.as_secs_f64() * 1e6;
    println!("whole frame, median of {frames}: {microseconds:.1} µs");

    if let Some(path) = &arguments.gif {
        let gif = film::record(&library, frames)?;
        std::fs::write(path, &gif).map_err(|error| format!("{}: {error}", path.display()))?;
        println!("wrote {} ({} kB)", path.display(), gif.len().div_ceil(1000));
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", error.to_string().trim_start_matches("error: "));
            ExitCode::FAILURE
        }
    }
}

#[test]
fn an_emitter_that_has_ended_plays_again() -> Result<()> {
    let dust = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/examples/pack/particles/dust.particle.json"
    );
    let library = open(Some(&dust.into()))?;
    let (alive, _) = Scene::new(&library, emitters_for(60, &library, 20)?)?.measure(20)?;
    assert!((45.0..75.0).contains(&alive), "{alive}");
    Ok(())
}
