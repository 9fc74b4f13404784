//! `molang check`

mod exclusions;
mod json;
mod levels;
mod report;
mod rules;

use std::path::PathBuf;

use molang_jit::pack::Limits;
use molang_jit::pack::check::{Checker, Settings};
use molang_jit::{Dialect, Error};

use crate::failure::Failure;
use crate::flags::Format;
use exclusions::Exclusions;
use levels::Levels;
use report::Report;
use rules::{Rules, RulesFile};

/// Find the faulty Molang in packs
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

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// The size of one JSON or Molang file [default: 32 MiB]
    #[arg(long, value_name = "N")]
    max_file_bytes: Option<u64>,
    /// How deep JSON nests, up to 256 [default: 128]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=256))]
    max_json_depth: Option<u16>,
    /// All that is unpacked from one archive and those inside it [default: 1 GiB]
    #[arg(long, value_name = "N")]
    max_unpacked_bytes: Option<u64>,
    /// How deep archives nest, up to 64 [default: 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=64))]
    max_archive_depth: Option<u8>,
    /// How many symbolic links are followed on the way to a file [default: 16]
    #[arg(long, value_name = "N")]
    max_link_depth: Option<u32>,
    /// The memory for inner archives, and again for the names kept across files [default: 256 MiB]
    #[arg(long, value_name = "N")]
    max_memory_bytes: Option<u64>,
}

impl LimitFlags {
    fn limits(&self) -> Limits {
        let mut limits = Limits::new();
        limits = self
            .max_file_bytes
            .into_iter()
            .fold(limits, Limits::file_bytes);
        limits = self
            .max_json_depth
            .into_iter()
            .fold(limits, Limits::json_depth);
        limits = self
            .max_unpacked_bytes
            .into_iter()
            .fold(limits, Limits::unpacked_bytes);
        limits = self
            .max_archive_depth
            .into_iter()
            .fold(limits, Limits::archive_depth);
        limits = self
            .max_link_depth
            .into_iter()
            .fold(limits, Limits::link_depth);
        self.max_memory_bytes
            .into_iter()
            .fold(limits, Limits::memory_bytes)
    }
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
        let settings = Settings {
            dialect: flags.dialect.or(file.dialect).unwrap_or(Dialect::Bedrock),
            engine_version: flags.engine_version.or(file.engine_version),
            declared: [&file.declare[..], &flags.declare].concat(),
            limits: arguments.limits.limits(),
        };
        report.levels = Levels::new([flags, file]);
        let mut checker = Checker::new(&settings, report);
        for base in file.base.iter().chain(&flags.base) {
            checker.add_base(base)?;
        }
        for path in &self.paths {
            let exclusions = Exclusions::new(path, &self.file, &flags.exclude);
            checker.check_path(path, &|name| exclusions.cover(name))?;
        }
        checker.finish(&self.paths[0].to_string_lossy());
        Ok(())
    }
}
