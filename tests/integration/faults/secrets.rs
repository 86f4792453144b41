//! A secret that a step echoes.

use crate::support::{Finished, Project, RESUME, RUN};

const SECRET: &str = "made-up/secret+for-a-test";

#[track_caller]
fn assert_shown_as(project: &Project, stand_in: &str) {
    let record = project.record("r").to_string();
    assert!(record.contains(stand_in), "{record}");
    let scenario = project.waypost(&["test", "--from-run", "r"]).exits(0).stdout;
    for shown in [record, scenario, project.read("flow.test.yaml")] {
        assert!(!shown.contains("made-up"), "{shown}");
    }
}

fn an_echoed_api_key_is_not_shown(project: Project, run: &[&str]) {
    Finished::of(project.command(run).env("SOME_API_KEY", SECRET)).exits(0);
    assert_shown_as(&project, "[API key]");
}

in_each!(an_echoed_api_key_is_not_shown {
    raymond: r#"states: {START: {sh: 'echo "<result>$SOME_API_KEY</result>"'}}"#,
    bernstein: "{name: n, description: d, nodes: [{id: a, command: printenv SOME_API_KEY}]}",
    rig: "{name: n, steps: [{name: a, command: printenv SOME_API_KEY}]}",
    => roast: "execute { cmd(:a) { 'printenv SOME_API_KEY' } }",
});

#[test]
fn an_echoed_value_is_not_shown_and_a_resume_still_gets_it() {
    let project = Project::with(
        "flow.yaml",
        "{name: n, steps: [
            {name: a, command: 'echo ${env.WORD}', save_as: it},
            {name: b, command: 'cat ready && echo ${it}'}]}",
    );
    Finished::of(project.command(RUN).env("WORD", SECRET)).exits(1);
    project.write("ready", "");
    Finished::of(project.command(RESUME).env("WORD", SECRET)).prints(SECRET);
    assert_shown_as(&project, "${env.WORD}");
}
