//! `interactive` nodes.

use super::{sorted_trace, with_nodes};
use crate::support::Finished;

const GATED: &str = "
    - {id: ship, interactive: true, when: echo when >> trace, command: echo ship >> trace}
    - {id: tell, depends_on: [ship], command: echo tell >> trace}";

#[track_caller]
fn asks_about(paused: Finished, node: &str) {
    assert_eq!(paused.exits(2).json()["asking"]["prompt"], format!("Run the node `{node}`?"));
}

#[test]
fn other_nodes_finish_and_then_each_answer_settles_one_gate_in_file_order() {
    let project = with_nodes(
        "
        - {id: late, depends_on: [free], interactive: true, command: echo late >> trace}
        - {id: early, interactive: true, command: echo early >> trace}
        - {id: also, interactive: true, command: echo also >> trace}
        - {id: free, command: echo free >> trace}",
    );
    asks_about(project.run(&["--jobs", "1"]), "late");
    assert_eq!(project.lines("trace"), ["free"]);
    asks_about(project.resume(&["--input", "yes"]), "early");
    asks_about(project.resume(&["--input", "yes"]), "also");
    project.resume(&["--input", "yes"]).exits(0);
    assert_eq!(project.lines("trace"), ["free", "late", "early", "also"]);
}

#[test]
fn a_missing_or_invalid_answer_repeats_the_question() {
    let project = with_nodes(GATED);
    asks_about(project.run(&[]), "ship");
    asks_about(project.resume(&[]), "ship");
    asks_about(project.resume(&["--input", "perhaps"]).says("`yes` or `no`"), "ship");
    project.resume(&["--input", " Y "]).exits(0);
    assert_eq!(project.lines("trace"), ["when", "ship", "tell"]);
}

#[test]
fn a_refusal_fails_the_node_and_a_resume_asks_again() {
    let project = with_nodes(GATED);
    project.run(&[]).exits(2);
    project.resume(&["--input", "no"]).exits(1).says("was not approved").says("skipped: tell");
    asks_about(project.resume(&[]), "ship");
    project.resume(&["--input", "yes"]).exits(0);
    assert_eq!(project.lines("trace"), ["when", "ship", "tell"]);
}

#[test]
fn a_refusal_stands_while_the_other_gates_are_answered() {
    let project = with_nodes(&format!(
        "{GATED}\n    - {{id: other, interactive: true, command: echo other >> trace}}"
    ));
    project.run(&[]).exits(2);
    asks_about(project.resume(&["--input", "no"]), "other");
    project.resume(&["--input", "yes"]).exits(1).says("node `ship` was not approved");
    assert_eq!(sorted_trace(&project), ["other", "when"]);
}

#[test]
fn on_ask_reject_refuses_without_pausing() {
    let project = with_nodes(GATED);
    project.run(&["--on-ask", "reject"]).exits(1).says("was not approved");
    assert_eq!(project.lines("trace"), ["when"]);
}

#[test]
fn a_node_that_is_left_out_asks_nothing() {
    let project = with_nodes(&GATED.replace("echo when >> trace", "exit 1"));
    project.run(&[]).exits(0);
    assert_eq!(project.lines("trace"), ["tell"]);
}

#[test]
fn one_approval_covers_every_iteration_and_a_resume_after_failure() {
    let project = with_nodes(
        "
        - id: a
          interactive: true
          command: test -e mended && printf b >> trace
          loop: {until: grep -q bb trace}",
    );
    project.run(&[]).exits(2);
    project.resume(&["--input", "yes"]).exits(1);
    project.write("mended", "");
    project.resume(&[]).exits(0);
    assert_eq!(project.read("trace"), "bb");
}
