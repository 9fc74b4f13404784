//! What the particle and the animation example share: the parts that any engine needs to run a
//! pack's Molang over columns. Start with [`batched`], then [`stage`].

mod batched;
pub mod comparison;
mod interpreted;
pub mod json;
mod meter;
pub mod random;
pub mod spline;
pub mod stage;
pub mod table;

use std::process::ExitCode;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Frames in a simulated second.
pub const FRAME_RATE: usize = 50;
pub const DELTA_TIME: f32 = 1.0 / FRAME_RATE as f32;

/// Prints a line that lists names from a pack, if there are any.
pub fn list(title: &str, names: impl IntoIterator<Item = String>) {
    let mut names: Vec<String> = names.into_iter().collect();
    names.sort_unstable();
    names.dedup();
    if !names.is_empty() {
        println!("{title}: {}", json::printable(&names.join(", ")));
    }
}

pub fn exit_code(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
