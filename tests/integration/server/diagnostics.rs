use serde_json::json;

use super::{BROKEN_LINK, CLEAN, FLOW, NOTHING};
use crate::support::Project;
use crate::support::editor::{DIAGNOSTICS, Editor};

#[test]
fn opening_a_file_reports_each_check_as_a_code() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, &CLEAN.replace(">REVIEW<", ">REVEIW<"));
    let diagnostics = editor.diagnostics(FLOW);
    let expected = json!({
        "range": {"start": {"line": 3, "character": 23}, "end": {"line": 3, "character": 29}},
        "severity": 1,
        "code": "missing-target",
        "source": "waypost",
        "message": "no state is named `REVEIW`; did you mean `REVIEW`?",
    });
    assert_eq!(diagnostics[0], expected);
}

#[test]
fn every_edit_gets_diagnostics_of_its_own_version() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    assert_eq!(editor.capabilities["textDocumentSync"]["change"], 2, "incremental");
    editor.open(FLOW, CLEAN);
    assert_eq!(editor.findings(FLOW), NOTHING);

    editor.replace(FLOW, "  REVIEW:\n", "  REVIEW:\n    modle: opus\n");
    assert_eq!(editor.findings(FLOW), ["unknown-field modle"]);
    editor.replace(FLOW, "Plan", "Think");
    assert_eq!(editor.findings(FLOW), ["unknown-field modle"]);
    editor.replace(FLOW, "dle:", "del:");
    assert_eq!(editor.findings(FLOW), NOTHING);
    editor.rewrite(FLOW, BROKEN_LINK);
    assert_eq!(editor.findings(FLOW), ["missing-target NOWHERE"]);
}

#[test]
fn a_half_typed_line_leaves_the_rest_checked() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, BROKEN_LINK);
    editor.replace(FLOW, "    prompt", "    effort: [hi\n    prompt");
    let findings = editor.findings(FLOW);
    assert!(findings.iter().any(|it| it.starts_with("yaml-syntax")), "{findings:?}");
    assert!(findings.iter().any(|it| it == "missing-target NOWHERE"), "{findings:?}");
}

#[test]
fn closing_a_file_clears_its_diagnostics() {
    let project = Project::with(FLOW, BROKEN_LINK);
    let mut editor = Editor::start(&project);
    editor.open_saved(FLOW);
    assert_eq!(editor.findings(FLOW), ["missing-target NOWHERE"]);
    editor.close(FLOW);
    assert_eq!(editor.findings(FLOW), NOTHING);
}

#[test]
fn other_files_get_silence() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    for (path, text) in [
        ("salt.yaml", "states:\n  nginx:\n    pkg: installed\n"),
        ("ci.yml", "on: push\njobs:\n  test:\n    steps:\n      - run: make\n"),
        ("broken.yaml", "a: [1,\n\tb: \"\n"),
        ("docs/guide.md", "---\nmodel: nonsense\n---\nEnd with <goto>NOWHERE</goto>.\n"),
        ("notes/START.md", "# Getting started\n"),
    ] {
        project.write(path, text);
        editor.open_saved(path);
        assert_eq!(editor.findings(path), NOTHING, "{path}");
        assert_eq!(editor.completions(path, "‸"), NOTHING, "{path}");
        assert!(editor.lenses(path).is_empty(), "{path}");
    }
}

#[test]
fn a_new_file_is_checked_once_it_becomes_a_workflow() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, "states:\n  START:\n");
    assert_eq!(editor.findings(FLOW), NOTHING);
    editor.replace(FLOW, "START:\n", "START:\n    prompt: <goto>NOWHERE</goto>\n");
    assert_eq!(editor.findings(FLOW), ["missing-target NOWHERE"]);
}

#[test]
fn a_recognised_buffer_stays_so_while_half_typed() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, BROKEN_LINK);
    assert_eq!(editor.findings(FLOW), ["missing-target NOWHERE"]);
    editor.replace(FLOW, "prompt: <goto>NOWHERE</goto>", "model: opus");
    assert_eq!(editor.findings(FLOW), ["missing-field START"]);
    editor.replace(FLOW, "model: opus", "pro");
    assert!(editor.completions(FLOW, "pro‸").contains(&"prompt".to_owned()));
}

#[test]
fn a_recognised_buffer_stays_so_while_its_first_key_is_retyped() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, "states:\n  START:\n    sh: ./route\n");
    assert_eq!(editor.findings(FLOW), NOTHING);
    editor.rewrite(FLOW, "sta");
    assert!(editor.completions(FLOW, "sta‸").contains(&"states".to_owned()));
}

#[test]
fn a_buffer_without_a_file_is_checked() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open_as("untitled:Untitled-1", BROKEN_LINK);
    let published = editor.client.notification(DIAGNOSTICS, |_| true);
    assert_eq!(published["uri"], "untitled:Untitled-1");
    assert_eq!(published["diagnostics"][0]["code"], "missing-target");
}
