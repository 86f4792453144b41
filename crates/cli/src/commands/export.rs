//! `waypost diagram` and `waypost convert`, which write a workflow in another form.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use waypost_executor::Checked;
use waypost_formats::raymond::{self, Target};
use waypost_formats::{Disk, Platform};

use crate::commands::run::show_refusal;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A workflow's file, folder or zip
    path: PathBuf,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Follow the Windows scripts instead of the Unix ones
    #[arg(long)]
    win: bool,
}

pub(crate) fn diagram(arguments: &Arguments) -> Result<ExitCode> {
    arguments.write(&waypost_diagram::mermaid(&arguments.load()?.workflow.outline))
}

pub(crate) fn convert(arguments: &Arguments) -> Result<ExitCode> {
    let converted = raymond::convert(&arguments.load()?.workflow, &Disk);
    let converted = converted
        .map_err(|reason| anyhow!("cannot convert {}: {reason}", arguments.path.display()))?;
    converted.warnings.iter().for_each(|warning| terminal::say(&terminal::warning(warning)));
    arguments.write(&converted.yaml)
}

impl Arguments {
    fn load(&self) -> Result<Checked> {
        let platform = if self.win { Platform::Windows } else { Platform::default() };
        Ok(Checked::load(&Target::split(&self.path, &Disk), platform).inspect_err(show_refusal)?)
    }

    fn write(&self, text: &str) -> Result<ExitCode> {
        match &self.output {
            Some(path) => {
                fs::write(path, text)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
            None => io::stdout().write_all(text.as_bytes())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
