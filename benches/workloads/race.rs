//! Checking contestants against each other, and then timing them in turns.

use std::hint::black_box;
use std::time::{Duration, Instant};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Nanoseconds a row, for each contestant by name.
pub type Times = Vec<(&'static str, f64)>;

const ROUNDS: usize = 24;

/// A turn repeats its run for this long, so that a quick contestant is seen with warm caches.
const TURN: Duration = Duration::from_millis(3);

/// A slow contestant runs in fewer of the rounds, to take about this long in all.
const ALLOWANCE: Duration = Duration::from_millis(1500);
const FEWEST_ROUNDS: usize = 3;

/// What the results start as. A group reads it as `this`.
const START: f32 = 1.5;

/// How close results must be to those of the first contestant.
#[derive(Clone, Copy)]
pub enum Agreement {
    SameBits,
    /// Absolute for results below 1, and relative above.
    Within(f32),
}

impl Agreement {
    pub fn holds(self, expected: f32, found: f32) -> bool {
        match self {
            Self::SameBits => expected.to_bits() == found.to_bits(),
            Self::Within(share) => (expected - found).abs() <= share * expected.abs().max(1.0),
        }
    }
}

/// Fills in every row's results, and tells how long that took.
type Run<'a> = Box<dyn FnMut(&mut [f32]) -> Outcome<Duration> + 'a>;

pub struct Contestant<'a> {
    name: &'static str,
    agreement: Agreement,
    /// Whether several results a row come output by output, and not row by row.
    pub is_by_column: bool,
    pub run: Run<'a>,
}

impl<'a> Contestant<'a> {
    pub fn new(
        name: &'static str,
        agreement: Agreement,
        mut run: impl FnMut(&mut [f32]) -> Outcome + 'a,
    ) -> Self {
        let timed = move |results: &mut [f32]| -> Outcome<Duration> {
            let start: Instant = Instant::now();
            run(black_box(results))?;
            Ok(start.elapsed())
        };
        Self::self_timed(name, agreement, timed)
    }

    /// One whose run includes work that must not count.
    pub fn self_timed(
        name: &'static str,
        agreement: Agreement,
        run: impl FnMut(&mut [f32]) -> Outcome<Duration> + 'a,
    ) -> Self {
        Self {
            name,
            agreement,
            is_by_column: false,
            run: Box::new(run),
        }
    }

    fn check(&self, expected: &[f32], found: &[f32], rows: usize) -> Outcome {
        let outputs: usize = expected.len() / rows;
        for (index, &expected) in expected.iter().enumerate() {
            let (row, output): (usize, usize) = (index / outputs, index % outputs);
            let found: f32 = match self.is_by_column {
                true => found[output * rows + row],
                false => found[index],
            };
            if !self.agreement.holds(expected, found) {
                let place: String = format!("row {row}, output {output}");
                return Err(format!("{}: {place} is {found}, not {expected}", self.name).into());
            }
        }
        Ok(())
    }

    fn best_of_turn(&mut self, results: &mut [f32]) -> Outcome<Duration> {
        let start: Instant = Instant::now();
        let mut best: Duration = Duration::MAX;
        while best == Duration::MAX || start.elapsed() < TURN {
            best = best.min((self.run)(results)?);
        }
        Ok(best)
    }
}

/// Each contestant's best time. Taking turns shares out the machine's noise, which only ever adds.
pub fn race(mut contestants: Vec<Contestant>, rows: usize, outputs: usize) -> Outcome<Times> {
    let mut results: Vec<f32> = vec![START; rows * outputs];
    let mut expected: Option<Vec<f32>> = None;
    let mut best: Vec<Duration> = Vec::new();
    for contestant in &mut contestants {
        results.fill(START);
        best.push((contestant.run)(&mut results)?);
        let expected: &[f32] = expected.get_or_insert_with(|| results.clone());
        contestant.check(expected, &results, rows)?;
    }
    for round in 0..ROUNDS {
        for (contestant, best) in contestants.iter_mut().zip(&mut best) {
            let affordable: usize = ALLOWANCE.div_duration_f64(*best) as usize;
            if round % ROUNDS.div_ceil(affordable.max(FEWEST_ROUNDS)) == 0 {
                *best = contestant.best_of_turn(&mut results)?.min(*best);
            }
        }
    }
    let names = contestants.iter().map(|contestant| contestant.name);
    let per_row = |time: Duration| time.as_secs_f64() * 1e9 / rows as f64;
    Ok(names.zip(best.into_iter().map(per_row)).collect())
}
