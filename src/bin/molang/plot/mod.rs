//! `molang plot`

mod axis;
mod chart;
mod picture;
mod sweep;
mod terminal;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use molang_jit::{Context, Engine, Field, Options, Program, Slot, Value, printable};

use crate::failure::Failure;
use crate::flags::{InputFlags, LanguageFlags, Source};
use crate::text::is_coloured;
use chart::{Chart, Curve, PENS};
use picture::Kind;
use sweep::Sweep;

/// Chart expressions as one input varies, in the terminal or as an SVG or PNG
///
/// Each of the 1,001 samples starts from the same variables, and a result that is no number is 0.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  molang plot 'math.sin(q.anim_time * 360)' --over q.anim_time=0..2"
)]
pub struct Arguments {
    /// Up to 10 sources, a curve each
    #[arg(required = true, value_name = "EXPR")]
    exprs: Vec<String>,
    /// The input that varies, and its range
    #[arg(long, value_name = "NAME=A..B")]
    over: Sweep,
    /// Write an .svg or .png file instead
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    inputs: InputFlags,
    #[command(flatten)]
    language: LanguageFlags,
}

/// The columns of a chart that goes to no terminal, the same on every system.
const PIPE_WIDTH: u16 = 80;

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let Some(path) = &arguments.output else {
        let size: Option<(u16, u16)> = console::Term::stdout().size_checked();
        let width: u16 = size.map_or(PIPE_WIDTH, |(_, columns)| columns);
        let chart: Chart = arguments.chart()?;
        let text: String = terminal::draw(&chart, width.into(), is_coloured(&io::stdout()));
        return Ok(write!(io::stdout(), "{text}")?);
    };
    let unwritable = |cause: &dyn std::fmt::Display| {
        Failure::Usage(format!("cannot write {}: {cause}", path.display()))
    };
    let kind: Kind =
        Kind::of(path).ok_or_else(|| unwritable(&"its name must end in .svg or .png"))?;
    let bytes: Vec<u8> =
        picture::draw(&arguments.chart()?, kind).map_err(|error| unwritable(&error))?;
    std::fs::write(path, bytes).map_err(|error| unwritable(&error))
}

impl Arguments {
    fn chart(&self) -> Result<Chart, Failure> {
        if self.exprs.len() > PENS.len() {
            let (most, given): (usize, usize) = (PENS.len(), self.exprs.len());
            return Err(Failure::Usage(format!(
                "a chart holds at most {most} expressions, not {given}"
            )));
        }
        let (engine, options): (Engine, Options) = (Engine::new(), self.language.options());
        let mut context: Context = engine.context();
        self.inputs.apply(&mut context)?;
        let slot: Slot = engine
            .slot(&self.over.name)
            .map_err(|error| Failure::unsettable(&self.over.name, &error))?;
        context.set(slot, self.over.start);

        let mut unset: BTreeSet<String> = BTreeSet::new();
        let mut curves: Vec<Curve> = Vec::new();
        for expr in &self.exprs {
            let source: Source = Source::from(expr.as_str());
            let program: Program = source.compile(&engine, &options)?;
            source.warn(&engine, &options, Field::Value, &[]);
            let slots: Vec<Slot> = unset_inputs(&program, &context);
            unset.extend(slots.into_iter().filter_map(|slot| engine.name(slot)));
            let points: Vec<(f32, f32)> = self
                .over
                .sample(&program, slot, &context)
                .map_err(|error| source.failure(&error))?;
            curves.push(Curve::new(expr, &points));
        }
        for name in unset {
            let name: String = printable(&name);
            _ = writeln!(
                io::stderr(),
                "note: `{name}` is not set; --set gives it a value"
            );
        }
        Ok(Chart::new(&self.over, curves))
    }
}

/// What a program reads and nothing sets: the usual cause of a flat line.
fn unset_inputs(program: &Program, context: &Context) -> Vec<Slot> {
    let writes: BTreeSet<Slot> = program.info().writes().into_iter().collect();
    let mut reads: Vec<Slot> = program.info().reads();
    reads.retain(|slot| {
        !writes.contains(slot) && matches!(context.value(*slot), Ok(Value::Missing))
    });
    reads
}
