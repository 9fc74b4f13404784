//! `cargo bench`: five formulas on each back end, beside hand-written Rust.
//!
//! The crate in `benches/peers` builds on these modules, and adds other libraries and workloads.

mod formulas;
mod ours;
mod race;
mod rows;
mod table;

use formulas::{BY_HAND, Formula, W1, W2, W3, W4, W5};
use race::{Contestant, Outcome, Times};
use rows::{ROWS, Rows};
use table::Table;

fn main() -> Outcome {
    let table: Table = Table(vec![run(W1)?, run(W2)?, run(W3)?, run(W4)?, run(W5)?]);
    println!("{ROWS} random rows on one thread. Our back ends agree in every bit.");
    table.print("ns a row", |contestant| table.times(contestant));
    table.print("Times as fast as hand-written Rust", |contestant| {
        table.speedups(contestant, BY_HAND)
    });
    Ok(())
}

fn run<const N: usize>(formula: Formula<N>) -> Outcome<(String, Times)> {
    let rows: Rows<N> = Rows::new(formula.inputs, ROWS);
    let mut contestants: Vec<Contestant> = ours::contestants(formula.source, &rows)?;
    contestants.push(formula.by_hand(&rows));
    let times: Times =
        race::race(contestants, ROWS, 1).map_err(|error| format!("{}: {error}", formula.name))?;
    Ok((formula.name.to_owned(), times))
}
