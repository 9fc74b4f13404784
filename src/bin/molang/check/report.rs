//! Counts what is found, and shows it.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use indicatif::{ProgressBar, ProgressStyle};
use molang_jit::pack::Problem;
use molang_jit::pack::check::Listener;
use molang_jit::{Diagnostic, Severity, printable};

use super::json;
use super::levels::Levels;
use crate::failure::Failure;
use crate::flags::Format;
use crate::text::is_coloured;

/// How many of a file's errors are drawn, and how many of its warnings.
const DRAWN_PER_FILE: usize = 200;

/// How often a lint's message is drawn, word for word, before it is only counted.
const DRAWN_ALIKE: usize = 5;

/// How many different messages are counted in that way.
const MOST_MESSAGES: usize = 10_000;

#[derive(Default)]
pub struct Counts {
    pub files: usize,
    pub expressions: usize,
    pub native: usize,
    errors: usize,
    warnings: usize,
}

pub struct Report {
    pub levels: Levels,
    format: Format,
    is_coloured: bool,
    progress: ProgressBar,
    counts: Counts,
    /// How many errors or warnings each file has had, by a hash of its name, which may be very long.
    per_file: HashMap<(u64, Severity), usize>,
    /// The file of the last problem, and how many of its problems have not been drawn.
    left_out: (String, usize),
    /// How often each lint has given each message.
    repeats: BTreeMap<(&'static str, String), usize>,
    /// After a failure nothing more is written, but checking goes on so that the status is true.
    out: io::Result<BufWriter<Stdout>>,
}

impl Report {
    pub fn new(format: Format) -> Self {
        let style = ProgressStyle::with_template("{spinner} {pos} {wide_msg}")
            .expect("the template is valid");
        let mut report = Self {
            levels: Levels::default(),
            format,
            is_coloured: is_coloured(&io::stdout()),
            progress: ProgressBar::new_spinner().with_style(style),
            counts: Counts::default(),
            per_file: HashMap::new(),
            left_out: (String::new(), 0),
            repeats: BTreeMap::new(),
            out: Ok(BufWriter::new(io::stdout())),
        };
        if format == Format::Json {
            // The object would be written across the progress line of a terminal that shows both.
            if io::stdout().is_terminal() {
                report.progress = ProgressBar::hidden();
            }
            write(&mut report.out, json::start);
        }
        report
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.progress.finish_and_clear();
        match self.format {
            Format::Json => write(&mut self.out, |out| json::end(out, &self.counts)),
            Format::Text => self.summarise(),
        }
        match self.out.and_then(|mut out| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ if self.counts.errors > 0 => Err(Failure::Reported),
            _ => Ok(()),
        }
    }

    fn draw(&mut self, problem: &Problem) {
        let diagnostic = problem.diagnostic();
        if diagnostic.lint().is_some() {
            let key = (diagnostic.code(), diagnostic.message().to_owned());
            if self.repeats.len() < MOST_MESSAGES || self.repeats.contains_key(&key) {
                let repeats = self.repeats.entry(key).or_default();
                *repeats += 1;
                if *repeats > DRAWN_ALIKE {
                    return;
                }
            }
        }
        let file = self.per_file.hasher().hash_one(problem.file());
        let count = self
            .per_file
            .entry((file, diagnostic.severity()))
            .or_default();
        *count += 1;
        let is_drawn = *count <= DRAWN_PER_FILE;
        if self.left_out.0 != problem.file() {
            self.leave_file();
            self.left_out.0 = problem.file().to_owned();
        }
        match is_drawn {
            true => self.print(&problem.render(self.is_coloured)),
            false => self.left_out.1 += 1,
        }
    }

    fn leave_file(&mut self) {
        let (file, left_out) = std::mem::take(&mut self.left_out);
        if left_out > 0 {
            let file = printable(&file);
            self.print(&format!(
                "note: {file} has {left_out} more, which `--format json` lists"
            ));
        }
    }

    fn summarise(&mut self) {
        self.leave_file();
        for ((code, message), count) in std::mem::take(&mut self.repeats) {
            if count > DRAWN_ALIKE {
                let more = counted(count - DRAWN_ALIKE, "more time");
                self.print(&format!(
                    "note[{code}]: {more}, which `--format json` lists: {message}"
                ));
            }
        }
        let Counts {
            files,
            expressions,
            native,
            errors,
            warnings,
        } = self.counts;
        write(&mut self.out, |out| {
            writeln!(
                out,
                "{}, {} ({native} native): {}, {}",
                counted(files, "file"),
                counted(expressions, "expression"),
                counted(errors, "error"),
                counted(warnings, "warning"),
            )
        });
    }

    fn print(&mut self, paragraph: &str) {
        let print =
            |out: &mut BufWriter<Stdout>| writeln!(out, "{paragraph}\n").and_then(|()| out.flush());
        self.progress.suspend(|| write(&mut self.out, print));
    }
}

impl Listener for Report {
    fn file(&mut self, name: &str) {
        self.counts.files += 1;
        self.progress.set_message(printable(name));
        self.progress.inc(1);
    }

    fn source(&mut self, is_native: bool) {
        self.counts.expressions += 1;
        self.counts.native += usize::from(is_native);
    }

    fn severity(&self, diagnostic: &Diagnostic) -> Option<Severity> {
        self.levels.severity(diagnostic)
    }

    fn problem(&mut self, mut problem: Problem) {
        if let Some(limit) = problem.limit() {
            let flag = limit.replace('_', "-");
            problem = problem.with_help(&format!("`--max-{flag}` raises the limit"));
        }
        let is_first = self.counts.errors + self.counts.warnings == 0;
        match problem.diagnostic().severity() {
            Severity::Error => self.counts.errors += 1,
            _ => self.counts.warnings += 1,
        }
        match self.format {
            Format::Json => write(&mut self.out, |out| {
                json::diagnostic(out, &problem, is_first)
            }),
            Format::Text => self.draw(&problem),
        }
    }
}

/// Writes, unless an earlier write has failed.
fn write<W>(out: &mut io::Result<W>, write: impl FnOnce(&mut W) -> io::Result<()>) {
    if let Ok(Err(error)) = out.as_mut().map(write) {
        *out = Err(error);
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
