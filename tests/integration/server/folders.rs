//! Workflows of several files, where one buffer changes what is true of another.

use serde_json::json;

use super::{CLEAN, FLOW, NOTHING};
use crate::support::Project;
use crate::support::editor::Editor;

const START: &str = "flow/START.sh";
const END: &str = "flow/END.sh";
const FINISH: &str = "echo '<result>done</result>'\n";

fn only_start() -> Project {
    Project::with(START, "echo '<goto>END</goto>'\n")
}

fn start_and_end() -> Project {
    let project = only_start();
    project.write(END, FINISH);
    project
}

#[test]
fn an_unsaved_edit_changes_the_findings_of_a_file_that_is_not_open() {
    let project = start_and_end();
    let mut editor = Editor::start(&project);
    editor.open_saved(START);
    editor.replace(START, "END", "START");
    assert_eq!(editor.diagnostics(END)[0]["code"], "unreachable-state");
    editor.replace(START, "START", "END");
    assert_eq!(editor.findings(END), NOTHING);
}

#[test]
fn a_new_buffer_is_a_state_until_it_is_discarded() {
    let project = only_start();
    let mut editor = Editor::start(&project);
    editor.open_saved(START);
    assert_eq!(editor.findings(START), ["missing-target END"]);
    editor.open(END, FINISH);
    assert_eq!(editor.findings(START), NOTHING);
    assert_eq!(editor.definitions(START, "E‸ND"), ["flow/END.sh:1"]);
    editor.close(END);
    assert_eq!(editor.findings(START), ["missing-target END"]);
}

#[test]
fn a_file_that_appears_on_disk_is_noticed() {
    let project = only_start();
    let mut editor = Editor::start(&project);
    editor.open_saved(START);
    assert_eq!(editor.findings(START), ["missing-target END"]);
    project.write(END, FINISH);
    let created = json!({"changes": [{"uri": editor.uri(END), "type": 1}]});
    editor.client.notify("workspace/didChangeWatchedFiles", created);
    assert_eq!(editor.findings(START), NOTHING);
}

#[test]
fn closing_the_last_buffer_clears_the_whole_folder() {
    let project = only_start();
    project.write(END, "echo '<goto>NOWHERE</goto>'\n");
    let mut editor = Editor::start(&project);
    editor.open_saved(START);
    assert_eq!(editor.findings(END), ["missing-target NOWHERE"]);
    editor.close(START);
    assert_eq!(editor.findings(END), NOTHING);
}

#[test]
fn an_unsaved_edit_changes_the_findings_of_a_workflow_that_calls_it() {
    let caller =
        "states:\n  START:\n    prompt: <reset-workflow>../other.yaml/REVIEW</reset-workflow>\n";
    let project = Project::with("other.yaml", CLEAN);
    let mut editor = Editor::start(&project);
    editor.open_saved("other.yaml");
    editor.open(FLOW, caller);
    assert_eq!(editor.findings(FLOW), NOTHING);
    editor.replace("other.yaml", "REVIEW:", "CHECK:");
    assert_eq!(editor.findings(FLOW), ["missing-target ../other.yaml/REVIEW"]);
}

#[test]
fn any_file_runs_the_folder_from_its_entry() {
    let project = start_and_end();
    let mut editor = Editor::start(&project);
    editor.open_saved(START);
    editor.open_saved(END);
    assert_eq!(editor.lenses(START)[0]["command"]["title"], "▶ Run");
    assert_eq!(editor.lenses(END)[1]["command"]["title"], "Run from here");
    editor.run(END);
    assert_eq!(editor.event("step_started")["file"], json!(project.path(START)));
    assert_eq!(editor.result(), "done");
}

#[test]
fn an_unsaved_buffer_anywhere_in_the_folder_refuses_a_run() {
    let project = only_start();
    let mut editor = Editor::start(&project);
    editor.open_saved(START);
    editor.open(END, FINISH);
    let refusal = editor.try_run(START, json!({})).unwrap_err();
    assert!(refusal.contains("END.sh first"), "{refusal}");
}

#[test]
fn a_folder_is_checked_once_its_first_tag_is_typed() {
    let project = Project::with("flow/START.md", "Plan.\n");
    let mut editor = Editor::start(&project);
    editor.open_saved("flow/START.md");
    assert_eq!(editor.findings("flow/START.md"), NOTHING);
    editor.replace("flow/START.md", "Plan.", "Plan, then <goto>END</goto>.");
    assert_eq!(editor.findings("flow/START.md"), ["missing-target END"]);
}

#[test]
fn new_buffers_are_a_workflow_before_their_folder_exists() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(START, "echo '<goto>END</goto>'\n");
    assert_eq!(editor.findings(START), ["missing-target END"]);
}
