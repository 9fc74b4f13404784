//! A large batch on one thread and on the two that `main` gives rayon.

use molang_jit::{Batch, Program};

use crate::formulas::W4;
use crate::ours::Host;
use crate::race::{Contestant, Outcome, race};
use crate::rows::Rows;
use crate::table::Table;

pub const ONE_THREAD: &str = "One thread";
pub const TWO_THREADS: &str = "Two threads";

const MILLION: usize = 1_000_000;

pub fn measure() -> Outcome<Table> {
    let rows: Rows<3> = Rows::new(W4.inputs, MILLION);
    let host: Host<3> = Host::new(&rows)?;
    let program: Program = host.engine.compile(W4.source)?;
    let contestant = |name: &'static str, is_parallel: bool| -> Contestant {
        let mut batch: Batch = program.batch();
        batch.set_parallel(is_parallel);
        host.batches(name, batch, MILLION)
    };
    let contestants: Vec<Contestant> =
        vec![contestant(ONE_THREAD, false), contestant(TWO_THREADS, true)];
    let mut table: Table = Table::default();
    table.add(W4.name, race(contestants, MILLION, 1))?;
    println!("\n## Threads\n\nA batch of a million rows. Both agree in every bit.");
    table.print_times("ns a row");
    Ok(table)
}
