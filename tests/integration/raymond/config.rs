//! `.raymond/config.toml` and `waypost.toml`.

use crate::support::{FakeAgent, Finished, Project, Reply};

const CONFIG: &str = ".raymond/config.toml";
const DONE: &str = "<result>done</result>";

fn with_config(settings: &str) -> Project {
    let project = Project::with_states(
        "
        START: {prompt: Plan. <goto>OWN</goto>}
        OWN: {prompt: Work. <result>...</result>, model: ' Opus', effort: high}",
    );
    project.write(CONFIG, format!("[raymond]\n{settings}\n"));
    project
}

#[test]
fn the_states_model_and_effort_beat_the_flags_which_beat_the_config() {
    let configured = "model = 'haiku'\neffort = 'low'\nunknown_key = 1";
    for (settings, options, expected) in [
        ("", &[][..], [Some("sonnet"), None]),
        (configured, &[], [Some("haiku"), Some("low")]),
        (configured, &["-m", "sonnet", "--effort", "medium"], [Some("sonnet"), Some("medium")]),
    ] {
        let project = with_config(settings);
        let claude = FakeAgent::claude(&project, ["<goto>OWN</goto>", DONE]);
        project.run(options).prints("done");
        let calls = claude.calls();
        let used = |call: usize| ["--model", "--effort"].map(|name| calls[call].option(name));
        assert_eq!([used(0), used(1)], [expected, [Some("opus"), Some("high")]]);
    }
}

#[test]
fn a_resume_keeps_the_settings_of_the_launch() {
    let project = with_config("model = 'haiku'\nbudget = 1");
    let claude =
        FakeAgent::claude(&project, [Reply::text("<goto>START</goto>").costing(2.0), DONE.into()]);
    project.run(&[]).exits(1).says("over its budget of $1");
    project.write(CONFIG, "[raymond]\nmodel = 'opus'\nbudget = 9");
    project.resume(&[]).exits(1).says("over its budget of $1");
    project.resume(&["--budget", "0"]).prints("done");
    assert_eq!(claude.calls()[1].option("--model"), Some("haiku"));
}

#[test]
fn a_bad_value_refuses_the_run_and_is_named() {
    for setting in ["budget = 'lots'", "timeout = -1", "no_wait = 1", "model ="] {
        let project = with_config(setting);
        let claude = FakeAgent::claude(&project, [DONE]);
        project.run(&[]).exits(1).says("config.toml").says(setting);
        assert!(claude.calls().is_empty());
    }
}

#[test]
fn a_misspelt_key_in_our_own_settings_is_named() {
    let project = with_config("");
    project.write("waypost.toml", "alowed_tools = []");
    project.run(&[]).exits(1).says("waypost.toml").says("alowed_tools");
}

#[test]
fn the_config_is_found_from_a_subfolder_and_places_the_task_folders() {
    let project = with_config("task_folder_pattern = '../work/{{workflow_id}}-{{agent_id}}'");
    project.write("sub/where/START.sh", r#"echo "<result>$RAYMOND_TASK_FOLDER</result>""#);
    let folder = project.path("work/r-main");
    let mut run = project.command(&["run", "where", "--run-id", "r"]);
    Finished::of(run.current_dir(project.path("sub"))).prints(folder.to_str().unwrap());
    assert!(folder.is_dir());
}
