//! What the executor and its journal add to the cost of starting scripts.

use crate::raymond;
use crate::scratch::{Scratch, time_process};
use crate::table::Row;
use crate::timing::medians;

pub(crate) fn measure(scripts: usize) -> Vec<Row> {
    let chain = raymond::chain(scripts);
    let bash_loop =
        format!("for ((n = 0; n < {scripts}; n++)); do bash -c true || exit; done; echo $n");
    // Fresh each time, so that a run also pays for making the store.
    let project = || Scratch::with("flow.yaml", &chain);
    let mut run = || time_process(project().waypost(&["run", "flow.yaml"]), 0, "done");
    let mut bash =
        || time_process(project().program("bash", &["-c", &bash_loop]), 0, &scripts.to_string());
    let [run, bash] = medians(9, [&mut run, &mut bash]);
    vec![
        Row::new(format!("run {scripts} script states"), run)
            .against("bash loop", bash)
            .target(1.15),
    ]
}
