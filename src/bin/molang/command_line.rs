//! What the command line needs beyond clap: sources that start with a minus, and safe errors.

use molang_jit::printable;
use std::ffi::{OsStr, OsString};

use clap::Parser;
use clap::error::{ContextKind, ContextValue};

/// The subcommands whose positional arguments are Molang. Each of their flags takes one value,
/// except for help.
const WITH_SOURCES: [&str; 4] = ["eval", "explain", "plot", "bench"];

/// Parses the process's arguments, or prints help or an error and exits.
pub fn parse<Command: Parser>() -> Command {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if words
        .get(1)
        .is_some_and(|word| WITH_SOURCES.iter().any(|name| word == name))
    {
        let rest: Vec<OsString> = words.split_off(2);
        words.extend(sources_last(rest));
    }
    Command::try_parse_from(words).unwrap_or_else(|error| escaped(error).exit())
}

/// Moves the sources behind a `--`. With clap's own `allow_hyphen_values`, a mistyped flag would
/// be evaluated, and a list of sources would swallow the flags after it.
fn sources_last(words: Vec<OsString>) -> Vec<OsString> {
    let (mut flags, mut sources): (Vec<OsString>, Vec<OsString>) = (Vec::new(), vec!["--".into()]);
    let mut words: std::vec::IntoIter<OsString> = words.into_iter();
    while let Some(word) = words.next() {
        if word == "--" {
            sources.extend(words.by_ref());
        } else if is_flag(&word) {
            let is_whole: bool =
                word == "-h" || word == "--help" || word.as_encoded_bytes().contains(&b'=');
            flags.push(word);
            flags.extend(words.by_ref().take(usize::from(!is_whole)));
        } else {
            sources.push(word);
        }
    }
    [flags, sources].concat()
}

/// Whether it is `-x` or `--some-word`, which as Molang would only negate an unknown name.
fn is_flag(word: &OsStr) -> bool {
    let name: Option<&[u8]> = word.as_encoded_bytes().split(|&byte| byte == b'=').next();
    match name.unwrap_or_default() {
        b"--this" | b"--true" | b"--false" => false,
        [b'-', letter] => letter.is_ascii_alphabetic(),
        [b'-', b'-', letter, rest @ ..] => {
            let is_in_word = |byte: &u8| byte.is_ascii_alphabetic() || b"-_".contains(byte);
            letter.is_ascii_alphabetic() && rest.iter().all(is_in_word)
        }
        _ => false,
    }
}

/// Clap quotes arguments as they are, control characters included.
fn escaped(mut error: clap::Error) -> clap::Error {
    let changes: Vec<(ContextKind, String)> = error
        .context()
        .filter_map(|(kind, value)| match value {
            ContextValue::String(text) if printable(text) != *text => Some((kind, printable(text))),
            _ => None,
        })
        .collect();
    for (kind, text) in changes {
        error.insert(kind, ContextValue::String(text));
        // A tip quotes the argument again, among styles of its own.
        error.remove(ContextKind::Suggested);
    }
    error
}
