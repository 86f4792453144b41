//! `list`, `init`, `show`, and workflows that go by a name.

use std::fs;

use serde_json::{Value, json};

use crate::support::{FakeAgent, Project, column};

fn bernstein(word: &str) -> String {
    format!("name: inner\ndescription: Speaks.\nnodes: [{{id: say, command: echo {word}}}]\n")
}

fn rig(word: &str) -> String {
    format!("name: {word}-flow\nsteps: [{{name: say, type: bash, command: echo {word}}}]\n")
}

const RAYMOND: &str =
    "states:\n  START: {sh: echo '<goto>END</goto>'}\n  END: {prompt: <result>x</result>}\n";

const LEGACY: &str = "\
name: Old flow
phases: [{name: plan, allowed_roles: [qa], requires_approval: true}, make]
nodes:
  think: {phase: plan, role: qa}
  act: {phase: make, role: qa, depends_on: [{source: think, condition: output.go == True}]}
";

fn write_at_home(project: &Project, path: &str, text: &str) {
    project.write(project.home().join(path).to_str().unwrap(), text);
}

/// The rows that are not bundled, in order of name.
fn listed(project: &Project) -> Value {
    let rows = project.waypost(&["list", "--json"]).exits(0).json();
    let mut rows = rows.as_array().unwrap().clone();
    rows.retain(|row| row["source"] != "bundled");
    rows.sort_by_key(|row| row["name"].to_string());
    rows.into()
}

#[test]
fn a_name_is_sought_in_the_project_then_at_home_then_in_the_bundle() {
    let project = Project::new();
    let files = [
        project.path(".bernstein/workflows/hot-fix.yaml"),
        project.path(".bernstein/workflows/hot-fix.yml"),
        project.home().join(".bernstein/workflows/hot-fix.yaml"),
    ];
    for (number, file) in files.iter().enumerate() {
        project.write(file.to_str().unwrap(), bernstein(&number.to_string()));
    }
    assert_eq!(column(&listed(&project), "source"), [".bernstein/workflows/hot-fix.yaml"]);
    for (number, file) in files.iter().enumerate() {
        project.waypost(&["run", "hot-fix"]).prints(&number.to_string());
        fs::remove_file(file).unwrap();
    }
    project.waypost(&["show", "hot-fix"]).exits(0).shows("reproduce");
}

#[test]
fn an_invalid_file_still_hides_the_bundled_one() {
    let project = Project::with(".bernstein/workflows/hot-fix.yaml", "name: hot-fix\n");
    project.waypost(&["run", "hot-fix", "--dry-run"]).exits(1).says("missing-field");
}

#[test]
fn only_rig_is_also_found_by_its_name_field() {
    let project = Project::with(".bernstein/workflows/outer.yaml", &bernstein("b"));
    project.write(".rig/workflows/near.yaml", rig("project"));
    write_at_home(&project, ".rig/agent/extensions/far.yml", &rig("home"));
    for (name, word) in [("near", "project"), ("project-flow", "project"), ("far", "home")] {
        project.waypost(&["run", name]).prints(word);
    }
    project.waypost(&["run", "inner"]).exits(1).says("waypost list");
    project.waypost(&["run", "outer.yaml"]).exits(1).says("no such file");
}

#[test]
fn list_gives_every_format_and_passes_over_other_yaml() {
    let project = Project::with("flows/machine.yaml", RAYMOND);
    project.write(".bernstein/workflows/graph.yaml", bernstein("b"));
    project.write(".bernstein/workflows/old.yaml", LEGACY);
    project.write(".rig/extensions/steps.yaml", rig("r"));
    project.write("cluster.yaml", "kind: Cluster\nnodes: [{role: worker}]\n");
    let rows = listed(&project);
    assert_eq!(column(&rows, "name"), ["flows/machine.yaml", "graph", "old", "steps"]);
    assert_eq!(column(&rows, "kind"), ["raymond", "bernstein", "bernstein (phases)", "rig"]);
    assert_eq!(column(&rows, "steps"), ["2", "1", "2", "1"]);
    let bundled = project.waypost(&["list", "--bundled-only", "--json"]).exits(0).json();
    assert_eq!(column(&bundled, "source"), ["bundled"; 6]);
}

#[test]
fn list_gives_an_invalid_file_a_row_with_its_error() {
    let project = Project::with(".bernstein/workflows/bad.yaml", &(bernstein("b") + "colour: red"));
    project.waypost(&["list"]).exits(0).shows("bad.yaml  (invalid: ").shows("`colour`");
}

#[test]
fn list_blames_the_syntax_of_a_file_that_is_not_yaml() {
    let project = Project::with(".bernstein/workflows/bad.yaml", "nodes: [\n");
    let findings = project.waypost(&["lint", "--json"]).exits(1).json();
    let syntax = findings.as_array().unwrap().iter().find(|it| it["check"] == "yaml-syntax");
    assert_eq!(listed(&project)[0]["error"], syntax.unwrap()["message"]);
}

#[test]
fn init_writes_a_workflow_of_each_format_that_lints_clean_and_runs() {
    for (format, path, target) in [
        ("raymond", "no.yaml", "no.yaml"),
        ("bernstein", ".bernstein/workflows/no.yaml", "no"),
        ("rig", ".rig/extensions/no.yaml", "no"),
    ] {
        let project = Project::new();
        // YAML 1.1 would read this name as a boolean.
        project.waypost(&["init", "no", "--format", format]).exits(0).says(path);
        assert_eq!(project.waypost(&["lint", "--json", path]).exits(0).json(), json!([]));
        assert_eq!(column(&listed(&project), "kind"), [format]);

        let commit = "git init && git -c user.name=T -c user.email=t@example.com commit \
                      --allow-empty -m Begin";
        assert!(project.program("bash").args(["-c", commit]).output().unwrap().status.success());
        let claude = FakeAgent::claude(&project, ["ok"]);
        project.waypost(&["run", target, "--input", "tidy up"]).exits(0);
        assert!(claude.prompts()[0].contains("tidy up"), "{format}");
    }
}

#[test]
fn the_roast_starter_lints_clean_and_is_listed_and_shown() {
    let project = Project::with("other.rb", "puts 1");
    project.waypost(&["init", "review", "--format", "roast"]).exits(0).says("review.rb");
    assert_eq!(project.waypost(&["lint", "--json"]).exits(0).json(), json!([]));
    assert_eq!(column(&listed(&project), "kind"), ["roast"]);
    project.waypost(&["show", "review.rb"]).exits(0).shows("map(:reviews)\n  run -> review\n");
}

#[test]
fn init_replaces_a_file_only_by_force_and_takes_only_a_slug() {
    let project = Project::with("mine.yaml", "precious");
    project.waypost(&["init", "fresh", "--target", "mine.yaml"]).exits(1).says("--force");
    assert_eq!(project.read("mine.yaml"), "precious");
    project.waypost(&["init", "fresh", "--target", "mine.yaml", "--force"]).exits(0);
    assert!(project.read("mine.yaml").starts_with("name: fresh\n"));
    for name in ["Two Words", "../up", ""] {
        project.waypost(&["init", name]).exits(1).says("cannot be a workflow's name");
    }
    assert!(!project.path(".bernstein").exists());
}

#[test]
fn show_describes_every_format() {
    for (text, parts) in [
        (RAYMOND, &["START", "END"][..]),
        (&rig("r"), &["say"]),
        (&bernstein("b"), &["Speaks.", "say (command)"]),
        (LEGACY, &["plan (roles: qa; needs approval)", "think -> act if output.go == True"]),
    ] {
        let shown = Project::with("flow.yaml", text).waypost(&["show", "flow.yaml"]).exits(0);
        parts.iter().fold(shown, |shown, part| shown.shows(part));
    }
}
