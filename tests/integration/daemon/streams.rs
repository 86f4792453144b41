use serde_json::Value;

use super::{APPROVAL, Daemon, HELD};
use crate::support::{Project, RUN};

/// The starts and ends among the events, each with its state.
fn milestones(events: impl Iterator<Item = Value>) -> Vec<String> {
    let events =
        events.filter(|it| it["StateName"].is_string() || it["type"] == "workflow_completed");
    events
        .map(|it| {
            format!("{} {}", it["type"].as_str().unwrap(), it["StateName"].as_str().unwrap_or("-"))
        })
        .collect()
}

#[test]
fn a_runs_stream_tells_of_each_step_once_whenever_it_is_joined() {
    let project = Project::with_states(APPROVAL);
    let daemon = Daemon::start(&project, &[]);
    let run = daemon.launch("flow.yaml");
    let join = || daemon.events(&format!("{run}/output"));
    let early = join();
    daemon.question(&run);
    let midway = join();
    daemon.answer(&run, "yes");
    daemon.until(&run, "completed");
    let expected = [
        "state_started START",
        "state_completed START",
        "state_started START",
        "agent_ask_resumed START",
        "state_started DONE",
        "state_completed DONE",
        "workflow_completed -",
    ];
    assert_eq!([early, midway, join()].map(milestones), [expected; 3]);
}

#[test]
fn a_command_line_run_is_followed_through_its_record() {
    let project = Project::with_states(HELD);
    let _running = project.spawn(RUN);
    project.wait_for("trace");
    let daemon = Daemon::start(&project, &[]);
    let mut events = daemon.events("/runs/r/output");
    assert_eq!(events.next().unwrap()["StateName"], "START");
    project.write("go", "");
    let rest = [
        "state_completed START",
        "state_started END",
        "state_completed END",
        "workflow_completed -",
    ];
    assert_eq!(milestones(events), rest);
}

#[test]
fn a_reader_that_does_not_read_stalls_no_run_and_is_told_what_it_missed() {
    let flood = "head -c 48000000 /dev/zero | tr '\\0' x >&2; echo '<result></result>'";
    let project = Project::with_states(&format!("\n  START:\n    sh: {flood}"));
    let daemon = Daemon::start(&project, &[]);
    let mut events = daemon.events("/events");
    daemon.until(&daemon.launch("flow.yaml"), "completed");
    assert!(events.any(|event| event["type"] == "events_missed"));
}
