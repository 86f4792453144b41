//! Runs tasks that wait for one another, each the moment that its own waits are over.

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use crate::seam::Halt;

/// `dependents` lists, for each task, those that wait for it. `run` says whether they may go on.
/// Gives the tasks that never started. After a halt, all that can still go on is left to.
pub(crate) async fn run_when_ready(
    dependents: &[Vec<usize>],
    run: impl AsyncFn(usize) -> Result<bool, Halt>,
) -> Result<Vec<usize>, Halt> {
    let mut waits = vec![0_usize; dependents.len()];
    dependents.iter().flatten().for_each(|&dependent| waits[dependent] += 1);
    let start = |task| run(task).map(move |ended| (task, ended));
    let mut running: FuturesUnordered<_> =
        (0..waits.len()).filter(|&task| waits[task] == 0).map(&start).collect();
    let mut halt = None;
    while let Some((task, ended)) = running.next().await {
        match ended {
            Ok(true) => {
                for &dependent in &dependents[task] {
                    waits[dependent] -= 1;
                    running.extend((waits[dependent] == 0).then(|| start(dependent)));
                }
            }
            Ok(false) => {}
            Err(reason) => halt = Some(reason.graver(halt)),
        }
    }
    halt.map_or_else(|| Ok((0..waits.len()).filter(|&task| waits[task] > 0).collect()), Err)
}
