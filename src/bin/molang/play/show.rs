//! The clock that steps a player, and what is measured and reported.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use molang_jit::play::Library;
use molang_jit::printable;
use serde::Serialize;

use super::inputs::Inputs;
use super::picture::Picture;
use super::{Arguments, Cast, Event, Player, note, print_json, print_problems};
use crate::failure::Failure;
use crate::flags::Format;

const MOST_STEPS: f64 = 1e6;
/// The most events that are kept, and the most that the summary shows.
const MOST_EVENTS: usize = 1 << 20;
const EVENTS_SHOWN: usize = 20;

pub struct Show<'a> {
    pub cast: Cast<'a>,
    pub steps: usize,
    /// The length of each.
    pub step: f64,
    arguments: &'a Arguments,
    /// The problems so far, which a later showing meets again.
    printed: RefCell<HashSet<String>>,
}

#[derive(Serialize)]
struct Outcome<Report> {
    #[serde(flatten)]
    report: Option<Report>,
    events: Vec<Event>,
    alive: f64,
    frame_us: f64,
}

/// A player with its inputs.
pub struct Run<P> {
    pub player: P,
    inputs: Inputs,
}

impl<'a> Show<'a> {
    pub fn new(
        library: &'a Library,
        id: &'a str,
        arguments: &'a Arguments,
    ) -> Result<Self, Failure> {
        let steps = (arguments.seconds * arguments.rate).round();
        if steps > MOST_STEPS {
            let message = format!(
                "`--seconds` and `--rate` make {steps} steps, and {MOST_STEPS} is the most"
            );
            return Err(Failure::Usage(message));
        }
        Ok(Self {
            cast: Cast {
                library,
                id,
                entity: &arguments.entity,
                count: arguments.count as usize,
                seed: arguments.seed,
                floor: arguments.floor.map(|height| height as f32),
                is_pictured: false,
            },
            // There is nothing to show before a step, so even no time at all takes one.
            steps: steps.max(1.0) as usize,
            step: if steps > 0.0 {
                arguments.rate.recip()
            } else {
                arguments.seconds
            },
            arguments,
            printed: RefCell::default(),
        })
    }

    pub fn start<P: Player>(&self, is_pictured: bool) -> Result<Run<P>, Failure> {
        let cast = Cast {
            is_pictured,
            ..self.cast
        };
        let (inputs, mut player) = (Inputs::new(self.arguments)?, P::start(&cast)?);
        inputs.set(&mut player)?;
        Ok(Run { player, inputs })
    }

    /// Takes the step with this number, counting from 1, and gives the time that the player took.
    pub fn advance<P: Player>(&self, run: &mut Run<P>, number: usize) -> Result<Duration, Failure> {
        (run.inputs).drive(&mut run.player, self.time(number), self.step as f32)?;
        Ok(timed(|| run.player.step(self.step as f32)))
    }

    pub fn print_problems(&self, player: &mut impl Player) {
        let mut problems = player.problems();
        problems.retain(|problem| self.printed.borrow_mut().insert(problem.to_string()));
        print_problems(&problems);
    }

    fn time(&self, steps: usize) -> f32 {
        (steps as f64 * self.step) as f32
    }

    fn report_as_pictured<P: Player>(&self) -> Result<P::Report, Failure> {
        let mut run = self.start::<P>(true)?;
        for number in 1..=self.steps {
            if number > 1 {
                run.player.draw();
            }
            self.advance(&mut run, number)?;
        }
        let report = run.player.report();
        self.print_problems(&mut run.player);
        Ok(report)
    }

    pub fn perform<P: Player>(&self) -> Result<(), Failure> {
        let output = self.arguments.output.as_deref();
        let picture = output.map(|path| Picture::new(self, path)).transpose()?;
        let mut run = self.start::<P>(false)?;
        self.print_problems(&mut run.player);
        note_unset(&run);

        let (mut report, mut events, mut alive, mut times) = (None, Vec::new(), 0, Vec::new());
        let is_reported = self.arguments.format == Format::Json;
        for number in 1..=self.steps {
            let stepping = self.advance(&mut run, number)?;
            let player = &mut run.player;
            if number == self.steps && is_reported && !P::REPORTS_AS_PICTURED {
                report = Some(player.report());
            }
            times.push(stepping + timed(|| player.draw()));
            alive += player.alive();
            if events.len() < MOST_EVENTS {
                player.events(self.time(number), &mut events);
            }
            self.print_problems(player);
        }
        if events.len() >= MOST_EVENTS {
            note(&format!(
                "no more events are listed after the first {}",
                events.len()
            ));
        }
        drop(run);
        if is_reported && P::REPORTS_AS_PICTURED {
            report = Some(self.report_as_pictured::<P>()?);
        }
        picture.map(Picture::write::<P>).transpose()?;

        times.sort_unstable();
        let outcome = Outcome {
            report,
            events,
            alive: alive as f64 / self.steps as f64,
            frame_us: times[times.len() / 2].as_nanos() as f64 / 1000.0,
        };
        match self.arguments.format {
            Format::Json => print_json(&outcome),
            Format::Text => Ok(self.summarise(&outcome)?),
        }
    }

    fn summarise<Report>(&self, outcome: &Outcome<Report>) -> io::Result<()> {
        let mut out = io::stdout().lock();
        let (id, seconds) = (printable(self.cast.id), self.time(self.steps));
        writeln!(out, "played {id} for {seconds} s")?;
        writeln!(out, "steps: {}", self.steps)?;
        writeln!(out, "alive, on average: {:.1}", outcome.alive)?;
        writeln!(out, "median frame: {:.1} µs", outcome.frame_us)?;
        writeln!(out, "events: {}", outcome.events.len())?;
        for Event { time, kind, name } in outcome.events.iter().take(EVENTS_SHOWN) {
            writeln!(out, "{time:>8.3} s  {kind:<9} {}", printable(name))?;
        }
        if outcome.events.len() > EVENTS_SHOWN {
            writeln!(out, "     ...")?;
        }
        match &self.arguments.output {
            Some(path) => writeln!(out, "wrote {}", printable(&path.to_string_lossy())),
            None => Ok(()),
        }
    }
}

fn note_unset<P: Player>(run: &Run<P>) {
    let mut unset = run.player.inputs();
    unset.retain(|input| run.inputs.names().all(|name| name != input));
    unset.sort_unstable();
    if !unset.is_empty() {
        note(&format!("nothing sets these inputs: {}", unset.join(", ")));
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
