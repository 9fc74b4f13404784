//! `cargo bench [formulas] [frames] [entities] [particles]`: five formulas on each back end beside C and
//! hand-written Rust, whole frames of both players beside C, and the players on whole packs.
//!
//! The crate in `benches/peers` builds on these modules, and adds other libraries and workloads.

#[cfg(feature = "play")]
mod entities;
mod formulas;
#[cfg(feature = "play")]
mod frames;
mod gcc;
mod ours;
#[cfg(feature = "play")]
mod particles;
mod race;
mod rival;
mod rows;
mod table;

use formulas::{BY_HAND, Formula, W1, W2, W3, W4, W5};
use race::{Outcome, race};
use rival::Rival;
use rows::{ROWS, Rows};
use table::{Table, figure, geometric_mean};

type Section = (&'static str, fn() -> Outcome);

/// As many as a large effect has, which stay in the cache.
const CACHED_ROWS: usize = 4096;

fn main() -> Outcome {
    let sections: &[Section] = &[
        ("formulas", formulas),
        #[cfg(feature = "play")]
        ("frames", frames::run),
        #[cfg(feature = "play")]
        ("entities", entities::run),
        #[cfg(feature = "play")]
        ("particles", particles::run),
    ];
    // Cargo passes flags of its own.
    let named: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    if let Some(unknown) = named
        .iter()
        .find(|&name| sections.iter().all(|section| section.0 != name))
    {
        return Err(format!("there is no section `{unknown}`").into());
    }
    let mut wanted = sections
        .iter()
        .filter(|section| named.is_empty() || named.iter().any(|name| name == section.0));
    wanted.try_for_each(|(_, run)| run())
}

fn formulas() -> Outcome {
    let rival = Rival::build()
        .inspect_err(|error| eprintln!("no C rival: {error}"))
        .ok();
    for count in [CACHED_ROWS, ROWS] {
        let mut table = Table::default();
        run(W1, count, rival.as_ref(), &mut table)?;
        run(W2, count, rival.as_ref(), &mut table)?;
        run(W3, count, rival.as_ref(), &mut table)?;
        run(W4, count, rival.as_ref(), &mut table)?;
        run(W5, count, rival.as_ref(), &mut table)?;
        println!("\n{count} random rows on one thread. Our back ends agree in every bit.");
        table.print_times("ns a row");
        table.print_speedups(BY_HAND);
        print_against_c(&table);
    }
    Ok(())
}

fn run<const N: usize>(
    formula: Formula<N>,
    count: usize,
    rival: Option<&Rival>,
    table: &mut Table,
) -> Outcome {
    let rows = Rows::new(formula.inputs, count);
    let mut contestants = ours::contestants(formula.source, &rows)?;
    contestants.push(formula.by_hand(&rows));
    if let Some(rival) = rival {
        contestants.extend(rival.contestants(&formula, &rows)?);
    }
    table.add(formula.name, race(contestants, count, 1))
}

fn print_against_c(table: &Table) {
    let batches = ours::widths()
        .into_iter()
        .map(|(bits, ours)| (ours, rival::batch_name(bits)));
    println!();
    for (ours, theirs) in batches.chain([(ours::DIRECT, rival::SINGLE), (ours::JIT, rival::SINGLE)])
    {
        if let Some(ratios) = table.speedups(theirs, ours) {
            let each: Vec<String> = ratios.iter().copied().map(figure).collect();
            println!(
                "{ours}: {} times the time of C ({})",
                figure(geometric_mean(&ratios)),
                each.join(", ")
            );
        }
    }
}
