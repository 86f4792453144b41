//! The whole `lint` process, against the least that a process could do with the file.

use std::time::Duration;

use crate::formats::Format;
use crate::scratch::{Scratch, time_process};
use crate::table::Row;
use crate::timing::{medians, time};

pub(crate) fn measure(format: &Format, text: &str) -> Vec<Row> {
    let subject = Lint::new(format, text);
    let [lint, pass, start] = medians(
        51,
        [&mut || subject.time(), &mut || time(|| (format.bare_pass)(text)).0, &mut || {
            time_process(subject.scratch.waypost(&["--version"]), 0, "waypost")
        }],
    );
    let row = Row::new(format!("{}: lint", format.name), lint);
    vec![row.against("bare pass + process start", pass + start).target(2.0)]
}

pub(crate) struct Lint {
    scratch: Scratch,
    file: &'static str,
}

impl Lint {
    /// First makes sure that a fault in the last line is found, since silence proves no work.
    pub(crate) fn new(format: &Format, text: &str) -> Self {
        let (scratch, file) =
            (Scratch::with(format.file, &[text, format.fault].concat()), format.file);
        time_process(
            scratch.waypost(&["lint", "--json", "--no-shellcheck", file]),
            1,
            format.fault_check,
        );
        scratch.write(file, text);
        Self { scratch, file }
    }

    pub(crate) fn time(&self) -> Duration {
        time_process(
            self.scratch.waypost(&["lint", "--json", "--no-shellcheck", self.file]),
            0,
            "[]",
        )
    }
}
