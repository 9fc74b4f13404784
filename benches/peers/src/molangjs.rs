//! MolangJS as a contestant, in a Node process that waits for its turns.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::race::{Agreement, Contestant, Outcome};

pub const MOLANGJS: &str = "MolangJS";

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// Installs the version that `package.json` pins, if it is missing.
pub fn install() -> Outcome {
    if Path::new(FOLDER).join("node_modules/molangjs").exists() {
        return Ok(());
    }
    let mut npm: Command = Command::new("npm");
    npm.args(["install", "--no-package-lock", "--no-audit", "--no-fund"]);
    match npm.current_dir(FOLDER).stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("npm could not install MolangJS ({status})").into()),
        Err(error) => Err(format!("cannot run npm: {error} (--no-node skips MolangJS)").into()),
    }
}

/// Runs a job as `molangjs.mjs` takes it. Each job has a process of its own, so that Node
/// optimises for it alone. Only the first run gives results.
pub fn contestant(job: &Value, agreement: Agreement) -> Outcome<Contestant<'static>> {
    let mut node: Node = Node::start()?;
    node.send(&job.to_string())?;
    let run = move |results: &mut [f32]| node.run(results);
    Ok(Contestant::self_timed(MOLANGJS, agreement, run))
}

#[derive(Deserialize)]
struct Answer {
    nanoseconds: u64,
    /// JSON has only `null` for what is not finite.
    results: Vec<Option<f32>>,
}

struct Node {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Node {
    fn start() -> Outcome<Self> {
        let mut process: Child = Command::new("node")
            .arg(Path::new(FOLDER).join("molangjs.mjs"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot run node: {error} (--no-node skips MolangJS)"))?;
        let answers: BufReader<ChildStdout> = BufReader::new(process.stdout.take().expect("piped"));
        Ok(Self { process, answers })
    }

    fn send(&mut self, line: &str) -> Outcome {
        let input: &mut ChildStdin = self.process.stdin.as_mut().expect("piped");
        Ok(writeln!(input, "{line}")?)
    }

    fn run(&mut self, results: &mut [f32]) -> Outcome<Duration> {
        self.send("run")?;
        let mut line: String = String::new();
        if self.answers.read_line(&mut line)? == 0 {
            return Err("node stopped without an answer".into());
        }
        let answer: Answer = serde_json::from_str(&line)?;
        for (result, number) in results.iter_mut().zip(answer.results) {
            *result = number.unwrap_or(f32::NAN);
        }
        Ok(Duration::from_nanos(answer.nanoseconds))
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}
