//! Findings and fixes near wide characters, and in block scalars.

use crate::support::Project;

/// `§` is a name, which is first misspelt, and `¤` is wide text.
const WORKFLOWS: &[(&str, &str)] = &[
    (
        "literal.yaml",
        "states:
  START:
    prompt: |
      ¤

      ¤ <goto>§</goto> ¤
  review: {prompt: <result>¤</result>}",
    ),
    (
        "folded.yaml",
        "states:
  START:
    prompt: >-  # ¤
      ¤
        ¤
      ¤ <goto>§</goto>
  review: {prompt: <result>¤</result>}",
    ),
    (
        "quoted.yaml",
        r#"states: {START: {prompt: "¤\u00e9\n\
  ¤ <goto>§</goto>"}, review: {prompt: <result>¤</result>}}"#,
    ),
    (
        "bernstein.yaml",
        "name: n
description: |
  ¤
nodes: [{id: review, command: echo ¤}, {id: b, command: 'echo ¤', depends_on: [§]}]",
    ),
    (
        "rig.yaml",
        "name: n
steps:
  - {name: a, command: echo ¤, save_as: review}
  - name: b
    prompt: |2
        ¤
      ¤ ${§} ¤",
    ),
    (
        "rig.json",
        r#"{"name": "¤", "steps": [{"name": "a", "prompt": "\ud83d\ude00¤", "goto": "§"},
  {"name": "review"}]}"#,
    ),
    (
        "roast.rb",
        "execute do
  cmd(:review) { 'echo ¤' }
  agent { <<~TEXT }
    ¤ #{cmd!(:§).out} ¤
  TEXT
end",
    ),
];

#[test]
fn a_typo_is_underlined_exactly_and_its_fix_touches_nothing_else() {
    for (&(file, workflow), (bom, line_end)) in
        WORKFLOWS.iter().flat_map(|it| [(it, ("", "\n")), (it, ("\u{feff}", "\r\n"))])
    {
        let text = workflow.replace('¤', "é日😀e\u{301}").replace('\n', line_end);
        let project = Project::with(file, &format!("{bom}{}", text.replace('§', "reveiw")));
        let before = text.split_once('§').unwrap().0;
        let line = before.matches('\n').count() + 1;
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        let findings = project.waypost(&["lint", "--json", file]).json();
        let is_exact = |it: &serde_json::Value| {
            it["line"] == line && it["column"] == column && it["end_column"] == column + 6
        };
        assert!(findings.as_array().unwrap().iter().any(is_exact), "{text}{findings:#}");
        project.waypost(&["lint", file]).shows("reveiw");
        project.waypost(&["lint", "--fix", file]);
        assert_eq!(project.read(file), format!("{bom}{}", text.replace('§', "review")));
    }
}
