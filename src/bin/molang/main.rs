//! The `molang` command.

mod bench;
mod check;
mod command_line;
mod conform;
mod draw;
mod eval;
mod explain;
mod failure;
mod flags;
mod play;
mod plot;
mod repl;
mod setting;
mod text;

use std::process::ExitCode;

use clap::Parser;

use failure::Failure;

/// Evaluate, check and study Molang, the expression language of Minecraft Bedrock.
#[derive(Parser)]
#[command(
    name = "molang",
    bin_name = "molang",
    version,
    after_help = "Example:\n  molang eval 'math.sqrt(16) + 1'\n\n\
        Exit status: 0, 1 for faulty Molang or a failed case, 2 for a wrong call or an unreadable file."
)]
enum Command {
    Eval(eval::Arguments),
    Check(check::Arguments),
    Play(play::Arguments),
    Explain(explain::Arguments),
    Repl(repl::Arguments),
    Plot(plot::Arguments),
    Bench(bench::Arguments),
    Conform(conform::Arguments),
}

fn main() -> ExitCode {
    let outcome: Result<(), Failure> = match command_line::parse() {
        Command::Eval(arguments) => eval::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Play(arguments) => play::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Repl(arguments) => repl::run(arguments),
        Command::Plot(arguments) => plot::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Conform(arguments) => conform::run(arguments),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
