//! Findings as the command line shows them.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde::Serialize;
use waypost_formats::Workflow;
use waypost_lint::{Finding, Severity};
use waypost_syntax::{LineIndex, Unit};

use crate::terminal::short_path;

/// A finding that no longer needs its workflow. Positions count characters, from 1.
#[derive(Serialize)]
pub(crate) struct Placed {
    file: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    pub(crate) severity: Severity,
    check: &'static str,
    message: String,
    #[serde(skip)]
    excerpt: String,
    #[serde(skip)]
    underline: Range<usize>,
}

/// Keeps the findings of at least `level`.
pub(crate) fn place(workflow: &Workflow, findings: &[Finding], level: Severity) -> Vec<Placed> {
    let shown: Vec<_> = findings.iter().filter(|finding| finding.severity >= level).collect();
    let mut placed = Vec::with_capacity(shown.len());
    for findings in shown.chunk_by(|a, b| a.location.file == b.location.file) {
        let source = &workflow.sources[findings[0].location.file];
        let lines = LineIndex::new(&source.text, Unit::Char);
        placed.extend(findings.iter().map(|finding| {
            let span = finding.location.span;
            let (start, end) = (lines.position(span.start()), lines.position(span.end()));
            let line = around(&source.text, lines.line(start.line), span.start());
            let within = |offset: usize| offset.clamp(line.start, line.end) - line.start;
            Placed {
                file: short_path(&source.path).into_owned(),
                line: start.line + 1,
                column: start.column + 1,
                end_line: end.line + 1,
                end_column: end.column + 1,
                severity: finding.severity,
                check: finding.rule,
                message: finding.message.clone(),
                underline: within(span.start())..within(span.end()),
                excerpt: source.text[line].to_owned(),
            }
        }));
    }
    placed
}

/// The part of a line that is worth copying, since a minified file is one line.
fn around(text: &str, line: Range<usize>, offset: usize) -> Range<usize> {
    const REACH: usize = 400;
    text.ceil_char_boundary(offset.saturating_sub(REACH)).max(line.start)
        ..text.floor_char_boundary(offset + REACH).min(line.end)
}

impl Placed {
    /// With colours, for `anstream` to keep or drop.
    pub(crate) fn render(&self) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::INFO,
        };
        // The snippet would work out its own column, which is wrong for a part of a line.
        let origin = Origin::path(&self.file).line(self.line).char_column(self.column);
        let underline = AnnotationKind::Primary.span(self.underline.clone());
        let snippet = Snippet::source(&self.excerpt).line_start(self.line).annotation(underline);
        let report =
            [level.primary_title(&self.message).id(self.check).element(origin).element(snippet)];
        Renderer::styled().render(&report) + "\n\n"
    }
}
