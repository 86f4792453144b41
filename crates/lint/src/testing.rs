//! Tests are workflows as an author would write them, with carets under what a rule must flag.
//! Text after the carets must be part of the message. A line `--- PATH` begins another file.

use std::path::Path;

use waypost_formats::{LoadOptions, MemoryFiles, Workflow, root_of};
use waypost_syntax::{LineIndex, Unit};

use crate::{RULES, Rule};

/// Lints the first file, and expects of `rule` exactly what the carets say.
#[track_caller]
pub(crate) fn check(rule: &Rule, fixture: &str) {
    let mut files: Vec<(&str, String)> = Vec::new();
    let mut expected = Vec::new();
    for line in fixture.trim_start_matches('\n').lines() {
        if let Some(path) = line.strip_prefix("--- ") {
            files.push((path, String::new()));
            continue;
        } else if files.is_empty() {
            files.push(("flow.yaml", String::new()));
        }
        let (path, text) = files.last_mut().unwrap();
        if line.trim_start().starts_with('^') {
            let (start, message) = (line.find('^').unwrap(), line.trim_start_matches([' ', '^']));
            let end = line.len() - line[start..].trim_start_matches('^').len();
            expected.push(((path.to_string(), text.lines().count() - 1, start, end), message));
        } else {
            text.extend([line, "\n"]);
        }
    }
    let root = root_of(Path::new(files[0].0)).to_owned();

    let workflow =
        Workflow::load(&root, LoadOptions::default(), &MemoryFiles::from_iter(files)).unwrap();
    let mut found: Vec<_> = crate::check(&workflow)
        .into_iter()
        .filter(|finding| finding.rule == rule.id)
        .map(|finding| {
            let (source, span) = (&workflow.sources[finding.location.file], finding.location.span);
            let lines = LineIndex::new(&source.text, Unit::Char);
            let (start, end) = (lines.position(span.start()), lines.position(span.end()));
            (
                (source.path.display().to_string(), start.line, start.column, end.column),
                finding.message,
            )
        })
        .collect();
    found.sort();
    expected.sort();
    let agrees = found.len() == expected.len()
        && found
            .iter()
            .zip(&expected)
            .all(|(found, wanted)| found.0 == wanted.0 && found.1.contains(wanted.1));
    assert!(agrees, "{}\n   found {found:#?}\nexpected {expected:#?}", rule.id);
}

#[test]
fn the_sample_in_each_rule_s_documentation_is_flagged_as_shown() {
    for rule in RULES {
        let doc = rule.documentation();
        let sample =
            doc.split("```").nth(1).and_then(|block| block.strip_prefix("text")).expect(rule.id);
        assert!(sample.contains('^'), "{}", rule.id);
        check(rule, sample);
    }
}
