//! Every speed target, with its measured figure.

use crate::compiling::CorpusFigures;
use crate::fidget::{FIDGET_POINT, FIDGET_SIMD};
use crate::formulas::BY_HAND;
use crate::groups::{GROUP, ONE_BY_ONE};
use crate::molangjs::MOLANGJS;
use crate::ours::{BATCH_256, BATCH_512, INTERPRETER, JIT, SHORT_BATCHES, widths};
use crate::scaling::{Growth, Scaling};
use crate::table::{Table, figure, geometric_mean};
use crate::threads::{ONE_THREAD, TWO_THREADS};

use Bound::{AtLeast, AtMost, Under};

const FORMULAS: [&str; 5] = ["W1", "W2", "W3", "W4", "W5"];

/// What the sections that ran have found.
#[derive(Default)]
pub struct Findings {
    pub formulas: Table,
    pub groups: Table,
    pub threads: Table,
    pub corpus: Option<CorpusFigures>,
    pub scaling: Option<Scaling>,
}

#[derive(Clone, Copy)]
enum Bound {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
}

fn line(what: &str, bound: Bound, measured: Option<f64>) {
    let (words, target, meets): (&str, f64, fn(&f64, &f64) -> bool) = match bound {
        AtLeast(target) => ("at least", target, f64::ge),
        AtMost(target) => ("at most", target, f64::le),
        Under(target) => ("under", target, f64::lt),
    };
    let verdict: &str = match measured {
        Some(measured) if meets(&measured, &target) => "met",
        Some(_) => "**missed**",
        None => "not measured",
    };
    let measured: String = measured.map(figure).unwrap_or_default();
    println!("| {what} | {words} {target} | {measured} | {verdict} |");
}

/// How many times faster one contestant is than another on a workload.
fn speedup(table: &Table, workload: &str, contestant: &str, other: &str) -> Option<f64> {
    Some(table.time(workload, other)? / table.time(workload, contestant)?)
}

impl Findings {
    pub fn print(&self) {
        println!(
            "\n## Targets\n\n\
            Geometric means over W1 to W5, unless a workload is named. A batch has this CPU's \
            widest vectors, unless a width is named.\n\n\
            | What | Target | Measured | |\n|---|--:|--:|---|"
        );
        self.single_calls();
        self.batches();
        let threads: Option<f64> = speedup(&self.threads, "W4", TWO_THREADS, ONE_THREAD);
        line(
            "Two threads on W4, times as fast as one",
            AtLeast(1.7),
            threads,
        );
        let group: Option<f64> = speedup(&self.groups, "Animation", GROUP, ONE_BY_ONE);
        line(
            "Animation group, times as fast as one by one",
            AtLeast(2.0),
            group,
        );
        self.mean("Interpreter", INTERPRETER, MOLANGJS, 4.0);
        self.compiling();
    }

    fn mean(&self, what: &str, contestant: &str, other: &str, target: f64) {
        let speedups: Option<Vec<f64>> = self.formulas.speedups(contestant, other);
        let complete: Option<Vec<f64>> = speedups.filter(|all| all.len() == FORMULAS.len());
        let mean: Option<f64> = complete.as_deref().map(geometric_mean);
        line(
            &format!("{what}, times as fast as: {other}"),
            AtLeast(target),
            mean,
        );
    }

    fn single_calls(&self) {
        self.mean("Single call", JIT, BY_HAND, 1.0);
        for workload in FORMULAS {
            // Twice as slow or 2 ns slower, whichever allows more.
            let by_hand: Option<f64> = self.formulas.time(workload, BY_HAND);
            let allowed: f64 = by_hand.map_or(2.0, |time| f64::max(2.0, (time + 2.0) / time));
            line(
                &format!("Single call on {workload}, times as slow as: {BY_HAND}"),
                AtMost((allowed * 100.0).floor() / 100.0),
                speedup(&self.formulas, workload, BY_HAND, JIT),
            );
        }
        self.mean("Single call", JIT, MOLANGJS, 25.0);
        self.mean("Single call", JIT, FIDGET_POINT, 1.5);
    }

    fn batches(&self) {
        let (_, widest) = widths()[0];
        self.mean("Batch at 512 bits", BATCH_512, BY_HAND, 10.0);
        self.mean("Batch at 256 bits", BATCH_256, BY_HAND, 7.0);
        self.mean("Batch", widest, FIDGET_SIMD, 2.0);
        for workload in ["W3", "W4"] {
            line(
                &format!("Batch on {workload}, times as fast as: {FIDGET_SIMD}"),
                AtLeast(5.0),
                speedup(&self.formulas, workload, widest, FIDGET_SIMD),
            );
        }
        self.mean(SHORT_BATCHES, SHORT_BATCHES, JIT, 1.0);
    }

    fn compiling(&self) {
        let corpus: Option<&CorpusFigures> = self.corpus.as_ref();
        let share: Option<f64> = corpus.map(|corpus| corpus.own_share);
        line(
            "Corpus: our stages' time over code generation's",
            Under(0.5),
            share,
        );
        let bytes: Option<f64> = corpus.map(|corpus| corpus.extra_bytes);
        line(
            "Corpus: bytes an expression, beyond source and IR",
            Under(1024.0),
            bytes,
        );

        let linear = |what: &str, of: fn(&Scaling) -> Growth| {
            let growth: Option<Growth> = self.scaling.as_ref().map(of);
            line(
                &format!("{what} time"),
                AtMost(13.0),
                growth.map(|growth| growth.time),
            );
            line(
                &format!("{what} memory"),
                AtMost(13.0),
                growth.map(|growth| growth.memory),
            );
        };
        linear("Ten times the expressions: growth in", |scaling| {
            scaling.expressions
        });
        linear("Ten times the length: growth in our stages'", |scaling| {
            scaling.length
        });
    }
}
