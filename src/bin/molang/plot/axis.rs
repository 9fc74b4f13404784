//! Ranges and their ticks. Those of plotters give up on a range shorter than 2e-16.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

/// The most steps that the data spans.
const STEPS: f64 = 8.0;

/// The part of a step that is put down to rounding.
const SLACK: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct Axis {
    low: f64,
    high: f64,
    /// Ticks are `digit * 10^exponent` apart.
    digit: i64,
    exponent: i32,
}

impl Axis {
    /// An axis with exactly these ends, which must differ.
    pub fn between(low: f64, high: f64) -> Self {
        let least_step: f64 = (high - low) / STEPS;
        let exponent: i32 = least_step.log10().floor() as i32;
        let digit: i64 = [1, 2, 5]
            .into_iter()
            .find(|&digit| digit as f64 + SLACK >= least_step / 10f64.powi(exponent))
            .unwrap_or(10);
        Self {
            low,
            high,
            digit,
            exponent,
        }
    }

    /// An axis that holds these values and ends on ticks.
    pub fn around(low: f64, high: f64) -> Self {
        let margin: f64 = match (low == high, low == 0.0) {
            (false, _) => 0.0,
            (true, true) => 1.0,
            (true, false) => low.abs() / 2.0,
        };
        let axis: Self = Self::between(low - margin, high + margin);
        Self {
            low: axis.tick((axis.low / axis.tick(1) + SLACK).floor() as i64),
            high: axis.tick((axis.high / axis.tick(1) - SLACK).ceil() as i64),
            ..axis
        }
    }

    pub fn ticks(&self) -> Vec<f64> {
        let first: i64 = (self.low / self.tick(1) - SLACK).ceil() as i64;
        let last: i64 = (self.high / self.tick(1) + SLACK).floor() as i64;
        (first..=last).map(|index| self.tick(index)).collect()
    }

    /// Goes through text, which rounds once and so prints as 0.3 and not 0.30000000000000004.
    fn tick(&self, index: i64) -> f64 {
        let text: String = format!("{}e{}", index * self.digit, self.exponent);
        text.parse().unwrap_or_default()
    }

    pub fn label(&self, tick: f64) -> String {
        match tick == 0.0 || (1e-3..1e7).contains(&self.low.abs().max(self.high.abs())) {
            true => format!("{tick}"),
            false => format!("{tick:e}"),
        }
    }

    /// Where a value lies, if the axis runs from 0 to `length`.
    pub fn place(&self, value: f64, length: usize) -> usize {
        let part: f64 = (value - self.low) / (self.high - self.low);
        (part.clamp(0.0, 1.0) * length as f64).round() as usize
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (to - from).signum() * self.place(*value, from.abs_diff(to) as usize) as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}
