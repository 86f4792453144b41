//! Parallel branches, joins, and events between them.

use serde_json::json;

use super::{question, with_steps};
use crate::support::FakeAgent;

#[test]
fn branches_run_at_once_and_report_in_file_order() {
    let project = with_steps(
        "
        - name: both
          save_as: report
          steps:
            - {name: late, command: 'until [ -e go ]; do sleep 0.02; done; echo L'}
            - {name: early, command: touch go; echo E}",
    );
    let expected = json!([
        {"name": "late", "output": "L", "success": true},
        {"name": "early", "output": "E", "success": true},
    ]);
    assert_eq!(project.run(&[]).exits(0).json(), expected);
}

#[test]
fn a_failed_branch_lets_the_others_finish_and_a_join_gathers_them() {
    let project = with_steps(
        "
        - name: checks
          on_failure: gather
          steps:
            - {name: bad, command: echo B; exit 1, save_as: bad}
            - {name: good, command: echo G, save_as: good}
            - {name: after, transform: 'saw ${good}', depends_on: good, save_as: after}
        - {name: gather, type: join, save_as: all}",
    );
    project.run(&[]).prints(r#"{"bad":"B","good":"G","after":"saw G"}"#);
}

#[test]
fn a_branch_forks_the_conversation_and_leaves_it_as_it_was() {
    let project = with_steps(
        "
        - {name: before, prompt: Read}
        - {name: aside, steps: [{name: branch, prompt: Muse}]}
        - {name: after, prompt: Decide}",
    );
    let claude = FakeAgent::claude(&project, ["read", "mused", "decided"]);
    project.run(&[]).exits(0);
    assert_eq!(claude.conversations(), ["new", "fork s1", "continue s1"]);
}

#[test]
fn gates_and_waits_are_asked_one_at_a_time_after_the_other_branches() {
    let project = with_steps(
        "
        - name: all
          steps:
            - {name: legal, gate: Legal?}
            - {name: budget, gate: Budget?}
            - {name: wait, type: wait_event, event: signed, save_as: signer}
            - {name: work, command: echo work >> trace}
        - {name: end, transform: 'by ${signer}'}",
    );
    assert_eq!(question(project.run(&[])), "Legal?");
    assert_eq!(project.lines("trace"), ["work"]);
    assert_eq!(question(project.resume(&["--input", "yes"])), "Budget?");
    assert!(question(project.resume(&["--input", "yes"])).contains("`signed`"));
    project.resume(&["--input", "Ada"]).prints("by Ada");
    assert_eq!(project.lines("trace"), ["work"]);
}

#[test]
fn a_wait_gets_the_event_of_another_branch() {
    let project = with_steps(
        "
        - name: both
          steps:
            - {name: wait, type: wait_event, event: build.*, save_as: got}
            - {name: build, command: echo v2, save_as: version}
            - {name: tell, type: emit, event: build.done, data: {v: '${version}'}, depends_on: \
         build}
        - {name: end, transform: '${got.v}'}",
    );
    project.run(&[]).prints("v2");
}

#[test]
fn events_are_taken_once_and_oldest_first_also_across_a_resume() {
    let project = with_steps(
        "
        - {name: one, type: emit, event: tick, data: old}
        - {name: two, type: emit, event: tick, data: new}
        - {name: first, type: wait_event, event: tick, save_as: a}
        - {name: pause, type: gate}
        - {name: second, type: wait_event, event: tick, save_as: b}
        - {name: third, type: wait_event, event: tick, timeout_ms: 50}
        - {name: end, transform: '${a} ${b} ${third.status}'}",
    );
    project.run(&[]).exits(2);
    project.resume(&["--input", "yes"]).prints("old new error");
}
