//! What tower-lsp gets wrong, or lets a server get wrong.

use serde_json::{Value, json};

use super::questions::{ASK, SHOW_QUESTION};
use super::{CLEAN, FLOW};
use crate::support::Project;
use crate::support::editor::{DIAGNOSTICS, Editor};

#[test]
fn a_request_right_behind_a_burst_of_edits_sees_them_all() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open(FLOW, CLEAN);
    let mut name = "REVIEW".to_owned();
    for letter in ('a'..='z').cycle().take(200) {
        let end = editor.text(FLOW).rfind(&name).unwrap() + name.len();
        editor.edit(FLOW, &[(end..end, &letter.to_string())]);
        name.push(letter);
    }
    assert_eq!(editor.completions(FLOW, "<goto>‸"), ["START", &name]);
}

#[test]
fn exit_ends_the_process_while_stdin_is_open() {
    let project = Project::new();
    Editor::start(&project).quit();

    let mut never_shut_down = Editor::start(&project);
    never_shut_down.client.send(json!({"method": "exit"}));
    assert_eq!(never_shut_down.exit_code(), Some(1));
}

#[test]
fn shutdown_and_exit_take_null_params() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    assert_eq!(editor.client.request("shutdown", Value::Null), Ok(Value::Null));
    editor.client.notify("exit", Value::Null);
    assert_eq!(editor.exit_code(), Some(0));
}

#[test]
fn a_reply_that_comes_after_its_run_has_ended_is_harmless() {
    let project = Project::with(FLOW, ASK);
    let mut editor = Editor::with_progress(&project);
    let run_id = editor.run(FLOW);
    let progress = editor.asked("window/workDoneProgress/create");
    let question = editor.asked(SHOW_QUESTION);
    editor.execute("waypost.cancel", json!({"runId": run_id})).unwrap();
    editor.event("run_ended");

    editor.reply(&question, json!({"title": "yes"}));
    editor.reply(&progress, Value::Null);
    editor.client.notification("$/progress", |it| it["value"]["kind"] == "end");
    editor.quit();
}

#[test]
fn the_clients_own_spelling_of_a_uri_is_echoed() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let uri = editor.uri("c:d@e.yaml").replace("c:d@e", "c%3Ad%40e").replace("%C3%A9", "%c3%a9");
    editor.open_as(&uri, &format!("nmae: x\n{CLEAN}"));
    assert_eq!(editor.client.notification(DIAGNOSTICS, |_| true)["uri"], uri);

    let document = json!({"textDocument": {"uri": uri}});
    let in_goto = json!({"textDocument": {"uri": uri}, "position": {"line": 4, "character": 24}});
    assert_eq!(editor.client.request("textDocument/definition", in_goto).unwrap()[0]["uri"], uri);
    let lenses = editor.client.request("textDocument/codeLens", document.clone()).unwrap();
    assert_eq!(lenses[0]["command"]["arguments"][0]["uri"], uri);

    editor.client.notify("textDocument/didClose", document);
    let cleared = editor.client.notification(DIAGNOSTICS, |_| true);
    assert_eq!(cleared, json!({"uri": uri, "diagnostics": []}));
}

#[test]
fn a_script_cannot_touch_the_protocol_through_stdin_or_stdout() {
    let text = r#"
states:
  START:
    sh: |
      printf 'Content-Length: 9999\r\n\r\nnoise\n'
      echo "<result>read [$(cat)]</result>"
"#;
    let project = Project::with(FLOW, text);
    let mut editor = Editor::start(&project);
    editor.run(FLOW);
    assert_eq!(editor.lenses(FLOW)[0]["command"]["title"], "▶ Run");
    assert_eq!(editor.result(), "read []");
    editor.quit();
}
