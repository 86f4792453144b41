use std::array;
use std::time::{Duration, Instant};

pub(crate) fn time<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let outcome = work();
    (start.elapsed(), outcome)
}

/// Of as many rounds as are quickly had: 21 of a millisecond, 3 of a tenth of a second, or one of
/// half a second.
pub(crate) fn median(mut work: impl FnMut() -> Duration) -> Duration {
    let first = work();
    if first > Duration::from_millis(500) {
        return first;
    }
    let rounds = (Duration::from_millis(60).div_duration_f64(first) as usize).clamp(3, 21);
    medians(rounds, [&mut work])[0]
}

/// The contenders take turns, so that a change in the machine's load falls on all alike. Each
/// times itself, which keeps its setup and checks off the clock.
pub(crate) fn medians<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let mut samples: Vec<_> = (0..rounds).map(|_| contenders.each_mut().map(|it| it())).collect();
    array::from_fn(|index| {
        samples.sort_by_key(|round| round[index]);
        samples[rounds / 2][index]
    })
}
