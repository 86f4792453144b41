use serde_json::Value;

use super::samples::{self, BERNSTEIN, PHASES, RAYMOND, RIG, ROAST};
use crate::support::Project;
use crate::support::editor::{Editor, string};

fn snippets(editor: &mut Editor<'_>, path: &str, marked: &str) -> Vec<Value> {
    let list = editor.request_at("textDocument/completion", path, marked);
    list["items"].as_array().into_iter().flatten().filter(|it| it["kind"] == 15).cloned().collect()
}

#[test]
fn every_snippet_lands_where_it_parses() {
    let project = samples::project();
    let mut editor = Editor::start(&project);
    for (path, before, typed, count) in [
        (RAYMOND, "  WORK:", "  sta", 2),
        (RAYMOND, "      - {tag", "      - ", 3),
        (RAYMOND, "    model", "      Say <", 7),
        (BERNSTEIN, "  - id: ship", "  - ", 3),
        (BERNSTEIN, "  - id: ship", "  -", 3),
        (BERNSTEIN, "  - id: ship", "  com", 3),
        (PHASES, "  test:", "  n", 1),
        (RIG, "  - name: count", "  -   ba", 6),
        (RIG, "      - name: tell", "      - ", 6),
        (ROAST, "  map(", "  c", 4),
        (ROAST, "execute(:each)", "sc", 2),
    ] {
        let text = project.read(path).replace(before, &format!("{typed}\n{before}"));
        let marked = format!("\n{typed}‸\n{before}");
        editor.open(path, &text);
        let offered = snippets(&mut editor, path, &marked);
        assert_eq!(offered.len(), count, "{marked}");
        for snippet in offered {
            editor.rewrite(path, &text);
            editor.accept(path, &marked, &string(&snippet["label"]));
            let findings = editor.findings(path);
            let about_links =
                ["unreachable-state", "missing-target", "unused-allowed", "fork-next"];
            assert!(
                findings.iter().all(|it| about_links.iter().any(|rule| it.starts_with(rule))),
                "{findings:?} in\n{}",
                editor.text(path)
            );
            assert!(!editor.text(path).contains("${1"));
        }
        editor.close(path);
    }
}

#[test]
fn a_client_that_indents_snippets_is_left_to() {
    let project = Project::new();
    let mut editor = Editor::modern(&project);
    editor.open(RIG, "name: a\nsteps:\n    - {name: a, command: ls}\n    - \n");
    let first = &snippets(&mut editor, RIG, "- ‸\n")[0];
    assert_eq!(first["textEdit"]["newText"], "name: ${1:name}\n  command: ${2:make test}");
    assert_eq!(first["insertTextFormat"], 2);
    assert!(snippets(&mut editor, RIG, "l‸s").is_empty());
}

#[test]
fn an_empty_file_is_offered_a_start_that_lints_clean() {
    let project = Project::new();
    let mut editor = Editor::modern(&project);
    for (path, format) in
        [("No.yml", "Raymond"), ("No.yaml", "Bernstein"), ("é.yaml", "Rig"), ("a.rb", "Roast")]
    {
        editor.open(path, "# Mine\nwo");
        editor.accept(path, "wo‸", &format!("{format} workflow"));
        assert_eq!(editor.findings(path), super::NOTHING);
        assert!(!editor.lenses(path).is_empty());
    }
    editor.open(".rig/workflows/a.yaml", "");
    let offered = snippets(&mut editor, ".rig/workflows/a.yaml", "‸");
    assert_eq!(offered.iter().map(|it| &it["label"]).collect::<Vec<_>>(), ["Rig workflow"]);
    for (path, text) in [("a.md", ""), ("b.yaml", "\nkey: value\n")] {
        editor.open(path, text);
        assert_eq!(editor.completions(path, "‸"), super::NOTHING);
    }
}
