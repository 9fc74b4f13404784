//! `molang repl`

mod completion;
mod entry;

use std::io::{self, BufRead, IsTerminal, Write};
use std::mem;

use encoding_rs::Decoder;
use molang_jit::{Context, Engine, Lint, Options, Program, Value};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{Behavior, CompletionType, Config, Editor};

use crate::failure::Failure;
use crate::flags::{InputFlags, LanguageFlags, Source, likely_field};
use crate::text::LARGEST_FILE;
use completion::Names;
use entry::Entry;

/// Evaluate expressions one after another, with variables that last
///
/// An entry goes on over several lines while a bracket is open. Tab completes names, the up arrow
/// recalls entries, Ctrl-C drops the current one, and Ctrl-D or `exit` leaves. From a pipe it prints
/// each entry's result and no prompt.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  molang repl --set q.anim_time=0.5")]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputFlags,
    #[command(flatten)]
    language: LanguageFlags,
}

struct Repl {
    engine: Engine,
    options: Options,
    context: Context,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let engine: Engine = Engine::new();
    let mut repl: Repl = Repl {
        context: engine.context(),
        options: arguments.language.options(),
        engine,
    };
    arguments.inputs.apply(&mut repl.context)?;
    match io::stdin().is_terminal() {
        true => repl.read_terminal(),
        false => repl.read_pipe(),
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Failure {
    Failure::Usage(format!("cannot read the input: {cause}"))
}

fn is_farewell(entry: &str) -> bool {
    matches!(entry.trim(), "exit" | "quit")
}

impl Repl {
    fn read_terminal(&mut self) -> Result<(), Failure> {
        let config: Config = Config::builder()
            .auto_add_history(true)
            .completion_type(CompletionType::List)
            .behavior(Behavior::PreferTerm)
            .build();
        let mut editor: Editor<Names, DefaultHistory> =
            Editor::with_config(config).map_err(unreadable)?;
        _ = writeln!(io::stderr(), "Tab completes names, and Ctrl-D leaves.");
        loop {
            editor.set_helper(Some(Names::of(&self.context)));
            match editor.readline("> ") {
                Ok(entry) if is_farewell(&entry) => return Ok(()),
                Ok(entry) => self.answer(&entry)?,
                Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Eof) => return Ok(()),
                Err(error) => return Err(unreadable(error)),
            }
        }
    }

    /// Rustyline reads pipes too, but drops an unfinished entry in silence and knows no byte order
    /// mark.
    fn read_pipe(&mut self) -> Result<(), Failure> {
        let mut input: io::StdinLock = io::stdin().lock();
        let mut decoder: Decoder = encoding_rs::UTF_8.new_decoder();
        let mut entry: Entry = Entry::default();
        loop {
            let bytes: &[u8] = input.fill_buf().map_err(unreadable)?;
            let is_last: bool = bytes.is_empty();
            let mut text: String = String::with_capacity(1 << 16);
            let (_, read, _): (_, usize, bool) =
                decoder.decode_to_string(bytes, &mut text, is_last);
            input.consume(read);
            for line in text.split_inclusive('\n') {
                entry.push(line);
                if line.ends_with('\n') && !entry.is_open() {
                    match mem::take(&mut entry).text {
                        text if is_farewell(&text) => return Ok(()),
                        text => self.answer(&text)?,
                    }
                }
            }
            if entry.text.len() as u64 > LARGEST_FILE {
                let limit: u64 = LARGEST_FILE >> 20;
                return Err(unreadable(format!("an entry is larger than {limit} MiB")));
            } else if is_last && is_farewell(&entry.text) {
                return Ok(());
            } else if is_last {
                return Ok(self.answer(&entry.text)?);
            }
        }
    }

    /// Prints an entry's result or its fault.
    fn answer(&mut self, entry: &str) -> io::Result<()> {
        if entry.trim().is_empty() {
            return Ok(());
        }
        match self.evaluate(&Source::from(entry.trim_end())) {
            Ok(value) => writeln!(io::stdout(), "{value}")?,
            Err(failure) => _ = failure.report(),
        }
        Ok(())
    }

    fn evaluate(&mut self, source: &Source) -> Result<Value, Failure> {
        let program: Program = source.compile(&self.engine, &self.options)?;
        // `v.x = 1` with no `;` is how one sees the value assigned.
        let allowed: &[Lint] = &[Lint::MissingSemicolon];
        source.warn(&self.engine, &self.options, likely_field(&program), allowed);
        program
            .eval_value(&mut self.context)
            .map_err(|error| source.failure(&error))
    }
}
