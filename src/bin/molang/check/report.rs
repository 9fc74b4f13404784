//! Counts what is found, and shows it.

use std::io::{self, Write};
use std::rc::Rc;

use annotate_snippets::{Group, Level, Origin, Renderer};
use indicatif::{ProgressBar, ProgressStyle};
use molang_jit::{Diagnostic, Severity, printable};

use super::examine::Verdict;
use super::json::{Record, Summary};
use super::reader::Fault;
use crate::failure::Failure;
use crate::flags::Format;
use crate::text::is_coloured;

/// How many of a file's errors are drawn, and how many of its warnings. Each drawing scans the file.
const DRAWN_PER_FILE: usize = 200;

pub struct Report {
    format: Format,
    is_coloured: bool,
    pub progress: ProgressBar,
    pub summary: Summary,
    pub errors: usize,
    warnings: usize,
    /// After a failure nothing more is written, but checking goes on so that the status is true.
    output: io::Result<()>,
}

impl Report {
    /// `files` is the length of the progress bar.
    pub fn new(format: Format, files: usize) -> Self {
        let style: ProgressStyle = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")
            .expect("the template is valid");
        Self {
            format,
            is_coloured: is_coloured(&io::stdout()),
            progress: ProgressBar::new(files as u64).with_style(style),
            summary: Summary::default(),
            errors: 0,
            warnings: 0,
            output: Ok(()),
        }
    }

    /// Adds what was found in the Molang of the file `name`, whose content is `text`.
    pub fn verdict(&mut self, name: &str, text: &str, verdict: &Verdict) {
        self.summary.expressions += verdict.expressions;
        self.summary.native += verdict.native;
        let file: Rc<str> = name.into();
        let mut place: Place = Place::START;
        let (mut errors, mut warnings, mut undrawn): (usize, usize, usize) = (0, 0, 0);
        for diagnostic in &verdict.diagnostics {
            let count: &mut usize = match diagnostic.severity() {
                Severity::Error => &mut errors,
                _ => &mut warnings,
            };
            *count += 1;
            if self.format == Format::Json {
                place.advance(text, diagnostic.span().unwrap_or_default().start);
                let (severity, code): (Severity, &str) = (diagnostic.severity(), diagnostic.code());
                self.record(&file, &place, severity, code, in_one_line(diagnostic));
            } else if *count <= DRAWN_PER_FILE {
                self.print(&diagnostic.render(text, Some(name), self.is_coloured));
            } else {
                undrawn += 1;
            }
        }
        self.errors += errors;
        self.warnings += warnings;
        if undrawn > 0 {
            let name: String = printable(name);
            self.print(&format!(
                "note: {name} has {undrawn} more, which `--format json` lists"
            ));
        }
    }

    /// Adds a fault of a file or a path as a whole, or of its JSON.
    pub fn fault(&mut self, name: &str, text: &str, fault: Fault, severity: Severity) {
        let (count, level): (&mut usize, Level<'_>) = match severity {
            Severity::Error => (&mut self.errors, Level::ERROR),
            _ => (&mut self.warnings, Level::WARNING),
        };
        *count += 1;
        let mut place: Place = Place::START;
        place.advance(text, fault.offset.unwrap_or(0));
        if self.format == Format::Json {
            return self.record(&name.into(), &place, severity, fault.code, fault.message);
        }
        let mut origin: Origin<'_> = Origin::path(printable(name));
        if fault.offset.is_some() {
            origin = origin.line(place.line).char_column(place.column);
        }
        let title = level
            .primary_title(printable(&fault.message))
            .id(fault.code);
        let renderer: Renderer = match self.is_coloured {
            true => Renderer::styled(),
            false => Renderer::plain(),
        };
        self.print(&renderer.render(&[Group::with_title(title).element(origin)]));
    }

    pub fn finish(self) -> Result<(), Failure> {
        self.progress.finish_and_clear();
        let Summary {
            files,
            expressions,
            native,
            ..
        } = self.summary;
        let written: io::Result<()> = self.output.and_then(|()| match self.format {
            Format::Json => self.summary.write(io::stdout().lock()),
            Format::Text => writeln!(
                io::stdout(),
                "{}, {} ({native} native): {}, {}",
                counted(files, "file"),
                counted(expressions, "expression"),
                counted(self.errors, "error"),
                counted(self.warnings, "warning"),
            ),
        });
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ if self.errors > 0 => Err(Failure::Reported),
            _ => Ok(()),
        }
    }

    fn record(
        &mut self,
        file: &Rc<str>,
        place: &Place,
        severity: Severity,
        code: &'static str,
        message: String,
    ) {
        self.summary.diagnostics.push(Record {
            file: file.clone(),
            line: place.line,
            column: place.column,
            severity: match severity {
                Severity::Error => "error",
                _ => "warning",
            },
            code,
            message,
        });
    }

    fn print(&mut self, paragraph: &str) {
        if self.output.is_ok() {
            let write = || writeln!(io::stdout(), "{paragraph}\n");
            self.output = self.progress.suspend(write);
        }
    }
}

/// A place in a text. It only moves forwards, so that finding all of a file's places is linear.
struct Place {
    offset: usize,
    line: usize,
    column: usize,
}

impl Place {
    const START: Self = Self {
        offset: 0,
        line: 1,
        column: 1,
    };

    fn advance(&mut self, text: &str, offset: usize) {
        let offset: usize = text.floor_char_boundary(offset);
        for character in text[self.offset..offset].chars() {
            (self.line, self.column) = match character {
                '\n' => (self.line + 1, 1),
                _ => (self.line, self.column + 1),
            };
        }
        self.offset = offset;
    }
}

fn in_one_line(diagnostic: &Diagnostic) -> String {
    match diagnostic.help() {
        Some(help) => format!("{}; {help}", diagnostic.message()),
        None => diagnostic.message().to_owned(),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
