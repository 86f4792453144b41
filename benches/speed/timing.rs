use std::array;
use std::time::{Duration, Instant};

pub(crate) fn time<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let outcome = work();
    (start.elapsed(), outcome)
}

/// The contenders take turns, so that a change in the machine's load falls on all alike. Each
/// times itself, which keeps its setup and checks off the clock.
pub(crate) fn medians<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let mut round = || contenders.each_mut().map(|contender| contender());
    let _warm_up = round();
    let mut samples: Vec<_> = (0..rounds).map(|_| round()).collect();
    array::from_fn(|index| {
        samples.sort_by_key(|round| round[index]);
        samples[rounds / 2][index]
    })
}
