use crate::support::Project;

const TYPO: &str = "\
states:
  START:
    prompt: |
      Café first, then <goto>REVEIW</goto>.
  REVIEW:
    prompt: <result>done</result>
";

#[test]
fn json_gives_exact_positions_in_characters() {
    let findings = Project::with("flow.yaml", TYPO)
        .waypost(&["lint", "--json", "--level", "error"])
        .exits(1)
        .json();
    let expected = serde_json::json!([{
        "file": "flow.yaml", "line": 4, "column": 30, "end_line": 4, "end_column": 36,
        "severity": "error", "check": "missing-target",
        "message": "no state is named `REVEIW`; did you mean `REVIEW`?",
    }]);
    assert_eq!(findings, expected);
}
