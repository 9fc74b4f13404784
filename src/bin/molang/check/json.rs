//! `--format json`

use std::io::{self, BufWriter, Write};
use std::rc::Rc;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

#[derive(Default, Serialize)]
pub struct Summary {
    pub files: usize,
    pub expressions: usize,
    pub native: usize,
    pub diagnostics: Vec<Record>,
}

#[derive(Serialize)]
pub struct Record {
    /// Shared, since an archive can give a very long name to a file with very many faults.
    #[serde(serialize_with = "as_text")]
    pub file: Rc<str>,
    pub line: usize,
    pub column: usize,
    pub severity: &'static str,
    pub code: &'static str,
    pub message: String,
}

fn as_text<S: serde::Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

impl Summary {
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut out: BufWriter<_> = BufWriter::new(out);
        self.serialize(&mut Serializer::with_formatter(&mut out, Ascii))?;
        writeln!(out)?;
        out.flush()
    }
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
