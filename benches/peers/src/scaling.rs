//! How the cost of compiling grows with ten times the input.

use molang_jit::{Backend, Options};

use crate::compiling::{Cost, Job, costs};
use crate::content::ANIMATION;
use crate::ours::expect_backend;
use crate::race::Outcome;
use crate::table::figure;

const SMALL: usize = 300;
const LARGE: usize = 10 * SMALL;

/// The cost of the large input over that of the small one.
#[derive(Clone, Copy)]
pub struct Growth {
    pub time: f64,
    /// What is kept or the peak, whichever grows more.
    pub memory: f64,
}

pub struct Scaling {
    pub expressions: Growth,
    /// The worse of two kinds of long source.
    pub length: Growth,
}

pub fn measure() -> Outcome<Scaling> {
    println!(
        "\n## Scaling\n\n\
        Each input against ten times as much of it. The names that it uses grow with it.\n\n\
        | Input | ms | Growth | KiB kept | Growth | KiB at the peak | Growth |\n\
        |---|--:|--:|--:|--:|--:|--:|"
    );
    let terms = |count: usize| -> Vec<String> { (0..count).map(term).collect() };
    let sum = |count: usize| -> Vec<String> { vec![terms(count).join(" + ")] };
    let script = |count: usize| -> Vec<String> { vec![(0..count).map(statement).collect()] };
    let expressions: Growth = grow("distinct expressions, JIT", Backend::Jit, terms)?;
    let sum: Growth = grow("terms of a sum, our stages", Backend::Interpreter, sum)?;
    let script: Growth = grow("statements, our stages", Backend::Interpreter, script)?;
    Ok(Scaling {
        expressions,
        length: Growth {
            time: sum.time.max(script.time),
            memory: sum.memory.max(script.memory),
        },
    })
}

/// One of the animation's channels, made unlike every other.
fn term(index: usize) -> String {
    let (layer, channel): (usize, usize) = (index / ANIMATION.len(), index % ANIMATION.len());
    let source: String = ANIMATION[channel].replace("q.life_time", &format!("v.clock_{layer}"));
    format!("({source}) * v.weight_{layer}")
}

fn statement(index: usize) -> String {
    let (term, next): (String, usize) = (term(index), index + 1);
    match index % 3 {
        0 => format!("v.bone_{index} > 0 ? {{ v.bone_{next} = {term}; }};"),
        _ => format!("v.bone_{next} = v.bone_{index} + {term};"),
    }
}

fn grow(
    name: &'static str,
    backend: Backend,
    make: impl Fn(usize) -> Vec<String>,
) -> Outcome<Growth> {
    let inputs: [Vec<String>; 2] = [SMALL, LARGE].map(make);
    let jobs: [Job; 2] = [(&inputs[0], 10), (&inputs[1], 1)].map(|(sources, repeats)| Job {
        name,
        sources,
        options: Options::new().backend(backend),
        repeats,
    });
    for program in jobs[1].compile()? {
        expect_backend(program?.info(), backend)?;
    }
    let [small, large]: [Cost; 2] = costs(&jobs)?;

    print!("| {SMALL} to {LARGE} {name} |");
    let growth = |unit: f64, of: fn(&Cost) -> f64| -> f64 {
        let (from, to): (f64, f64) = (of(&small) / unit, of(&large) / unit);
        print!(
            " {} to {} | {} |",
            figure(from),
            figure(to),
            figure(to / from)
        );
        to / from
    };
    let time: f64 = growth(1e6, |cost| cost.nanoseconds);
    let kept: f64 = growth(1024.0, |cost| cost.memory.kept);
    let peak: f64 = growth(1024.0, |cost| cost.memory.peak);
    println!();
    Ok(Growth {
        time,
        memory: kept.max(peak),
    })
}
