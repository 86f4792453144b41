//! Many short runs, across a kill.

#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::Signal;
use serde_json::json;

use super::{Daemon, each};
use crate::support::{Project, wait_until};

const RUNS: usize = 1000;
const AT_ONCE: usize = 50;

/// Each run waits at a lock that the test holds, so that the queue fills up first.
const STATES: &str = r#"
  START: {sh: 'echo $RAYMOND_INPUT >> begun; flock -s gate true; echo "<goto input=\"$RAYMOND_INPUT\">END</goto>"'}
  END: {sh: 'echo $RAYMOND_INPUT >> ended; echo "<result>$RAYMOND_INPUT</result>"'}"#;

#[derive(Debug)]
struct Usage {
    kibibytes: usize,
    threads: usize,
    descriptors: usize,
}

impl Usage {
    fn of(daemon: &Daemon) -> Self {
        let folder = format!("/proc/{}", daemon.process.id());
        let status = fs::read_to_string(format!("{folder}/status")).unwrap();
        let number = |key| {
            status.split_once(key).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
        };
        let descriptors = fs::read_dir(format!("{folder}/fd")).unwrap().count();
        Self { kibibytes: number("VmRSS:"), threads: number("Threads:"), descriptors }
    }
}

#[test]
#[ignore = "takes both cores for a minute, and needs flock"]
fn a_thousand_runs_survive_a_kill_in_flat_memory() {
    let (project, began) = (Project::with_states(STATES), Instant::now());
    let start = || Daemon::start(&project, &["--max-runs", &AT_ONCE.to_string()]);
    let gate = fs::File::create(project.path("gate")).unwrap();
    gate.lock().unwrap();
    let daemon = start();
    let launch = |number: usize| {
        daemon.order(json!({ "workflow_id": "flow.yaml", "input": number.to_string() }))
    };
    let mut runs: BTreeSet<_> = (0..AT_ONCE).map(launch).collect();
    wait_until("every slot is taken", || project.lines("begun").len() == AT_ONCE);
    let none_queued = Usage::of(&daemon);
    runs.extend((AT_ONCE..RUNS).map(launch));
    let all_queued = Usage::of(&daemon);
    assert_eq!((runs.len(), project.lines("begun").len()), (RUNS, AT_ONCE));
    assert!(all_queued.threads < none_queued.threads + 10, "{all_queued:?}");
    assert!(all_queued.descriptors < none_queued.descriptors + 10, "{all_queued:?}");
    let launched = began.elapsed();
    gate.unlock().unwrap();
    // The most memory that is used on the way to so many ended runs.
    let peak_until = |daemon: &Daemon, count| {
        let mut peak = 0;
        wait_until(&format!("{count} runs have ended"), || {
            peak = peak.max(Usage::of(daemon).kibibytes);
            thread::sleep(Duration::from_millis(20));
            project.lines("ended").into_iter().collect::<BTreeSet<_>>().len() >= count
        });
        peak
    };
    peak_until(&daemon, 200);
    daemon.process.stop(Signal::KILL);
    let daemon = start();
    let peaks = [400, 600, 800, RUNS].map(|count| peak_until(&daemon, count));
    runs.iter().for_each(|run| drop(daemon.until(run, "completed")));
    let all = daemon.get("/runs");
    let results: BTreeSet<usize> =
        each(&all, "result").iter().map(|it| it.parse().unwrap()).collect();
    assert_eq!(results, (0..RUNS).collect());
    // Only a step that the kill cut short is done twice.
    let repeats = project.lines("begun").len() + project.lines("ended").len() - 2 * RUNS;
    assert!(repeats <= AT_ONCE, "{repeats}");
    println!(
        "launched in {launched:.1?}, done in {:.1?}, {repeats} steps repeated\n\
         none queued: {none_queued:?}\nall queued: {all_queued:?}\npeak KiB by 200 runs: {peaks:?}",
        began.elapsed()
    );
    assert!(all_queued.kibibytes < none_queued.kibibytes * 6 / 5 && peaks[3] < peaks[0] * 6 / 5);
}
