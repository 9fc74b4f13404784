//! Times by contestant and workload, as Markdown.

use crate::race::{Outcome, Times};

/// The times of some workloads, by name.
#[derive(Default)]
pub struct Table(pub Vec<(String, Times)>);

impl Table {
    /// Adds a workload's times, or else names it in its error.
    pub fn add(&mut self, workload: &str, times: Outcome<Times>) -> Outcome {
        let times: Times = times.map_err(|error| format!("{workload}: {error}"))?;
        self.0.push((workload.to_owned(), times));
        Ok(())
    }

    pub fn time(&self, workload: &str, contestant: &str) -> Option<f64> {
        let (_, times): &(String, Times) = self.0.iter().find(|(name, _)| name == workload)?;
        let (_, time): &(&str, f64) = times.iter().find(|(name, _)| *name == contestant)?;
        Some(*time)
    }

    /// One contestant's time on each workload, if it ran them all.
    fn times(&self, contestant: &str) -> Option<Vec<f64>> {
        let of = |(workload, _): &(String, Times)| self.time(workload, contestant);
        self.0.iter().map(of).collect()
    }

    /// How many times faster one contestant is than another, on each workload.
    pub fn speedups(&self, contestant: &str, other: &str) -> Option<Vec<f64>> {
        let pairs = self.times(other)?.into_iter().zip(self.times(contestant)?);
        Some(pairs.map(|(other, time)| other / time).collect())
    }

    pub fn print_times(&self, corner: &str) {
        self.print(corner, |contestant| self.times(contestant));
    }

    pub fn print_speedups(&self, other: &str) {
        let corner: String = format!("Times as fast as: {other}");
        self.print(&corner, |contestant| self.speedups(contestant, other));
    }

    /// Prints a line for each contestant, with the geometric mean if there are several workloads.
    fn print(&self, corner: &str, figures: impl Fn(&str) -> Option<Vec<f64>>) {
        let has_mean: bool = self.0.len() > 1;
        let mut heads: Vec<&str> = vec![corner];
        heads.extend(self.0.iter().map(|(name, _)| name.as_str()));
        heads.extend(has_mean.then_some("Geometric mean"));
        println!("\n| {} |", heads.join(" | "));
        println!("|---|{}", "--:|".repeat(heads.len() - 1));
        for (contestant, _) in self.0.iter().take(1).flat_map(|(_, times)| times) {
            let mut figures: Vec<f64> = figures(contestant).unwrap_or_default();
            figures.extend(has_mean.then_some(geometric_mean(&figures)));
            let cells: Vec<String> = figures.into_iter().map(figure).collect();
            println!("| {contestant} | {} |", cells.join(" | "));
        }
    }
}

pub fn geometric_mean(figures: &[f64]) -> f64 {
    let sum: f64 = figures.iter().map(|figure| figure.ln()).sum();
    (sum / figures.len() as f64).exp()
}

/// Three significant digits, or all of the whole ones.
pub fn figure(number: f64) -> String {
    let decimals: usize = (2.0 - number.abs().log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{number:.decimals$}")
}
