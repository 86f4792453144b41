//! Spells out a cycle for a message.

use std::collections::VecDeque;
use std::iter;

use rustc_hash::FxHashMap;
use waypost_formats::outline::{Dependency, Outline};

/// Names the hops of the shortest way round from the first dependency.
pub(crate) fn around(cycle: &[Dependency], outline: &Outline) -> String {
    const MOST_HOPS: usize = 12;
    let mut waiting_on = FxHashMap::<_, Vec<_>>::default();
    cycle.iter().for_each(|wait| waiting_on.entry(wait.on).or_default().push(wait.dependent));
    // Going backwards from the start gives each definition its next hop towards it.
    let Dependency { dependent: start, on: second, .. } = cycle[0];
    let (mut next_hop, mut queue) = (FxHashMap::default(), VecDeque::from([start]));
    while let Some(hop) = queue.pop_front() {
        queue.extend(
            waiting_on[&hop]
                .iter()
                .filter(|&&earlier| *next_hop.entry(earlier).or_insert(hop) == hop),
        );
        waiting_on.insert(hop, Vec::new());
    }
    let way_back = iter::successors(Some(second), |&hop| (hop != start).then(|| next_hop[&hop]));
    let mut hops: Vec<_> = iter::once(start)
        .chain(way_back)
        .map(|hop| format!("`{}`", outline.definitions[hop].name))
        .collect();
    if hops.len() > MOST_HOPS {
        hops.splice(MOST_HOPS - 2..hops.len() - 1, ["…".to_owned()]);
    }
    hops.join(" → ")
}
