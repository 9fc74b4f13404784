//! An animation player. Start with `../playback/batched.rs`, through which all its Molang runs. A
//! frame is in [`herd`], and each animation's part of it in [`animation`].

mod animation;
mod channel;
mod game;
mod herd;
#[path = "../playback/mod.rs"]
mod playback;
mod pose;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use molang_jit::Engine;

use herd::Herd;
use playback::comparison::Comparison;
use playback::json::File;
use playback::table::Route;
use playback::{FRAME_RATE, Result};

const DRAKE: &str = include_str!("drake.json");

/// Poses many entities from a Bedrock animation file on batches, and compares that with the
/// interpreter.
#[derive(Parser)]
struct Arguments {
    /// An animation file. Without one, a drake is posed
    file: Option<PathBuf>,
    /// How many entities to pose
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    entities: u32,
}

fn main() -> ExitCode {
    playback::exit_code(run(Arguments::parse()))
}

fn run(arguments: Arguments) -> Result<()> {
    let file: File = match &arguments.file {
        Some(path) => File::open(path)?,
        None => File::parse("drake.json", DRAKE)?,
    };
    let (engine, entities): (Engine, usize) = (Engine::new(), arguments.entities as usize);
    let mut batch: Herd = Herd::load(&file, &engine, Route::Batch, entities)?;
    let mut interpreter: Herd = Herd::load(&file, &engine, Route::Interpreter, entities)?;
    playback::list("skipped", batch.skipped.clone());
    playback::list(
        "inputs from the game, drawn at random",
        batch.table.inputs(),
    );

    let comparison: Comparison = Comparison::run(&mut batch, &mut interpreter, 1, 2 * FRAME_RATE)?;
    println!("entities: {entities}");
    println!("animations: {}\n", batch.animations.len());
    let playing = batch
        .animations
        .iter()
        .filter(|(_, animation)| animation.playing.first() == Some(&0));
    playback::list(
        "the first entity plays",
        playing.map(|(name, _)| name.clone()),
    );
    batch.pose.print(&batch.table, 0);
    println!("{comparison}");
    Ok(())
}
