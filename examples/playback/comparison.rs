//! Playing a scene on batches and on the interpreter, side by side.

use std::fmt;
use std::time::Duration;

use molang_jit::Fallback;

use super::Result;
use super::meter::{Cost, Meter};
use super::table::Table;

pub trait Scene {
    /// Advances one frame.
    fn step(&mut self) -> Result<()>;

    fn tables(&mut self) -> Vec<&mut Table>;
}

/// What the frames after the warm-up cost.
#[derive(Default)]
pub struct Comparison {
    pub batch: Costs,
    interpreter: Costs,
    fallback: Option<Fallback>,
}

#[derive(Default)]
pub struct Costs {
    molang: Vec<Duration>,
    whole: Vec<Duration>,
    /// In the Molang part.
    pub allocations: usize,
}

impl Comparison {
    /// Steps both scenes in turn, and fails unless each frame leaves them finite and the same.
    pub fn run(
        batch: &mut impl Scene,
        interpreter: &mut impl Scene,
        warm_up: usize,
        frames: usize,
    ) -> Result<Self> {
        let mut comparison: Self = Self::default();
        for frame in 0..warm_up + frames {
            if frame == warm_up {
                comparison = Self::default();
            }
            comparison.batch.step(batch)?;
            comparison.interpreter.step(interpreter)?;
            for (ours, theirs) in batch.tables().into_iter().zip(interpreter.tables()) {
                check(ours, theirs).map_err(|fault| format!("frame {frame}: {fault}"))?;
                comparison.fallback = comparison.fallback.or(ours.fallback);
            }
        }
        Ok(comparison)
    }
}

fn check(ours: &Table, theirs: &Table) -> Result<()> {
    let mut is_finite: bool = true;
    let mut is_same: bool = ours.rows == theirs.rows;
    for (ours, theirs) in ours.numbers.iter().zip(&theirs.numbers) {
        for (a, b) in ours.values.iter().zip(&theirs.values) {
            is_finite &= a.is_finite();
            is_same &= a.to_bits() == b.to_bits();
        }
    }
    for (ours, theirs) in ours.variables.iter().zip(&theirs.variables) {
        is_same &= ours.cells == theirs.cells;
    }
    match (is_finite, is_same) {
        (false, _) => Err("a number has grown past what 32 bits hold".into()),
        (_, false) => Err("the batch and the interpreter disagree".into()),
        _ => Ok(()),
    }
}

impl Costs {
    fn step(&mut self, scene: &mut impl Scene) -> Result<()> {
        let meter: Meter = Meter::start();
        scene.step()?;
        self.whole.push(meter.stop().time);
        let mut molang: Cost = Cost::default();
        for table in scene.tables() {
            molang += std::mem::take(&mut table.cost);
        }
        self.molang.push(molang.time);
        self.allocations += molang.allocations;
        Ok(())
    }
}

fn median_microseconds(times: &[Duration]) -> f64 {
    let mut times: Vec<Duration> = times.to_vec();
    times.sort_unstable();
    times
        .get(times.len() / 2)
        .map_or(0.0, |time| time.as_secs_f64() * 1e6)
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let frames: usize = self.batch.whole.len();
        let title: String = format!("median of {frames} frames");
        writeln!(
            f,
            "\n{title:<24}{:>15}{:>15}{:>10}",
            "batch", "interpreter", "speed-up"
        )?;
        for (part, batch, interpreter) in [
            ("Molang part", &self.batch.molang, &self.interpreter.molang),
            ("whole frame", &self.batch.whole, &self.interpreter.whole),
        ] {
            let (batch, interpreter) =
                (median_microseconds(batch), median_microseconds(interpreter));
            write!(f, "{part:<24}{batch:>12.1} µs{interpreter:>12.1} µs")?;
            match batch > 0.0 {
                true => writeln!(f, "{:>9.1}x", interpreter / batch)?,
                false => writeln!(f, "{:>10}", "-")?,
            }
        }
        writeln!(
            f,
            "\nallocations in the batch's Molang part: {}",
            self.batch.allocations
        )?;
        if let Some(reason) = self.fallback {
            writeln!(f, "a batch ran row by row, since {reason}")?;
        }
        write!(
            f,
            "every frame is finite, with the same bits from the batch and the interpreter"
        )
    }
}

#[test]
fn a_frame_must_be_finite_and_the_same_on_both_sides() {
    use molang_jit::{Engine, Options};

    let table = |number: f32| {
        let mut table = Table::new(&Engine::new(), &Options::new(), super::table::Route::Batch);
        let column = table.column();
        table.resize(2);
        table[column][1] = number;
        table
    };
    let fault = |a, b| check(&table(a), &table(b)).unwrap_err().to_string();
    assert!(check(&table(1.0), &table(1.0)).is_ok());
    assert!(fault(1.0, 1.0f32.next_up()).contains("disagree"));
    assert!(fault(f32::INFINITY, f32::INFINITY).contains("32 bits"));
}
