//! Whole frames of both players, beside the same work written by hand in C for that one mob or effect.

mod effects;
mod mobs;

use molang_jit::pack::Stack;
use molang_jit::play::Library;
use serde_json::Value as Json;

use crate::race::{Outcome, Times};

const FRAME: f32 = 1.0 / 60.0;

pub fn run() -> Outcome {
    mobs::run()?;
    effects::run()
}

fn library(files: &[Json]) -> Library {
    let mut stack = Stack::new();
    stack.add_files(
        (0..)
            .zip(files)
            .map(|(index, file)| (format!("{index}.json"), file.to_string())),
    );
    Library::new(stack)
}

/// Prints a table of our time over C's, with ours in brackets. `measure` races the two.
fn print<Row: Copy>(
    corner: &str,
    rows: &[(&str, Row)],
    counts: &[usize],
    measure: impl Fn(Row, usize) -> Outcome<Times>,
) -> Outcome {
    let heads = Vec::from_iter(counts.iter().map(usize::to_string));
    println!(
        "\n| {corner} | {} |\n|---|{}",
        heads.join(" | "),
        "--:|".repeat(counts.len())
    );
    for &(name, row) in rows {
        print!("| {name} |");
        for &count in counts {
            let times = measure(row, count).map_err(|error| format!("{name}, {count}: {error}"))?;
            print!(" {:.2} ({:.1} ns) |", times[0].1 / times[1].1, times[0].1);
        }
        println!();
    }
    Ok(())
}
