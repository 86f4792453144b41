//! Passes a command's output on to the user in whole lines, so that parallel steps do not mix them.

use std::collections::HashMap;
use std::sync::Arc;

use super::{MAX_VALUE_BYTES, Reader};
use crate::Stream;
use crate::seam::Seam;

/// A longer line is passed on in parts, or it would have to be held whole.
const LONGEST_LINE: usize = 1 << 20;

/// What becomes of stdout, besides being shown or not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    Nothing,
    /// Unless it is past the limit, since nothing will read it.
    IfItFits,
    /// Or fail.
    All,
}

pub(crate) struct Passthrough<'a> {
    seam: &'a Seam<'a>,
    label: Option<&'a Arc<str>>,
    shows_stdout: bool,
    shows_stderr: bool,
    keep: Keep,
    /// None once it is past the limit.
    stdout: Option<String>,
    unfinished_lines: HashMap<Stream, String>,
}

impl<'a> Passthrough<'a> {
    pub(crate) fn new(
        seam: &'a Seam<'a>,
        label: Option<&'a Arc<str>>,
        shows_stdout: bool,
        keep: Keep,
    ) -> Self {
        Self {
            seam,
            label,
            shows_stdout,
            shows_stderr: true,
            keep,
            stdout: Some(String::new()),
            unfinished_lines: HashMap::new(),
        }
    }

    pub(crate) fn showing_stderr(self, shows_stderr: bool) -> Self {
        Self { shows_stderr, ..self }
    }
}

impl Reader for Passthrough<'_> {
    fn read(&mut self, stream: Stream, text: &str) {
        if stream == Stream::Stdout && self.keep != Keep::Nothing {
            self.stdout = self
                .stdout
                .take()
                .filter(|kept| kept.len() + text.len() <= MAX_VALUE_BYTES)
                .map(|kept| kept + text);
        }
        let is_shown = if stream == Stream::Stdout { self.shows_stdout } else { self.shows_stderr };
        if !is_shown {
            return;
        }
        let held = self.unfinished_lines.entry(stream).or_default();
        let (lines, rest) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
        if !lines.is_empty() || held.len() > LONGEST_LINE {
            self.seam.pass_on(self.label, stream, std::mem::take(held) + lines);
        }
        held.push_str(rest);
    }

    fn is_shown_as_progress(&self) -> bool {
        false
    }

    fn finish(&mut self) -> Result<String, String> {
        for (stream, line) in self.unfinished_lines.drain().filter(|(_, line)| !line.is_empty()) {
            self.seam.pass_on(self.label, stream, line + "\n");
        }
        match self.stdout.take() {
            None if self.keep == Keep::All => Err(super::past_the_limit()),
            kept => Ok(super::less_final_newline(kept.unwrap_or_default())),
        }
    }
}
