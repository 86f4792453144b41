//! A project to throw away, and timed commands in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::timing::time;

pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn with(file: &str, text: &str) -> Self {
        // Not the system's folder, which may be in memory and so flatter the journal.
        let scratch = Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        // Runs are stored at the nearest git root, which would otherwise be this repository's.
        fs::create_dir(scratch.path(".git")).unwrap();
        scratch.write(file, text);
        scratch
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub(crate) fn write(&self, file: &str, text: &str) {
        fs::write(self.path(file), text).unwrap();
    }

    pub(crate) fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.0).stdin(Stdio::null());
        // cargo's search path slows the start of every process, which would pad the baselines.
        command.env_remove("LD_LIBRARY_PATH");
        command
    }

    pub(crate) fn waypost(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_waypost"), arguments)
    }
}

/// Times a whole process, which must exit with `code` and have `shown` in its stdout.
#[track_caller]
pub(crate) fn time_process(mut command: Command, code: i32, shown: &str) -> Duration {
    let (took, output) = time(|| command.output().unwrap());
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        output.status.code() == Some(code) && stdout.contains(shown),
        "{command:?} should exit {code} and print {shown:?}; {}:\n{stdout:.2000}{stderr:.2000}",
        output.status
    );
    took
}
