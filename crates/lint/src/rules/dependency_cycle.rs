use std::collections::VecDeque;
use std::iter;

use rustc_hash::FxHashMap;
use waypost_formats::Workflow;
use waypost_formats::outline::{Dependency, Outline, cycles_among};

use crate::Severity;
use crate::report::Report;

rule! {
    /// Nodes or steps wait for one another, so none of them can go first. A cycle with a
    /// conditional edge on it is a warning.
    ///
    /// ```text
    /// name: flow
    /// description: A sample
    /// nodes:
    ///   - {id: build, command: make, depends_on: [test]}
    ///                                             ^^^^ `build` → `test` → `build`
    ///   - {id: test, command: make test, depends_on: [build]}
    /// ```
    "dependency-cycle", Error, Check::Workflow(check)
}

fn check(workflow: &Workflow, report: &mut Report<'_>) {
    let outline = &workflow.outline;
    for cycle in cycles_among(outline.dependencies.iter()) {
        let certain = cycles_among(cycle.iter().filter(|wait| !wait.is_conditional));
        for cycle in &certain {
            report.add(cycle[0].location, describe(cycle, outline));
        }
        if certain.is_empty() {
            report.add(cycle[0].location, describe(&cycle, outline)).severity = Severity::Warning;
        }
    }
}

/// Names the hops of the shortest way round from the first dependency.
fn describe(cycle: &[Dependency], outline: &Outline) -> String {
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
    format!("this {} waits for itself: {}", outline.noun, hops.join(" → "))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn each_cycle_is_reported_once() {
        check(
            &RULE,
            "
name: flow
description: A sample
nodes:
  - {id: a, command: ls, depends_on: [c]}
                                      ^ `a` → `c` → `b` → `a`
  - {id: b, command: ls, depends_on: [a, c]}
  - {id: c, command: ls, depends_on: [b]}
  - {id: d, command: ls, depends_on: [c, d]}
                                         ^ `d` → `d`
",
        );
    }

    #[test]
    fn a_nested_step_stands_for_its_holder() {
        check(
            &RULE,
            "
name: flow
steps:
  - name: fan
    steps:
      - {name: a, command: ls, depends_on: [b, later]}
                                               ^^^^^ `fan` → `later` → `fan`
      - {name: b, command: ls}
  - {name: later, command: ls, depends_on: b}
",
        );
    }
}
