//! Go-to-state and the Run lens.

use serde_json::json;

use super::{CLEAN, FLOW, NOTHING};
use crate::support::Project;
use crate::support::editor::{Editor, string};

#[test]
fn a_name_leads_to_its_state() {
    let text = "\
states:
  START:
    prompt: Plan, then <call return=\"END\">CHECK</call> or <goto>GONE</goto>.
    allowed_transitions:
      - {tag: goto, target: END.sh}
  CHECK:
    sh: echo '<goto>START</goto>'
  END:
    sh: exit
";
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, text);
    assert_eq!(editor.definitions(FLOW, ">CH‸ECK<"), ["flow.yaml:6"]);
    assert_eq!(editor.definitions(FLOW, "return=\"‸END"), ["flow.yaml:8"]);
    assert_eq!(editor.definitions(FLOW, "target: E‸ND"), ["flow.yaml:8"]);
    assert_eq!(editor.definitions(FLOW, ">START‸<"), ["flow.yaml:2"]);
    assert_eq!(editor.definitions(FLOW, "GO‸NE"), NOTHING);
    assert_eq!(editor.definitions(FLOW, "Pl‸an"), NOTHING);
}

#[test]
fn a_client_that_takes_links_gets_the_whole_name_as_origin() {
    let project = Project::new();
    let mut editor = Editor::capable_of(
        &project,
        json!({"textDocument": {"definition": {"linkSupport": true}}}),
    );
    editor.open(FLOW, &CLEAN.replace(">REVIEW<", ">REVIEW.md<"));
    let link = &editor.request_at("textDocument/definition", FLOW, ">RE‸VIEW")[0];
    assert_eq!(link["targetUri"], editor.uri(FLOW));
    assert_eq!(editor.slice(FLOW, &link["originSelectionRange"]), "REVIEW.md");
    assert_eq!(editor.slice(FLOW, &link["targetSelectionRange"]), "REVIEW");
}

#[test]
fn a_name_in_a_folder_leads_to_its_file() {
    let project = Project::with("flow/START.md", "<goto>END</goto>\n");
    project.write("flow/END.sh", "echo '<result>done</result>'\n");
    let mut editor = Editor::start(&project);
    editor.open_saved("flow/START.md");
    assert_eq!(editor.definitions("flow/START.md", "E‸ND"), ["flow/END.sh:1"]);
}

#[test]
fn a_specifier_leads_into_the_other_workflow() {
    let text = "\
states:
  START:
    prompt: |
      <reset-workflow>../other.yaml</reset-workflow>
      <reset-workflow>../other.yaml/REVIEW</reset-workflow>
      <reset-workflow>../folder</reset-workflow>
";
    let project = Project::with("other.yaml", CLEAN);
    project.write("folder/START.md", "<result>done</result>\n");
    let mut editor = Editor::start(&project);
    editor.open(FLOW, text);
    assert_eq!(editor.definitions(FLOW, "oth‸er.yaml<"), ["other.yaml:2"]);
    assert_eq!(editor.definitions(FLOW, "/REV‸IEW"), ["other.yaml:5"]);
    assert_eq!(editor.definitions(FLOW, "fol‸der"), ["folder/START.md:1"]);
}

#[test]
fn the_lens_at_the_entry_runs_the_workflow() {
    let text = "\
states:
  END:
    sh: echo '<result>ran</result>'
  START:
    sh: echo '<goto>END</goto>'
";
    let project = Project::with(FLOW, text);
    let mut editor = Editor::start(&project);
    editor.open_saved(FLOW);
    let lens = &editor.lenses(FLOW)[0];
    assert_eq!(editor.slice(FLOW, &lens["range"]), "START");

    let command = &lens["command"];
    let offered = editor.capabilities["executeCommandProvider"]["commands"].as_array().unwrap();
    assert!(offered.contains(&command["command"]));
    editor.execute(&string(&command["command"]), command["arguments"][0].clone()).unwrap();
    assert_eq!(editor.result(), "ran");
}
