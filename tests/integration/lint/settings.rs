//! `waypost.toml`.

use std::fs;

use super::TYPO;
use crate::support::{Project, column};

const UNREACHABLE: &str = "\
states:
  START: {sh: echo '<result>done</result>'}
  SPARE: {sh: echo '<result>spare</result>'}
";

fn reported(project: &Project, field: &str, arguments: &[&str]) -> Vec<String> {
    let mut values =
        column(&project.waypost(&[&["lint", "--json"], arguments].concat()).json(), field);
    values.dedup();
    values
}

#[test]
fn the_nearest_file_sets_severities() {
    let project = Project::with("waypost.toml", "[rules]\nunreachable-state = 'error'\n");
    project.write("quiet/waypost.toml", "\u{feff}[rules]\r\nunreachable-state = 'off'\r\n");
    project.write("usual/waypost.toml", "");
    for folder in ["deep/down", "quiet", "usual"] {
        project.write(&format!("{folder}/flow.yaml"), UNREACHABLE);
    }
    assert_eq!(reported(&project, "file", &[]), ["deep/down/flow.yaml", "usual/flow.yaml"]);
    assert_eq!(reported(&project, "severity", &[]), ["error", "warning"]);
}

#[test]
fn the_lookup_ends_at_the_git_root_or_else_where_waypost_was_started() {
    let project = Project::with("sub/flow.yaml", UNREACHABLE);
    project.write("../waypost.toml", "not toml");
    project.waypost(&["lint"]).exits(0);
    fs::remove_dir(project.path(".git")).unwrap();
    project.waypost(&["lint"]).exits(0);
    project.write("waypost.toml", "rules.unreachable-state = 'error'");
    project.waypost(&["lint"]).exits(1);
}

#[test]
fn a_severity_has_no_bearing_on_whether_a_workflow_runs() {
    let rules = "[rules]\nunreachable-state = 'error'\nconflicting-fields = 'off'\n";
    let project = Project::with("waypost.toml", rules);
    project.write("flow.yaml", UNREACHABLE);
    project.waypost(&["run", "flow.yaml"]).exits(0).says("error[unreachable-state]").prints("done");
    project.write("flow.yaml", "states:\n  START: {sh: a, prompt: b}\n");
    project.waypost(&["run", "flow.yaml"]).exits(1).says("error[conflicting-fields]");
}

#[test]
fn excludes_hold_for_a_search_and_a_hook_but_not_for_what_a_person_names() {
    let project = Project::with("waypost.toml", "exclude = ['./vendor/', '*.old.*', '!keep.*']");
    for path in ["vendor/a.yaml", "sub/vendor/a.yaml", "sub/b.old.yaml", "keep.old.yaml"] {
        project.write(path, TYPO);
    }
    project.write("folder/START.md", "<result>done</result>");
    project.write("folder/DRAFT.old.md", "<goto>GONE</goto>");
    assert_eq!(reported(&project, "file", &[]), ["keep.old.yaml", "sub/vendor/a.yaml"]);
    let hook = ["--skip-unrecognized", "vendor/a.yaml", "sub/../sub/b.old.yaml", "keep.old.yaml"];
    assert_eq!(reported(&project, "file", &hook), ["keep.old.yaml"]);
    assert_eq!(reported(&project, "file", &["vendor"]), ["vendor/a.yaml"]);
    assert_eq!(reported(&project, "file", &["sub/b.old.yaml"]), ["sub/b.old.yaml"]);
}

#[test]
fn the_last_format_that_matches_holds_for_lint_and_run() {
    let formats = "[formats]\n'jobs/' = 'rig'\n'*.sample.yaml' = 'off'\n'notes/*.md' = 'off'\n";
    let project = Project::with("waypost.toml", formats);
    project.write(
        "jobs/a.yaml",
        "name: a\nstates: {}\nsteps: [{name: a, label: b, command: echo hi}]",
    );
    project.write("jobs/b.sample.yaml", TYPO);
    project.write("jobs/NOTES.md", "No state.");
    project.write("notes/START.md", "<goto>GONE</goto>");
    assert_eq!(reported(&project, "file", &[]), ["jobs/a.yaml"]);
    project.waypost(&["run", "jobs/a.yaml"]).exits(0).shows("hi");
    project.waypost(&["run", "jobs/b.sample.yaml"]).exits(1).says("`off` in waypost.toml");
    project.waypost(&["lint", "--format=raymond", "jobs/b.sample.yaml"]).exits(1).shows("REVEIW");
}

#[test]
fn a_fault_is_reported_once_with_its_place() {
    for (text, message) in [
        ("exlude = []", "1:1: there is no setting `exlude`; did you mean `exclude`?"),
        (
            "[rules]\nbare-wrod = 'off'",
            "2:1: no rule is named `bare-wrod`; did you mean `bare-word`?",
        ),
        (
            "[rules]\nbare-word = 'eror'",
            "2:13: `bare-word` cannot be `eror`; did you mean `error`?",
        ),
        ("[rules]\nexclude = []", "2:1: `exclude` must come before the first `[table]`"),
        ("exclude = 'a'", "1:11: `exclude` must be a list of quoted texts"),
        ("exclude = ['é', '[a']", "1:17: error parsing glob '[a'"),
        ("shellcheck = ", "1:14: "),
    ] {
        let project = Project::with("waypost.toml", text);
        project.write("a.yaml", UNREACHABLE);
        project.write("b.yaml", UNREACHABLE);
        let message = format!("waypost.toml:{message}");
        assert_eq!(project.waypost(&["lint"]).exits(1).says(&message).stderr.lines().count(), 1);
        project.waypost(&["run", "a.yaml"]).exits(1).says(&message);
    }
}

#[test]
fn strict_fails_on_a_warning_even_if_it_is_not_shown() {
    let project = Project::with("flow.yaml", UNREACHABLE);
    project.waypost(&["lint"]).exits(0);
    project.waypost(&["lint", "--strict"]).exits(1);
    project.waypost(&["lint", "--strict", "--level=error"]).exits(1).says("1 warning");
}

#[test]
fn shell_syntax_is_checked_without_shellcheck() {
    let project = Project::with("flow.yaml", "name: a\nsteps: [{name: a, command: if true; then}]");
    assert_eq!(reported(&project, "check", &["--no-shellcheck"]), ["shell-syntax"]);
    project.write("waypost.toml", "rules.shell-syntax = 'off'");
    project.waypost(&["lint"]).exits(0);
}

#[test]
#[ignore = "needs shellcheck"]
fn shellcheck_is_used_unless_a_flag_or_a_setting_says_not() {
    let project = Project::with("flow.yaml", "name: a\nsteps: [{name: a, command: cd a; ls}]");
    project.link_program("shellcheck");
    assert_eq!(reported(&project, "check", &[]), ["shellcheck"]);
    assert!(reported(&project, "check", &["--no-shellcheck"]).is_empty());
    project.write("waypost.toml", "shellcheck = false");
    assert!(reported(&project, "check", &[]).is_empty());
}
