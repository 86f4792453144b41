//! Whether a long run grows in memory, or gets slow to resume. One sample, since it takes minutes.

use std::time::Duration;

use crate::raymond;
use crate::scratch::{Scratch, memory, time_process};
use crate::table::{Case, Goal};

pub(crate) fn measure(case: Case<'_>) {
    let scratch = Scratch::with("flow.yaml", &raymond::polling(case.size));
    time_process(scratch.waypost(&["run", "flow.yaml", "--run-id", "poll"]), 1, "");
    let [early, late] = ["early", "late"].map(|snapshot| {
        let status = scratch.read(snapshot);
        assert!(status.starts_with("Name:\twaypost"), "the script's parent should be the runner");
        memory(&status, "VmHWM:")
    });
    let late = ("Peak memory after 100,000 transitions", late);
    case.compare(late, ("that after 10,000", early), Goal::Within(1.1));

    scratch.write("go", "");
    let resume = time_process(scratch.waypost(&["resume", "poll"]), 0, &case.size.to_string());
    let limit = ("a second", Duration::from_secs(1));
    case.compare(("Resume after 100,000 transitions", resume), limit, Goal::Within(1.0));
}
