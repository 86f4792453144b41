//! A Rig workflow in the editor.

use serde_json::json;

use super::FLOW;
use crate::support::Project;
use crate::support::editor::Editor;

const RELEASE: &str = "\
name: release
defaults:
  channel: beta
steps:
  - name: tag
    command: echo v1
    save_as: version
  - name: sure
    gate: Release ${version}?
    condition: tag.status == 'success' AND channel != 'none'
    else: report
  - name: report
    transform: ${version} on ${channel}
";

fn opened(project: &Project) -> Editor<'_> {
    project.write(FLOW, RELEASE);
    let mut editor = Editor::start(project);
    editor.open_saved(FLOW);
    editor
}

#[test]
fn findings_are_placed_within_a_condition() {
    let project = Project::new();
    let mut editor = opened(&project);
    assert_eq!(editor.findings(FLOW), [""; 0]);
    editor.replace(FLOW, "AND channel", "AND chanel");
    assert_eq!(editor.findings(FLOW), ["undefined-variable chanel"]);
    editor.replace(FLOW, "AND chanel", "&& channel");
    assert_eq!(editor.findings(FLOW), ["invalid-expression &&"]);
}

#[test]
fn variables_are_completed_in_placeholders_and_conditions() {
    let project = Project::new();
    let mut editor = opened(&project);
    for place in ["on ${‸channel}", "AND ‸channel"] {
        let offered = editor.completions(FLOW, place);
        for name in ["channel", "version", "tag.status"] {
            assert!(offered.iter().any(|label| label == name), "{place}: {offered:?}");
        }
    }
    editor.accept(FLOW, "on ${cha‸nnel}", "version");
    assert!(editor.text(FLOW).ends_with("on ${version}\n"), "{}", editor.text(FLOW));
}

#[test]
fn a_name_leads_to_where_it_is_defined() {
    let project = Project::new();
    let mut editor = opened(&project);
    assert_eq!(editor.definitions(FLOW, "Release ${ver‸sion}"), ["flow.yaml:7"]);
    assert_eq!(editor.definitions(FLOW, "AND cha‸nnel"), ["flow.yaml:3"]);
    assert_eq!(editor.definitions(FLOW, "t‸ag.status"), ["flow.yaml:5"]);
    assert_eq!(editor.definitions(FLOW, "else: re‸port"), ["flow.yaml:12"]);
}

#[test]
fn a_run_takes_variables_and_its_gate_is_answered_with_a_button() {
    let project = Project::new();
    let mut editor = opened(&project);
    editor.try_run(FLOW, json!({"set": {"channel": "stable"}})).unwrap();
    let request = editor.asked("window/showMessageRequest");
    assert_eq!(request["params"]["message"], "Release v1?");
    editor.reply(&request, json!({"title": "yes"}));
    assert_eq!(editor.result(), "v1 on stable");
}
