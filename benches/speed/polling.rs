//! Whether a long run grows in memory, or gets slow to resume. One sample, since it takes minutes.

use std::fs;
use std::time::Duration;

use crate::raymond;
use crate::scratch::{Scratch, time_process};
use crate::table::{Figure, Row};

pub(crate) fn measure(transitions: usize) -> Vec<Row> {
    let scratch = Scratch::with("flow.yaml", &raymond::polling(transitions));
    let run = time_process(scratch.waypost(&["run", "flow.yaml", "--run-id", "poll"]), 1, "");
    assert!(scratch.path("late").exists(), "the run failed before the end of the loop");
    scratch.write("go", "");
    let resume = time_process(scratch.waypost(&["resume", "poll"]), 0, &transitions.to_string());

    let mut rows = vec![
        Row::new(format!("poll {transitions} times"), run),
        Row::new("resume its last step", resume)
            .against("limit", Duration::from_secs(1))
            .target(1.0),
    ];
    match peak_memory(&scratch, "early").zip(peak_memory(&scratch, "late")) {
        Some((early, late)) => {
            rows.push(Row::new("its peak memory", late).against("after a tenth", early))
        }
        None => eprintln!("Peak memory is left out: it is read from Linux's /proc."),
    }
    rows
}

fn peak_memory(scratch: &Scratch, snapshot: &str) -> Option<Figure> {
    let status = fs::read_to_string(scratch.path(snapshot)).unwrap();
    let field =
        |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    assert_eq!(field("Name:")?, "waypost", "the script's parent should be the runner");
    field("VmHWM:")?.parse().ok().map(Figure::Kibibytes)
}
