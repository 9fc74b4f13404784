//! Poses many entities from a Bedrock animation file on batches, and compares that with the
//! interpreter.
//!
//! ```text
//! cargo run --release --example animation -- [FILE.json] [--entities N]
//! ```
//!
//! A frame is in [`herd`], and each animation's part of it in [`animation`]. All Molang runs
//! through [`host::stage`].

mod animation;
mod channel;
mod game;
mod herd;
#[path = "../host/mod.rs"]
mod host;
mod pose;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use molang_jit::Engine;

use herd::Herd;
use host::comparison::Comparison;
use host::json::File;
use host::table::Route;
use host::{FRAME_RATE, Result};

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
    host::exit_code(run(Arguments::parse()))
}

fn run(arguments: Arguments) -> Result<()> {
    let file: File = match &arguments.file {
        Some(path) => File::open(path)?,
        None => File::parse("drake.json", DRAKE)?,
    };
    let (engine, entities): (Engine, usize) = (Engine::new(), arguments.entities as usize);
    let mut batch: Herd = Herd::load(&file, &engine, Route::Batch, entities)?;
    let mut interpreter: Herd = Herd::load(&file, &engine, Route::Interpreter, entities)?;
    host::list("skipped", batch.skipped.clone());
    host::list(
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
    host::list(
        "the first entity plays",
        playing.map(|(name, _)| name.clone()),
    );
    batch.pose.print(&batch.table, 0);
    println!("{comparison}");
    Ok(())
}
