//! `cargo bench`: five formulas on each back end, beside hand-written Rust.
//!
//! The crate in `benches/peers` builds on these modules, and adds other libraries and workloads.

mod formulas;
mod ours;
mod race;
mod rows;
mod table;

use formulas::{BY_HAND, Formula, W1, W2, W3, W4, W5};
use race::{Contestant, Outcome, race};
use rows::{ROWS, Rows};
use table::Table;

fn main() -> Outcome {
    let mut table: Table = Table::default();
    run(W1, &mut table)?;
    run(W2, &mut table)?;
    run(W3, &mut table)?;
    run(W4, &mut table)?;
    run(W5, &mut table)?;
    println!("{ROWS} random rows on one thread. Our back ends agree in every bit.");
    table.print_times("ns a row");
    table.print_speedups(BY_HAND);
    Ok(())
}

fn run<const N: usize>(formula: Formula<N>, table: &mut Table) -> Outcome {
    let rows: Rows<N> = Rows::new(formula.inputs, ROWS);
    let mut contestants: Vec<Contestant> = ours::contestants(formula.source, &rows)?;
    contestants.push(formula.by_hand(&rows));
    table.add(formula.name, race(contestants, ROWS, 1))
}
