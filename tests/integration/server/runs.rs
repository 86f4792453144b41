//! Starting, following, stopping and resuming a run.

use serde_json::{Value, json};

use super::FLOW;
use super::gate::Gate;
use crate::support::Project;
use crate::support::editor::{Editor, string};

const GREET: &str = "\
states:
  START:
    sh: touch started; echo '<print>hello</print><goto input=\"world\">END</goto>'
  END:
    sh: echo \"<result>bye $RAYMOND_INPUT</result>\"
";

#[test]
fn events_tell_the_run_in_order() {
    let project = Project::with(FLOW, GREET);
    let mut editor = Editor::start(&project);
    let run_id = editor.run(FLOW);
    let mut story = Vec::new();
    while story.last().is_none_or(|last: &String| !last.starts_with("run_ended")) {
        let event = editor.client.notification("waypost/runEvent", |it| it["type"] != "output");
        assert_eq!(event["run_id"], run_id);
        let words = ["type", "name", "text", "via", "result"].map(|key| event[key].as_str());
        story.push(words.into_iter().flatten().map(str::trim).collect::<Vec<_>>().join(" "));
    }
    let expected = [
        "run_started",
        "step_started START",
        "print hello",
        "step_finished START",
        "transition goto",
        "step_started END",
        "step_finished END",
        "transition result",
        "run_ended bye world",
    ];
    assert_eq!(story, expected);
}

#[test]
fn the_server_answers_while_a_run_goes_on() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let mut gate = Gate::reached(&project, &mut editor);
    editor.replace(FLOW, "states:", "nmae: x\nstates:");
    assert_eq!(editor.findings(FLOW), ["unknown-field nmae"]);
    assert_eq!(editor.completions(FLOW, "<goto>‸"), ["START", "HOLD"]);
    gate.open();
    assert_eq!(editor.result(), "through");
}

#[test]
fn a_client_without_a_plugin_sees_progress_and_messages() {
    let project = Project::new();
    let mut editor = Editor::with_progress(&project);
    let mut gate = Gate::reached(&project, &mut editor);
    let token = accept_progress(&mut editor);
    let mut progress = || editor.client.notification("$/progress", |it| it["token"] == token);
    assert_eq!(progress()["value"], json!({"kind": "begin", "title": FLOW, "cancellable": true}));
    assert_eq!(progress()["value"], json!({"kind": "report", "message": "HOLD"}));
    gate.open();
    assert_eq!(progress()["value"], json!({"kind": "end"}));

    editor.client.notification("window/logMessage", |it| it["message"] == "held");
    let shown = editor.client.notification("window/showMessage", |_| true);
    assert_eq!(shown["message"], format!("Run {} completed: through", gate.run_id));
}

fn accept_progress(editor: &mut Editor<'_>) -> Value {
    let request = editor.asked("window/workDoneProgress/create");
    editor.reply(&request, Value::Null);
    request["params"]["token"].clone()
}

#[test]
fn a_run_starts_in_the_innermost_workspace_folder() {
    let project = Project::with("app/flows/flow.yaml", GREET);
    let mut editor = Editor::start(&project);
    editor.run("app/flows/flow.yaml");
    editor.result();
    assert!(project.path("started").exists());

    let added = json!([{"uri": editor.uri("app"), "name": "app"}]);
    let change = json!({"event": {"added": added, "removed": []}});
    editor.client.notify("workspace/didChangeWorkspaceFolders", change);
    editor.run("app/flows/flow.yaml");
    editor.result();
    assert!(project.path("app/started").exists());
}

#[test]
fn state_and_input_choose_how_it_begins() {
    let project = Project::with(FLOW, GREET);
    let mut editor = Editor::start(&project);
    editor.try_run(FLOW, json!({"state": "END", "input": "日本"})).unwrap();
    assert_eq!(editor.result(), "bye 日本");
    assert!(!project.path("started").exists());
}

#[test]
fn a_dry_run_gives_the_plan_and_runs_nothing() {
    let project = Project::with(FLOW, GREET);
    let mut editor = Editor::start(&project);
    let reply = editor.try_run(FLOW, json!({"dryRun": true})).unwrap();
    assert_eq!(reply["plan"], project.waypost(&["run", FLOW, "--dry-run"]).exits(0).stdout);
    editor.quit();
    assert!(!project.path("started").exists() && !project.path(".waypost").exists());
}

#[test]
fn unsaved_changes_are_refused_until_saved() {
    let project = Project::with(FLOW, GREET);
    let mut editor = Editor::start(&project);
    editor.open_saved(FLOW);
    editor.replace(FLOW, "bye", "ciao");
    let refusal = editor.try_run(FLOW, json!({})).unwrap_err();
    assert!(refusal.contains("flow.yaml first: a run reads the saved file"), "{refusal}");
    editor.save(FLOW);
    editor.run(FLOW);
    assert_eq!(editor.result(), "ciao world");
}

#[test]
fn a_bom_and_line_ends_that_the_editor_hides_are_no_unsaved_change() {
    let project = Project::with(FLOW, &format!("\u{feff}{}", GREET.replace('\n', "\r\n")));
    let mut editor = Editor::start(&project);
    editor.open(FLOW, GREET);
    editor.run(FLOW);
    assert_eq!(editor.result(), "bye world");
}

#[test]
fn a_broken_file_is_refused_with_the_reason() {
    let project = Project::with(FLOW, &format!("{GREET}    timeout: soon\n"));
    let mut editor = Editor::start(&project);
    editor.open_saved(FLOW);
    let refusal = editor.try_run(FLOW, json!({})).unwrap_err();
    assert!(refusal.starts_with("cannot run") && refusal.contains("`timeout`"), "{refusal}");
    assert!(!project.path("started").exists());
}

#[test]
fn bad_commands_are_errors_that_name_the_fault() {
    let project = Project::with(FLOW, GREET);
    let mut editor = Editor::start(&project);
    for (command, argument, fault) in [
        ("waypost.fly", json!({}), "waypost.fly"),
        ("waypost.run", json!({}), "uri"),
        ("waypost.run", json!({"uri": editor.uri("absent.yaml")}), "absent.yaml"),
        ("waypost.run", json!({"uri": editor.uri(FLOW), "state": "MIDDLE"}), "MIDDLE"),
        ("waypost.cancel", json!({"runId": "unheard-of"}), "unheard-of"),
        ("waypost.resume", json!({"runId": "unheard-of"}), "unheard-of"),
        ("waypost.answer", json!({"runId": "unheard-of"}), "input"),
    ] {
        let message = editor.execute(command, argument).unwrap_err();
        assert!(message.contains(fault), "{command}: {message}");
    }
}

#[test]
fn a_failed_run_is_shown_and_resumes_once_the_fix_is_saved() {
    let project = Project::with(FLOW, &GREET.replace("sh: echo", "sh: exit 3; echo"));
    let mut editor = Editor::start(&project);
    editor.open_saved(FLOW);
    let run = json!({"runId": editor.run(FLOW)});
    let ended = editor.event("run_ended");
    assert_eq!((&ended["status"], &ended["line"]), (&json!("failed"), &json!(4)));
    let shown = editor.client.notification("window/showMessage", |it| it["type"] == 1);
    assert!(string(&shown["message"]).contains(&string(&ended["error"])), "{shown}");

    editor.replace(FLOW, "exit 3; ", "");
    let refusal = editor.execute("waypost.resume", run.clone()).unwrap_err();
    assert!(refusal.starts_with("save "), "{refusal}");
    editor.save(FLOW);
    editor.execute("waypost.resume", run).unwrap();
    assert_eq!(editor.result(), "bye world");
}

#[test]
fn a_run_that_began_at_one_state_is_not_resumed_while_another_is_unsaved() {
    let project = Project::with("flow/START.sh", "echo '<goto>END</goto>'");
    project.write("flow/END.sh", "exit 3; echo '<result>done</result>'");
    project.waypost(&["run", "flow/START", "--run-id", "r"]).exits(1);
    let mut editor = Editor::start(&project);
    editor.open("flow/END.sh", "echo '<result>done</result>'");
    let refusal = editor.execute("waypost.resume", json!({"runId": "r"})).unwrap_err();
    assert!(refusal.starts_with("save "), "{refusal}");
}

#[test]
fn cancel_ends_the_processes_and_resume_repeats_no_finished_step() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let mut gate = Gate::reached(&project, &mut editor);
    let run = json!({"runId": gate.run_id});
    editor.execute("waypost.cancel", run.clone()).unwrap();
    assert_eq!(editor.event("run_ended")["status"], "cancelled");
    gate.assert_processes_gone();

    assert_eq!(editor.execute("waypost.resume", run.clone()), Ok(run));
    assert_eq!(editor.result(), "through");
    assert_eq!(project.read("visits"), "start\nhold\nhold\n");
}

#[test]
fn cancelling_the_progress_cancels_the_run() {
    let project = Project::new();
    let mut editor = Editor::with_progress(&project);
    let mut gate = Gate::reached(&project, &mut editor);
    let token = accept_progress(&mut editor);
    editor.client.notify("window/workDoneProgress/cancel", json!({"token": token}));
    assert_eq!(editor.event("run_ended")["status"], "cancelled");
    gate.assert_processes_gone();
}

#[test]
fn a_live_run_cannot_be_resumed() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let mut gate = Gate::reached(&project, &mut editor);
    editor.execute("waypost.resume", json!({"runId": gate.run_id})).unwrap_err();
    project.waypost(&["resume", &gate.run_id]).exits(1).says(&gate.run_id);
    gate.open();
    assert_eq!(editor.result(), "through");
    assert_eq!(project.read("visits"), "start\nhold\n");
}

#[track_caller]
fn check_resumable_after(leave: impl FnOnce(&mut Editor<'_>)) {
    let project = Project::new();
    let mut editor = Editor::with_progress(&project);
    let mut gate = Gate::reached(&project, &mut editor);
    leave(&mut editor);
    assert_eq!(editor.exit_code(), Some(0));
    gate.assert_processes_gone();
    assert_eq!(project.waypost(&["resume", &gate.run_id]).exits(0).stdout, "through\n");
    assert_eq!(project.read("visits"), "start\nhold\nhold\n");
}

#[test]
fn quitting_the_editor_leaves_the_run_resumable() {
    check_resumable_after(|editor| editor.quit());
}

#[test]
fn losing_the_editor_leaves_the_run_resumable() {
    check_resumable_after(|editor| editor.client.hang_up());
}

#[test]
fn a_print_is_left_out_of_the_output() {
    let project = Project::new();
    let script = "echo 'so <print>once</print><result>done</result>'";
    project.write(FLOW, format!("states:\n  START:\n    sh: {script}\n"));
    let mut editor = Editor::start(&project);
    editor.run(FLOW);
    assert_eq!(editor.event("output")["text"], "so <result>done</result>\n");
    assert_eq!(editor.event("print")["text"], "once\n");
}
