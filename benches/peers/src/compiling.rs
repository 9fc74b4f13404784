//! The time and memory that compiling takes, on one thread.

use std::time::{Duration, Instant};

use molang_jit::{Backend, Engine, Error, Limits, Options, Program};
use rayon::ThreadPoolBuilder;
use serde::Deserialize;

use crate::lines::Lines;
use crate::memory::Memory;
use crate::race::{Agreement, Contestant, Outcome, Times, race};
use crate::table::figure;

/// One `compile_all` on a new engine.
pub struct Job<'a> {
    pub name: &'static str,
    pub sources: &'a [String],
    pub options: Options,
    /// How many compiles make one timed run. A shorter run would more often escape the noise.
    pub repeats: u32,
}

pub struct Cost {
    pub nanoseconds: f64,
    pub memory: Memory,
}

impl Job<'_> {
    pub fn compile(&self) -> Outcome<Vec<Result<Program, Error>>> {
        // The optimiser gives up at this limit, which would flatter a long source.
        let limits: Limits = Limits::new().native_instructions(1 << 20);
        let engine: Engine = Engine::builder().limits(limits).build()?;
        Ok(engine.compile_all(self.sources, &self.options))
    }

    /// Its one result is how many sources failed. Freeing the programs is not timed.
    fn contestant(&self) -> Contestant<'_> {
        Contestant::self_timed(self.name, Agreement::SameBits, |results| {
            let mut time: Duration = Duration::ZERO;
            for _ in 0..self.repeats {
                let start: Instant = Instant::now();
                let programs: Vec<Result<Program, Error>> = self.compile()?;
                time += start.elapsed();
                results[0] = programs.iter().filter(|program| program.is_err()).count() as f32;
            }
            Ok(time / self.repeats)
        })
    }
}

pub fn costs<const N: usize>(jobs: &[Job; N]) -> Outcome<[Cost; N]> {
    let measure = || -> Outcome<[Cost; N]> {
        let times: Times = race(jobs.iter().map(Job::contestant).collect(), 1, 1)?;
        let mut costs: Vec<Cost> = Vec::new();
        for (job, (_, nanoseconds)) in jobs.iter().zip(times) {
            let memory: Memory = Memory::of(|| job.compile())?;
            costs.push(Cost {
                nanoseconds,
                memory,
            });
        }
        Ok(costs.try_into().ok().expect("one for each job"))
    };
    ThreadPoolBuilder::new()
        .num_threads(1)
        .build()?
        .install(measure)
}

#[derive(Deserialize)]
pub struct Entry {
    expr: String,
}

pub struct CorpusFigures {
    /// The time of our own stages, over that of code generation.
    pub own_share: f64,
    /// Bytes an expression, beyond source and IR.
    pub extra_bytes: f64,
}

pub fn measure(corpus: &Lines<Entry>) -> Outcome<CorpusFigures> {
    let sources: Vec<String> = corpus
        .entries
        .iter()
        .map(|entry| entry.expr.clone())
        .collect();
    let job = |name: &'static str, options: Options| Job {
        name,
        sources: &sources,
        options,
        repeats: 1,
    };
    let interpreted: Options = Options::new().backend(Backend::Interpreter);
    let jobs: [Job; 3] = [
        job(
            "Source and IR: interpreter, unoptimised",
            interpreted.clone().optimise(false),
        ),
        job("Our own stages: interpreter", interpreted),
        job("With code generation: JIT", Options::new()),
    ];
    let programs: Vec<Program> = jobs[2].compile()?.into_iter().flatten().collect();
    let is_native = |program: &&Program| program.info().backend() == Backend::Jit;
    println!(
        "\n## Compiling {}\n\n\
        `compile_all` on {} expressions, of which {} compile, {} of them to native code or a \
        constant. Code generation takes the JIT's time less the interpreter's, which includes \
        linking. Bytes are those asked of the allocator, and executable pages.\n",
        corpus.name,
        sources.len(),
        programs.len(),
        programs.iter().filter(is_native).count()
    );
    drop(programs);

    let costs: [Cost; 3] = costs(&jobs)?;
    let count: f64 = sources.len() as f64;
    println!("| An expression | µs | Bytes kept | Of those, code |\n|---|--:|--:|--:|");
    for (
        job,
        Cost {
            nanoseconds,
            memory,
        },
    ) in jobs.iter().zip(&costs)
    {
        let time: String = figure(nanoseconds / 1e3 / count);
        let (kept, code): (f64, f64) = (memory.kept / count, memory.code / count);
        println!("| {} | {time} | {kept:.0} | {code:.0} |", job.name);
    }
    let [bare, own, native]: [Cost; 3] = costs;
    Ok(CorpusFigures {
        own_share: own.nanoseconds / (native.nanoseconds - own.nanoseconds),
        extra_bytes: (native.memory.kept - bare.memory.kept) / count,
    })
}
