//! Findings that change though the buffer does not. No client here watches files.

use std::fs;

use serde_json::json;

use super::samples::{self, BERNSTEIN, RAYMOND, RIG, ROAST};
use super::{BROKEN_LINK, FLOW, NOTHING};
use crate::support::Project;
use crate::support::editor::Editor;

#[test]
fn findings_follow_other_files() {
    let project = Project::with("f/START.md", "<goto>END</goto>\n");
    let mut editor = Editor::start(&project);
    editor.open_saved("f/START.md");
    assert_eq!(editor.findings("f/START.md"), ["missing-target END"]);
    project.write("f/END.md", "<result>done</result>\n");
    assert_eq!(editor.findings("f/START.md"), NOTHING);

    project.write("sub.yaml", "name: sub\nsteps: [{name: a, command: ls}]\n");
    editor.open(RIG, "name: main\nsteps: [{name: a, workflow: sub.yaml}]\n");
    assert_eq!(editor.findings(RIG), NOTHING);
    fs::remove_file(project.path("sub.yaml")).unwrap();
    assert_eq!(editor.findings(RIG), ["missing-target sub.yaml"]);
}

#[test]
fn findings_follow_the_settings_in_every_format() {
    let project = samples::project();
    let mut editor = samples::opened(Editor::start(&project));
    let typos = [
        (RAYMOND, "WORK.md"),
        (BERNSTEIN, "\"build\""),
        (RIG, "goto: build"),
        (ROAST, "cmd!(:files"),
    ];
    for (path, name) in typos {
        editor.replace(path, name, &name.replacen(['K', 'i'], "x", 1));
        assert_eq!(editor.diagnostics(path)[0]["severity"], 1);
    }
    project.write("waypost.toml", "[rules]\nmissing-target = 'info'\n");
    typos.iter().for_each(|(path, _)| assert_eq!(editor.diagnostics(path)[0]["severity"], 3));
    project.write("waypost.toml", "exclude = ['*']\n");
    typos.iter().for_each(|(path, _)| assert_eq!(editor.findings(path), NOTHING));
}

#[test]
fn a_fault_in_the_settings_is_shown_there() {
    let project = Project::with("waypost.toml", "[rules]\nmising-target = 'off'\n");
    let mut editor = Editor::start(&project);
    editor.open(FLOW, BROKEN_LINK);
    let shown = editor.diagnostics("waypost.toml");
    assert_eq!(editor.slice("waypost.toml", &shown[0]["range"]), "mising-target");
    assert_eq!(editor.findings(FLOW), ["missing-target NOWHERE"]);
    editor.open("waypost.toml", "[rules]\nmissing-target = 'off'\n");
    assert_eq!(editor.findings(FLOW), NOTHING);
}

#[test]
fn a_shell_error_comes_after_the_keystroke_and_stays_in_place() {
    let project = samples::project();
    let mut editor = samples::opened(Editor::start(&project));
    for (path, code) in
        [(RAYMOND, "echo"), (BERNSTEIN, "make ship"), (RIG, "make ${tries}"), (ROAST, "ls")]
    {
        editor.replace(path, code, "fi; echo");
        assert_eq!(editor.findings(path), NOTHING);
        let found = editor.findings(path);
        assert!(found[0].starts_with("shell-syntax fi"), "{found:?}");
        editor.edit(path, &[(0..0, "# Moved down.\n")]);
        assert_eq!(editor.findings(path), found);
    }
}

#[test]
fn an_excluded_state_of_a_folder_gets_no_findings() {
    let project = Project::with("f/START.md", "<goto>END</goto>\n");
    project.write("f/DRAFT.md", "<goto>LATER</goto>\n");
    project.write("waypost.toml", "exclude = ['DRAFT.md']\n");
    let mut editor = Editor::start(&project);
    editor.open_saved("f/DRAFT.md");
    assert_eq!(editor.findings("f/DRAFT.md"), NOTHING);
    assert_eq!(editor.findings("f/START.md"), ["missing-target END"]);
}

#[test]
fn hints_are_asked_for_again_when_their_settings_change() {
    let project = samples::project();
    let capabilities = json!({"workspace": {"inlayHint": {"refreshSupport": true}}});
    let mut editor = Editor::capable_of(&project, capabilities);
    editor.open_saved(RAYMOND);
    assert_eq!(editor.findings(RAYMOND), NOTHING);
    project.write(".raymond/config.toml", "[raymond]\nmodel = 'haiku'\n");
    let request = editor.asked("workspace/inlayHint/refresh");
    editor.reply(&request, json!(null));
    editor.open("waypost.toml", "default_agent = 'pi'\n");
    assert_ne!(editor.asked("workspace/inlayHint/refresh")["id"], request["id"]);
}
