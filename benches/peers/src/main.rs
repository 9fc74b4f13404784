//! Measures molang-jit against its peers and its speed targets, and prints Markdown.
//!
//! ```sh
//! cargo run --release --manifest-path benches/peers/Cargo.toml -- --help
//! ```

#[path = "../../workloads/formulas.rs"]
mod formulas;
#[path = "../../workloads/ours.rs"]
mod ours;
#[path = "../../workloads/race.rs"]
mod race;
#[path = "../../workloads/rows.rs"]
mod rows;
#[path = "../../workloads/table.rs"]
mod table;

mod cases;
mod compiling;
mod content;
mod fidget;
mod field;
mod groups;
mod lines;
mod memory;
mod molangjs;
mod scaling;
mod targets;
mod threads;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use rayon::ThreadPoolBuilder;

use cases::Case;
use compiling::Entry;
use lines::Lines;
use race::Outcome;
use targets::Findings;

/// Measure molang-jit against its peers and its speed targets, and print Markdown
///
/// It fails if a contestant gives a wrong result, but not for a missed target.
#[derive(Parser)]
struct Arguments {
    /// Case files to time, as `molang conform` takes them
    #[arg(value_name = "CASES")]
    case_files: Vec<PathBuf>,
    /// A file to time `compile_all` on: one JSON object with an `expr` a line
    #[arg(long, value_name = "FILE", required_if_eq("only", "corpus"))]
    corpus: Option<PathBuf>,
    /// Run only these sections
    #[arg(
        long,
        value_name = "SECTIONS",
        value_delimiter = ',',
        ignore_case = true
    )]
    only: Vec<Section>,
    /// Leave out MolangJS, which needs Node and npm, and is slow
    #[arg(long)]
    no_node: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    Formulas,
    W1,
    W2,
    W3,
    W4,
    W5,
    Groups,
    Threads,
    Cases,
    Corpus,
    Scaling,
}

impl Arguments {
    fn includes(&self, section: Section) -> bool {
        self.only.is_empty() || self.only.contains(&section)
    }
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Outcome {
    let case_files = arguments.case_files.iter().map(|path| Lines::read(path));
    let case_files: Vec<Lines<Case>> = case_files.collect::<Outcome<_>>()?;
    let corpus: Option<Lines<Entry>> = arguments.corpus.as_deref().map(Lines::read).transpose()?;
    if arguments.only.contains(&Section::Cases) && case_files.is_empty() {
        return Err("`--only cases` needs a case file".into());
    }
    if !arguments.no_node {
        molangjs::install()?;
    }

    ThreadPoolBuilder::new().num_threads(2).build_global()?;

    println!(
        "# Benchmark\n\n\
        One thread unless stated. Contestants are checked first and then take turns; each figure \
        is the best of its runs."
    );
    let mut findings: Findings = Findings {
        formulas: field::measure(arguments)?,
        ..Findings::default()
    };
    if arguments.includes(Section::Groups) {
        findings.groups = groups::measure()?;
    }
    if arguments.includes(Section::Threads) {
        findings.threads = threads::measure()?;
    }
    if arguments.includes(Section::Cases) {
        for file in &case_files {
            cases::measure(file, !arguments.no_node)?;
        }
    }
    if arguments.includes(Section::Corpus) {
        findings.corpus = corpus.as_ref().map(compiling::measure).transpose()?;
    }
    if arguments.includes(Section::Scaling) {
        findings.scaling = Some(scaling::measure()?);
    }
    findings.print();
    Ok(())
}
