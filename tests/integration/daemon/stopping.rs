use rustix::process::Signal;
use serde_json::json;

use super::{APPROVAL, Daemon, HELD, each};
use crate::support::Project;

/// A daemon whose run is in its first state.
fn holding(project: &Project) -> (Daemon, String) {
    let daemon = Daemon::start(project, &["--max-runs", "1"]);
    let run = daemon.launch("flow.yaml");
    project.wait_for("trace");
    (daemon, run)
}

#[test]
fn a_shutdown_parks_a_run_at_its_next_step() {
    let project = Project::with_states(HELD);
    let (daemon, run) = holding(&project);
    let events = daemon.events("/events");
    daemon.ask("POST /shutdown").is(202);
    daemon.post("/runs", json!({ "workflow_id": "flow.yaml" })).refuses(503, "stopping");
    project.write("go", "");
    let events = events.collect();
    let kinds = each(&events, "type");
    assert!(
        kinds.contains(&"shutdown_requested")
            && kinds.ends_with(&["workflow_paused", "shutdown_complete"]),
        "{kinds:?}"
    );
    daemon.process.finish().exits(0);
    assert_eq!(project.lines("trace"), ["start"]);
    Daemon::start(&project, &[]).until(&run, "completed");
    assert_eq!(project.lines("trace"), ["start", "end"]);
}

#[test]
fn a_parked_graph_or_list_goes_on_where_it_stopped() {
    let (first, second) =
        ("'echo start >> trace; until test -e go; do sleep 0.02; done'", "echo end >> trace");
    for workflow in [
        format!(
            "name: a\ndescription: d\nnodes:\n- {{id: a, command: {first}}}\n- {{id: b, depends_on: [a], command: {second}}}"
        ),
        format!(
            "name: a\nsteps:\n- {{name: a, command: {first}}}\n- {{name: b, command: {second}}}"
        ),
    ] {
        let project = Project::with("flow.yaml", &workflow);
        let (mut daemon, run) = holding(&project);
        daemon.process.signal(Signal::INT);
        daemon.process.wait_for_stderr("Stopping");
        project.write("go", "");
        daemon.process.finish().exits(0);
        assert_eq!(project.lines("trace"), ["start"]);
        Daemon::start(&project, &[]).until(&run, "completed");
        assert_eq!(project.lines("trace"), ["start", "end"]);
    }
}

#[test]
fn a_step_that_is_cut_short_is_done_again_and_the_queue_is_kept() {
    for signals in [&[Signal::KILL][..], &[Signal::TERM], &[Signal::INT, Signal::INT]] {
        let project = Project::with_states(HELD);
        let (mut daemon, run) = holding(&project);
        let queued = daemon.launch("flow.yaml");
        if let [first, _] = signals {
            daemon.process.signal(*first);
            daemon.process.wait_for_stderr("Stopping");
        }
        daemon.process.stop(*signals.last().unwrap());
        project.write("go", "");
        let daemon = Daemon::start(&project, &["--max-runs", "1"]);
        daemon.until(&run, "completed");
        daemon.until(&queued, "completed");
        assert_eq!(project.lines("trace"), ["start", "start", "end", "start", "end"]);
    }
}

#[test]
fn clean_cancels_what_was_unfinished_and_leaves_it_resumable() {
    let project = Project::with_states(HELD);
    project.write_states("ask.yaml", APPROVAL);
    let daemon = Daemon::start(&project, &[]);
    daemon.question(&daemon.launch("ask.yaml"));
    let run = daemon.launch("flow.yaml");
    project.wait_for("trace");
    daemon.process.stop(Signal::KILL);
    let daemon = Daemon::start(&project, &["--clean"]);
    assert_eq!(each(&daemon.get("/runs"), "status"), ["cancelled"; 2]);
    assert_eq!(daemon.get("/pending-asks"), json!([]));
    project.write("go", "");
    project.waypost(&["resume", &run[6..]]).exits(0);
}
