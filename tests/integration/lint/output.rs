//! The output formats, and `waypost explain`.

use serde_json::json;

use super::TYPO;
use crate::support::Project;

fn printed(project: &Project, format: &str) -> String {
    project.waypost(&["lint", "--level=error", "--output-format", format]).exits(1).stdout
}

#[test]
fn concise_gives_a_line_for_each_finding() {
    assert_eq!(
        printed(&Project::with("flow.yaml", TYPO), "concise"),
        "flow.yaml:4:30: error[missing-target]: no state is named `REVEIW`; did you mean `REVIEW`?\n"
    );
}

#[test]
fn github_annotations_escape_what_would_end_them() {
    let project = Project::with("a,b:\n1%.yaml", &TYPO.replace("REVEIW", "100%"));
    assert_eq!(
        printed(&project, "github"),
        "::error title=waypost (missing-target),file=a%2Cb%3A%0A1%25.yaml,line=4,endLine=4,col=30,\
         endColumn=34::a,b:\\n1%25.yaml:4:30: error[missing-target]: no state is named `100%25`\n"
    );
}

#[test]
fn sarif_counts_characters_and_escapes_paths_and_braces() {
    let project = Project::with("my flows/é#.yaml", &TYPO.replace("REVEIW", "A{0}"));
    let log: serde_json::Value = serde_json::from_str(&printed(&project, "sarif")).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(run["columnKind"], "unicodeCodePoints");
    let base = url::Url::parse(run["originalUriBaseIds"]["%SRCROOT%"]["uri"].as_str().unwrap());
    assert_eq!(base.unwrap().join("a").unwrap().to_file_path().unwrap(), project.path("a"));
    assert_eq!(result["message"]["text"], "no state is named `A{{0}}`");
    let place = json!({
        "artifactLocation": { "uri": "my%20flows/%C3%A9%23.yaml", "uriBaseId": "%SRCROOT%" },
        "region": { "startLine": 4, "startColumn": 30, "endLine": 4, "endColumn": 34 },
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    let index = result["ruleIndex"].as_u64().unwrap() as usize;
    assert_eq!(run["tool"]["driver"]["rules"][index]["id"], "missing-target");
}

#[test]
fn explain_shows_a_rule_lists_them_or_suggests_one() {
    let project = Project::new();
    project.waypost(&["explain", "bare-word"]).exits(0).shows("Severity: ").shows("^^^");
    project.waypost(&["explain", "bare-wrod"]).exits(1).says("did you mean `bare-word`?");
    let listed = project.waypost(&["explain"]).exits(0).stdout;
    assert_eq!(listed.lines().count(), waypost_lint::RULES.len());
}
