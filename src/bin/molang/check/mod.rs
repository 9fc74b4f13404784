//! `molang check`

mod examine;
mod folder;
mod json;
mod levels;
mod reader;
mod report;

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use molang_jit::{Severity, printable};

use crate::failure::Failure;
use crate::flags::Format;
use examine::{Rules, Verdict, examine};
use folder::Found;
use reader::{Fault, File, Limits, Reader};
use report::Report;

/// Find the faulty Molang in packs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  molang check my_pack my_addon.mcaddon --deny warnings")]
pub struct Arguments {
    /// Folders, .json and .molang files, or .mcpack, .mcaddon and .zip archives
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    rules: Rules,
    /// Text for people, or one JSON object for tools
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// The size of one JSON or Molang file
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.file_bytes)]
    max_file_bytes: u64,
    /// How deep JSON nests, up to 256
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.json_depth)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=256))]
    max_json_depth: u16,
    /// All that is unpacked from one archive and those inside it
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.unpacked_bytes)]
    max_unpacked_bytes: u64,
    /// How deep archives nest, up to 64
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.archive_depth)]
    #[arg(value_parser = clap::value_parser!(u8).range(..=64))]
    max_archive_depth: u8,
    /// How many symbolic links are followed on the way to a file
    #[arg(long, value_name = "N", default_value_t = 16)]
    max_link_depth: u32,
}

impl LimitFlags {
    fn for_reader(&self) -> Limits {
        Limits {
            file_bytes: self.max_file_bytes,
            json_depth: self.max_json_depth,
            unpacked_bytes: self.max_unpacked_bytes,
            archive_depth: self.max_archive_depth,
        }
    }
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut listings: Vec<Vec<Found>> = Vec::new();
    for path in &arguments.paths {
        path.metadata()
            .map_err(|error| Failure::Usage(format!("cannot read {}: {error}", path.display())))?;
        listings.push(folder::search(path, arguments.limits.max_link_depth));
    }
    let mut report: Report = Report::new(arguments.format, listings.iter().map(Vec::len).sum());
    for (path, listing) in arguments.paths.iter().zip(listings) {
        check_path(path, listing, &arguments, &mut report);
    }
    report.finish()
}

fn check_path(path: &Path, listing: Vec<Found>, arguments: &Arguments, report: &mut Report) {
    let rules: &Rules = &arguments.rules;
    let before: (usize, usize) = (report.summary.expressions, report.errors);

    let progress: ProgressBar = report.progress.clone();
    let mut visit = |file: File| check_file(file, rules, report);
    let mut reader: Reader<'_> = Reader::new(arguments.limits.for_reader(), &mut visit);
    if let Some(manifest) = folder::manifest_above(path) {
        manifest.read(&mut reader);
        reader.stay_in_pack();
    }
    for found in listing {
        found.read(&mut reader);
        progress.inc(1);
    }

    if before == (report.summary.expressions, report.errors)
        && let Some(severity) = rules.levels.severity(None)
    {
        let fault: Fault = Fault {
            code: "no-molang",
            message: "no Molang found here".to_owned(),
            offset: None,
        };
        report.fault(&path.to_string_lossy(), "", fault, severity);
    }
}

fn check_file(file: File, rules: &Rules, report: &mut Report) {
    report.progress.set_message(printable(&file.name));
    report.summary.files += 1;
    match file.content {
        Ok(scopes) => {
            let verdict: Verdict = examine(&scopes, file.version, rules);
            report.verdict(&file.name, &file.text, &verdict);
        }
        Err(fault) => report.fault(&file.name, &file.text, fault, Severity::Error),
    }
}
