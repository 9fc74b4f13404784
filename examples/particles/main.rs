//! A particle engine. Start with `../playback/batched.rs`, through which all its Molang runs. A
//! frame is [`emitters::Emitters::step`], then [`particles::Particles::step`].

mod components;
mod curves;
mod effect;
mod emitters;
mod film;
mod launch;
mod motion;
mod particles;
#[path = "../playback/mod.rs"]
mod playback;
#[cfg(test)]
mod tests;
mod tint;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use molang_jit::Engine;

use effect::{Effect, WARM_UP};
use playback::comparison::Comparison;
use playback::json::File;
use playback::table::Route;
use playback::{FRAME_RATE, Result};

const GALAXY: &str = include_str!("galaxy.json");

/// Plays a Bedrock particle effect on batches, and compares that with the interpreter.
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

fn main() -> ExitCode {
    playback::exit_code(run(Arguments::parse()))
}

fn run(arguments: Arguments) -> Result<()> {
    let frames: usize = arguments.frames;
    let file: File = match &arguments.effect {
        Some(path) => File::open(path)?,
        None => File::parse("galaxy.json", GALAXY)?,
    };
    let emitters: usize = match arguments.particles {
        Some(particles) => Effect::emitters_for(particles as usize, &file, frames)?,
        None => 1,
    };
    let engine: Engine = Engine::new();
    let mut batch: Effect = Effect::load(&file, &engine, Route::Batch, emitters)?;
    let mut interpreter: Effect = Effect::load(&file, &engine, Route::Interpreter, emitters)?;
    playback::list("skipped, for want of a world", batch.skipped.clone());
    playback::list(
        "inputs from the game, set to 1",
        batch.emitters.table.inputs(),
    );

    let comparison: Comparison = Comparison::run(&mut batch, &mut interpreter, WARM_UP, frames)?;
    println!("emitters: {emitters}");
    println!("particles alive, on average: {:.0}", batch.mean_alive());
    println!("{comparison}");

    if let Some(path) = &arguments.gif {
        let mut gif: Vec<u8> = Vec::new();
        film::record(&file, frames, &mut gif)?;
        std::fs::write(path, &gif).map_err(|error| format!("{}: {error}", path.display()))?;
        println!("wrote {} ({} kB)", path.display(), gif.len().div_ceil(1000));
    }
    Ok(())
}
