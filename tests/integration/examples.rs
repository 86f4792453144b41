//! The workflows in `examples/`.

use std::fs;

use crate::support::Project;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

fn health_report(project: &Project) -> String {
    project.waypost(&["run", &format!("{EXAMPLES}/repo-health.yaml")]).exits(0).stdout
}

#[track_caller]
fn assert_has(report: &str, text: &str) {
    assert!(report.contains(text), "the report lacks {text:?}:\n{report}");
}

#[test]
fn every_example_lints_clean() {
    // Named one by one, since a search of the folder would pass over what it does not recognise.
    let paths: Vec<_> =
        fs::read_dir(EXAMPLES).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let linted = Project::new().waypost(&["lint", "--json", path.to_str().unwrap()]).exits(0);
        assert_eq!(linted.json(), serde_json::json!([]), "{}", path.display());
    }
}

#[test]
fn the_health_report_names_each_problem_in_a_plain_folder() {
    let project = Project::with("src/a b.c", "int a;\n<<<<<<< ours\nint b;\n");
    project.write("big.bin", vec![0; 2 << 20]);
    project.write(
        "docs/guide.md",
        "[fine](../src/a%20b.c#top), [web](https://example.com), \
         `[code](no.md)`\n[fine](guide.md) and [lost](gone.md)\n```\n[sample](no.md)\n```\n",
    );
    let report = health_report(&project);
    assert_has(&report, "Files to check: 3\n");
    assert_has(&report, "  .md           1        5  █");
    assert_has(&report, "✗ Files over 1 MiB: 1\n      big.bin (2048 KiB)\n");
    assert_has(&report, "✗ Merge conflict markers: 1\n      src/a b.c:2\n");
    assert_has(&report, "✗ Broken Markdown links: 1\n      docs/guide.md:2: gone.md\n");
}

#[test]
fn the_health_report_leaves_out_what_git_ignores_and_changes_nothing() {
    let project = Project::with(".gitignore", "built.md\n");
    project.write("built.md", "[lost](gone.md)\n");
    let git = |arguments: &[&str]| {
        let output = project.program("git").args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    git(&["init"]);
    let report = health_report(&project);
    assert_has(&report, "Files to check: 1\n");
    assert_has(&report, "✓ Broken Markdown links: none\n");
    assert_eq!(git(&["status", "--porcelain"]), "?? .gitignore\n");
}

#[test]
fn the_health_report_copes_with_an_empty_folder() {
    let report = health_report(&Project::new());
    assert_has(&report, "Files to check: 0\n");
    assert_eq!(report.matches(": none\n").count(), 3, "{report}");
}
