//! `waypost lint`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use rayon::prelude::*;
use waypost_formats::{
    Disk, Format, LoadError, LoadOptions, Platform, Recognition, Workflow, root_of,
};
use waypost_lint::Severity;

use crate::findings::{self, Placed};
use crate::search::{search, tidy};
use crate::terminal::{self, count};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Workflows, or folders to search for them
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Print the findings as one JSON array
    #[arg(long)]
    json: bool,
    /// The least severity to show: info, warning or error
    #[arg(long, default_value = "warning")]
    level: Severity,
    /// Check the Windows scripts instead of the Unix ones
    #[arg(long)]
    win: bool,
    /// Say nothing of a named file that is no workflow
    #[arg(long)]
    skip_unrecognized: bool,
    /// Take the named files to be of this format
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
}

struct Candidate {
    recognition: Recognition,
    /// Whether it is an error if this is no workflow.
    is_required: bool,
}

pub(crate) fn lint(arguments: &Arguments) -> Result<ExitCode> {
    let candidates = arguments.candidates();
    let check = |(path, candidate): (&PathBuf, &Candidate)| arguments.check(path, candidate);
    // Starting threads would take longer than one file does.
    let outcomes: Vec<_> = match candidates.len() {
        1 => candidates.iter().map(check).collect(),
        _ => candidates.par_iter().map(check).collect(),
    };
    // A folder may be reached both by a state and by its manifest.
    let mut workflows = BTreeMap::new();
    let mut has_failed = false;
    for outcome in outcomes {
        match outcome {
            Ok(found) => workflows.extend(found),
            Err(error) => {
                terminal::report_error(&error.to_string());
                has_failed = true;
            }
        }
    }
    let findings: Vec<_> = workflows.values().flatten().collect();
    let tally = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    if arguments.json {
        let mut stdout = BufWriter::new(io::stdout().lock());
        serde_json::to_writer_pretty(&mut stdout, &findings).map_err(io::Error::from)?;
        writeln!(stdout).and_then(|()| stdout.flush())?;
    } else {
        anstream::stdout().write_all(
            findings.iter().map(|finding| finding.render()).collect::<String>().as_bytes(),
        )?;
        if !workflows.is_empty() || !has_failed && !arguments.skip_unrecognized {
            terminal::say(&summary(
                workflows.len(),
                tally(Severity::Error),
                tally(Severity::Warning),
            ));
        }
    }
    Ok(if has_failed || tally(Severity::Error) > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn summary(workflows: usize, errors: usize, warnings: usize) -> String {
    let checked = count(workflows, "workflow");
    match (workflows, errors, warnings) {
        (0, ..) => "No workflows found.".to_owned(),
        (_, 0, 0) => format!("Checked {checked}: no problems."),
        _ => format!(
            "Checked {checked}: {}, {}.",
            count(errors, "error"),
            count(warnings, "warning")
        ),
    }
}

impl Arguments {
    fn candidates(&self) -> BTreeMap<PathBuf, Candidate> {
        let mut candidates = BTreeMap::new();
        for path in &self.paths {
            let is_folder = path.is_dir();
            if is_folder {
                for root in search(path, None) {
                    candidates.entry(root).or_insert(Candidate {
                        recognition: Recognition::Strict,
                        is_required: false,
                    });
                }
            }
            let recognition = match self.format {
                // `.` means "look here", and a project may well have a `START.md` of its own.
                _ if is_folder && path.file_name().is_none() => continue,
                Some(format) if !is_folder => Recognition::As(format),
                _ if self.skip_unrecognized => Recognition::Strict,
                _ => Recognition::Lenient,
            };
            let root = if path.is_file() { root_of(path) } else { path };
            let is_required = !is_folder && !self.skip_unrecognized;
            candidates.insert(tidy(root), Candidate { recognition, is_required });
        }
        candidates
    }

    fn check(
        &self,
        path: &Path,
        candidate: &Candidate,
    ) -> Result<Option<(PathBuf, Vec<Placed>)>, LoadError> {
        let platform = if self.win { Platform::Windows } else { Platform::default() };
        match Workflow::load(
            path,
            LoadOptions { recognition: candidate.recognition, platform },
            &Disk,
        ) {
            Ok(workflow) => {
                let findings =
                    findings::place(&workflow, &waypost_lint::check(&workflow), self.level);
                Ok(Some((workflow.path, findings)))
            }
            Err(error) if candidate.is_required => Err(error),
            Err(LoadError::NotAWorkflow { .. }) => Ok(None),
            Err(LoadError::Unreadable { error, .. })
                if error.kind() == io::ErrorKind::FileTooLarge =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}
