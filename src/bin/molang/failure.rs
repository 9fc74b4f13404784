//! How a subcommand fails, and the exit status that goes with it.

use molang_jit::printable;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::text::is_coloured;

pub enum Failure {
    /// Faulty Molang, rendered for standard error. Status 1.
    Molang(String),
    /// Faults that have been printed already. Status 1.
    Reported,
    /// A wrong call or an unreadable file. Status 2.
    Usage(String),
    /// Standard output cannot be written. Status 2, but silence and 0 for a closed pipe.
    Output(io::Error),
}

impl Failure {
    /// An error in `source`, which comes from the file `origin` if there is one.
    pub fn molang(error: &molang_jit::Error, source: &str, origin: Option<&str>) -> Self {
        Self::Molang(
            error
                .diagnostic()
                .render(source, origin, is_coloured(&io::stderr())),
        )
    }

    pub fn unreadable(path: &Path, error: io::Error) -> Self {
        Self::Usage(format!("cannot read {}: {error}", path.display()))
    }

    /// A flag gives a value to a name that cannot take it.
    pub fn unsettable(name: &str, error: &molang_jit::Error) -> Self {
        let cause: &str = error.diagnostic().message();
        Self::Usage(match error.diagnostic().help() {
            Some(help) => format!("cannot set `{name}`: {cause} ({help})"),
            None => format!("cannot set `{name}`: {cause}"),
        })
    }

    pub fn report(self) -> ExitCode {
        let (message, status): (String, u8) = match self {
            Self::Molang(rendered) => (rendered, 1),
            Self::Reported => return ExitCode::FAILURE,
            Self::Usage(message) => (format!("error: {}", printable(&message)), 2),
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Output(error) => (format!("error: cannot write the output: {error}"), 2),
        };
        // If standard error is gone too, the status is all that is left to say.
        _ = writeln!(io::stderr(), "{}", message.trim_end());
        ExitCode::from(status)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
