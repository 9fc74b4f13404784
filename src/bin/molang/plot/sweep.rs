//! The `NAME=A..B` of `--over`, and sampling across it.

use std::str::FromStr;

use molang_jit::{Batch, Context, Error, Program, Slot};

const INTERVALS: u32 = 1000;

/// A batch runs on after a row has used up its budget, so short runs fail sooner.
const ROWS_PER_RUN: usize = 16;

#[derive(Clone)]
pub struct Sweep {
    pub name: String,
    pub start: f32,
    pub end: f32,
}

impl Sweep {
    /// The program's results, as `slot` goes evenly from one end to the other.
    pub fn sample(
        &self,
        program: &Program,
        slot: Slot,
        context: &Context,
    ) -> Result<Vec<(f32, f32)>, Error> {
        // The length of the range may be too large for an f32.
        let input = |index: u32| -> f32 {
            let part: f64 = f64::from(index) / f64::from(INTERVALS);
            (f64::from(self.start) * (1.0 - part) + f64::from(self.end) * part) as f32
        };
        let inputs: Vec<f32> = (0..=INTERVALS).map(input).collect();
        let mut results: Vec<f32> = vec![0.0; inputs.len()];
        let mut batch: Batch = program.batch();
        batch.context_mut().clone_from(context);
        for (column, output) in inputs
            .chunks(ROWS_PER_RUN)
            .zip(results.chunks_mut(ROWS_PER_RUN))
        {
            batch
                .rows(column.len())
                .column(slot, column)
                .output(0, output)
                .run()?;
        }
        Ok(inputs.into_iter().zip(results).collect())
    }
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, (start, end)): (&str, (&str, &str)) = text
            .rsplit_once('=')
            .and_then(|(name, range)| Some((name, range.split_once("..")?)))
            .ok_or("expected a name and a range, such as q.anim_time=0..2")?;
        let number = |text: &str| -> Result<f32, String> {
            let number: Option<f32> = text.trim().parse().ok();
            number.filter(|number| number.is_finite()).ok_or(format!(
                "expected a number that fits an f32, found {text:?}"
            ))
        };
        let (start, end): (f32, f32) = (number(start)?, number(end)?);
        match start < end {
            true => Ok(Self {
                name: name.trim().to_owned(),
                start,
                end,
            }),
            false => Err("the range must end above its start".to_owned()),
        }
    }
}
