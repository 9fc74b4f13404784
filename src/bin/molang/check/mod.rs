//! `molang check`

mod exclusions;
mod json;
mod levels;
mod limits;
mod report;
mod rules;

use std::path::PathBuf;

use molang_jit::Error;
use molang_jit::pack::check::{Checker, Settings};

use crate::failure::Failure;
use crate::flags::Format;
use exclusions::Exclusions;
use levels::Levels;
use limits::LimitFlags;
use report::Report;
use rules::{Rules, RulesFile};

/// Find what is wrong in packs and their Molang
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  molang check my_pack my_addon.mcaddon --deny refused\n\n\
    A molang.toml in or above a path may set any of the options that name rules."
)]
pub struct Arguments {
    /// Folders, .json, .bbmodel and .molang files, or .mcpack, .mcaddon, .zip and .jar archives
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Text for people, or one JSON object for tools
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    limits: LimitFlags,
}

/// Paths in a row that share a `molang.toml` or have none, and so are checked together.
struct Job {
    file: RulesFile,
    paths: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    // Every wrong call is found before anything is printed.
    let mut jobs: Vec<Job> = Vec::new();
    for path in &arguments.paths {
        let file = RulesFile::nearest(path)?;
        for base in file.rules.base.iter().chain(&arguments.rules.base) {
            base.metadata()
                .map_err(|error| Failure::unreadable(base, error))?;
        }
        match jobs.last_mut() {
            Some(job) if job.file.folder == file.folder => job.paths.push(path.clone()),
            _ => jobs.push(Job {
                file,
                paths: vec![path.clone()],
            }),
        }
    }
    let mut report = Report::new(arguments.format);
    for job in &jobs {
        job.run(&arguments, &mut report)
            .map_err(|error| Failure::Usage(error.to_string()))?;
    }
    report.finish()
}

impl Job {
    fn run(&self, arguments: &Arguments, report: &mut Report) -> Result<(), Error> {
        let (flags, file) = (&arguments.rules, &self.file.rules);
        let limits = &arguments.limits;
        let mut settings = Settings::new()
            .reader_limits(limits.reader())
            .limits(limits.checker());
        if let Some(dialect) = flags.dialect.or(file.dialect) {
            settings = settings.dialect(dialect);
        }
        if let Some(version) = flags.engine_version.or(file.engine_version) {
            settings = settings.engine_version(version);
        }
        for names in file.declare.iter().chain(&flags.declare) {
            settings = settings.declare(names.clone());
        }
        report.levels = Levels::new([flags, file]);
        let mut checker = Checker::new(settings, report);
        for base in file.base.iter().chain(&flags.base) {
            checker.add_base(base)?;
        }
        for path in &self.paths {
            let exclusions = Exclusions::new(path, &self.file, &flags.exclude);
            checker.check_path_except(path, |name| exclusions.cover(name))?;
        }
        checker.finish();
        Ok(())
    }
}
