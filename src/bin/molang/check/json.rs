//! `--format json`, written as it is found so that no diagnostic has to be kept.

use std::io::{self, Write};

use molang_jit::Severity;
use molang_jit::pack::Problem;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::report::Counts;

#[derive(Serialize)]
struct Record<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    severity: &'static str,
    code: &'static str,
    message: String,
}

pub fn start(out: &mut impl Write) -> io::Result<()> {
    out.write_all(br#"{"diagnostics":["#)
}

pub fn diagnostic(out: &mut impl Write, problem: &Problem, is_first: bool) -> io::Result<()> {
    let diagnostic = problem.diagnostic();
    let record = Record {
        file: problem.file(),
        line: problem.line(),
        column: problem.column(),
        severity: match diagnostic.severity() {
            Severity::Error => "error",
            _ => "warning",
        },
        code: diagnostic.code(),
        message: match diagnostic.help() {
            Some(help) => format!("{}; {help}", diagnostic.message()),
            None => diagnostic.message().to_owned(),
        },
    };
    if !is_first {
        out.write_all(b",")?;
    }
    Ok(record.serialize(&mut Serializer::with_formatter(out, Ascii))?)
}

pub fn end(out: &mut impl Write, counts: &Counts) -> io::Result<()> {
    let Counts {
        files,
        expressions,
        native,
        ..
    } = counts;
    writeln!(
        out,
        r#"],"files":{files},"expressions":{expressions},"native":{native}}}"#
    )
}

/// Escapes all but ASCII. JSON itself lets through characters that steer a terminal.
struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: ?Sized + Write,
    {
        fragment.encode_utf16().try_for_each(|unit| match unit {
            0x20..0x7f => out.write_all(&[unit as u8]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}
