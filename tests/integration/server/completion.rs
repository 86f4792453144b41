use super::{CLEAN, FLOW, NOTHING};
use crate::support::Project;
use crate::support::editor::Editor;

/// Expects all that is offered at the `‸` in the body of a state.
#[track_caller]
fn check(state: &str, expected: &[&str]) {
    let marked = format!("states:\n  START:\n{state}\n  END:\n    sh: exit\n");
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, &marked.replace('‸', ""));
    assert_eq!(editor.completions(FLOW, &marked), expected);
}

#[test]
fn keys_on_a_half_typed_line() {
    check("    sh: exit\n    ti‸", &["ps1", "bat", "timeout"]);
}

#[test]
fn values_of_a_field() {
    check("    prompt: a\n    model: ‸", &["opus", "sonnet", "haiku"]);
}

#[test]
fn state_names_in_an_unclosed_rule() {
    check(
        "    prompt: a\n    allowed_transitions:\n      - {tag: goto, target: ‸",
        &["START", "END"],
    );
}

#[test]
fn state_names_in_an_unclosed_tag_of_a_prompt() {
    check("    prompt: |\n      Café, then <goto>‸", &["START", "END"]);
}

#[test]
fn nothing_in_prose() {
    check("    prompt: |\n      model: ‸", &[]);
}

#[test]
fn accepting_replaces_the_word_at_the_cursor() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, &format!("{}    eff\n", CLEAN.replace(">REVIEW<", ">REVxx<")));
    editor.accept(FLOW, "REV‸xx", "REVIEW");
    editor.accept(FLOW, "eff‸", "effort");
    editor.accept(FLOW, "effort: ‸", "high");
    assert_eq!(editor.text(FLOW), format!("{CLEAN}    effort: high\n"));
    assert_eq!(editor.findings(FLOW), NOTHING);
}

#[test]
fn front_matter_and_tags_of_a_folder() {
    let project = Project::with("flow/END.sh", "echo '<result>done</result>'\n");
    let text =
        "---\nmodel: \nallowed_transitions:\n  - tag: goto\n    target: \neff\n---\n<goto>\n";
    let (mut editor, start) = (Editor::start(&project), "flow/START.md");
    editor.open(start, text);
    assert_eq!(editor.completions(start, "model: ‸"), ["opus", "sonnet", "haiku"]);
    assert_eq!(editor.completions(start, "eff‸"), ["effort", "force_implicit"]);
    assert_eq!(editor.completions(start, "target: ‸"), ["END", "START"]);
    assert_eq!(editor.completions(start, "<goto>‸"), ["END", "START"]);
}
