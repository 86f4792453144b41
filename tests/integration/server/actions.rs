//! Quick fixes.

use serde_json::{Value, json};

use super::samples::{self, BERNSTEIN, RAYMOND, RIG, ROAST};
use super::{BROKEN_LINK, FLOW, NOTHING};
use crate::support::Project;
use crate::support::editor::{Editor, string};

fn actions(editor: &mut Editor<'_>, path: &str, marked: &str, only: Option<&str>) -> Vec<Value> {
    let at = editor.position_of(path, marked);
    let context = json!({"diagnostics": [], "only": only.map(|kind| [kind])});
    let params = json!({"range": {"start": at, "end": at}, "context": context});
    serde_json::from_value(editor.ask("textDocument/codeAction", path, params).unwrap()).unwrap()
}

#[track_caller]
fn choose(editor: &mut Editor<'_>, path: &str, marked: &str, title: &str) {
    let offered = actions(editor, path, marked, None);
    let titles: Vec<_> = offered.iter().map(|action| string(&action["title"])).collect();
    let index = titles.iter().position(|it| it.contains(title));
    editor.apply(&offered[index.unwrap_or_else(|| panic!("no {title} in {titles:?}"))]["edit"]);
}

/// The right text, a typo of it, and the word that was meant.
const TYPOS: [(&str, &str, &str, &str); 6] = [
    (RAYMOND, ">WORK.md", ">WO‸KR.md", "WORK"),
    (RAYMOND, "model:", "mo‸dle:", "model"),
    (BERNSTEIN, "\"build\"", "\"bi‸uld\"", "build"),
    (RIG, "goto: build", "goto: bi‸uld", "build"),
    (RIG, "${input}", "${in‸ptu}", "input"),
    (ROAST, "cmd!(:files).text", "cmd!(:fi‸els).text", "files"),
];

#[test]
fn a_typo_is_put_right_singly_or_with_all_the_others() {
    let project = samples::project();
    let mut editor = samples::opened(Editor::modern(&project));
    for (path, right, typo, meant) in TYPOS {
        editor.replace(path, right, &typo.replace('‸', ""));
        assert_eq!(actions(&mut editor, path, typo, None)[0]["isPreferred"], true, "{typo}");
        choose(&mut editor, path, typo, meant);
        assert_eq!(editor.text(path), project.read(path));
    }
    TYPOS
        .iter()
        .for_each(|(path, right, typo, _)| editor.replace(path, right, &typo.replace('‸', "")));
    for path in [RAYMOND, BERNSTEIN, RIG, ROAST] {
        let [all] = &actions(&mut editor, path, "‸", Some("source.fixAll"))[..] else {
            panic!("{path}")
        };
        editor.apply(&all["edit"]);
        assert_eq!(editor.text(path), project.read(path));
    }
}

#[test]
fn what_is_missing_can_be_created_or_ignored() {
    let project = samples::project();
    for title in ["Create", "Ignore"] {
        let mut editor = samples::opened(Editor::modern(&project));
        for (path, right, missing) in [
            (RAYMOND, ">WORK.md", ">OT‸HER"),
            (BERNSTEIN, "\"build\"", "ot‸her"),
            (RIG, "goto: build", "goto: ot‸her"),
            (ROAST, "run: :each", "run: :ot‸her"),
        ] {
            editor.replace(path, right, &missing.replace('‸', ""));
            let is_missing = |editor: &mut Editor<'_>| {
                editor.findings(path).iter().any(|it| it.starts_with("missing-target"))
            };
            assert!(is_missing(&mut editor));
            // Bernstein refuses to run with any error, and such a finding cannot be ignored.
            if (path, title) != (BERNSTEIN, "Ignore") {
                choose(&mut editor, path, missing, title);
                assert!(!is_missing(&mut editor), "{}", editor.text(path));
            }
        }
    }
}

#[test]
fn a_state_can_be_removed_allowed_or_wrapped() {
    let text = "\
states:
  START:
    prompt: <goto>END</goto> or <reset>START</reset>
    allowed_transitions: [{tag: goto, target: END}]
  OLD: {prompt: <goto>END</goto>}
  END: {prompt: <result>done</result>}
";
    let project = Project::new();
    let mut editor = Editor::modern(&project);
    editor.open(FLOW, text);
    choose(&mut editor, FLOW, "O‸LD", "Remove");
    choose(&mut editor, FLOW, ">ST‸ART", "Allow");
    assert_eq!(editor.findings(FLOW), NOTHING);
    editor.rewrite(FLOW, "START:\n  prompt: <result>done</result>\n");
    choose(&mut editor, FLOW, "ST‸ART", "states");
    assert_eq!(editor.text(FLOW), "states:\n  START:\n    prompt: <result>done</result>\n");
}

#[test]
fn a_file_is_created_only_by_a_client_that_can() {
    let project = Project::with("f/START.md", "<goto>NEXT</goto>\n");
    let mut plain = Editor::start(&project);
    assert_eq!(plain.capabilities["codeActionProvider"], Value::Null);
    plain.open_saved("f/START.md");
    plain.open(FLOW, BROKEN_LINK);
    let creates =
        |offered: Vec<Value>| offered.iter().any(|it| string(&it["title"]).contains("Create"));
    assert!(!creates(actions(&mut plain, "f/START.md", "NE‸XT", None)));
    assert!(creates(actions(&mut plain, FLOW, "NOW‸HERE", None)));

    let mut editor = Editor::modern(&project);
    editor.open_saved("f/START.md");
    choose(&mut editor, "f/START.md", "NE‸XT", "Create");
    assert_ne!(project.read("f/NEXT.md"), "");
}

#[test]
fn fix_all_goes_on_to_what_a_fix_brings_to_light() {
    let project = samples::project();
    let mut editor = Editor::modern(&project);
    let right =
        "states:\n  START: {prompt: <goto>CHECK</goto>}\n  CHECK: {prompt: <result>a</result>}\n";
    editor.open(RAYMOND, &right.replacen("prompt: <goto>CHECK", "promt: <goto>CHEK", 1));
    let all = actions(&mut editor, RAYMOND, "‸", Some("source.fixAll"));
    editor.apply(&all[0]["edit"]);
    assert_eq!(editor.text(RAYMOND), right);
}
