use rustc_hash::FxHashMap;
use waypost_formats::raymond::{Lookup, Scope, State, same_state, split_extension};

use crate::report::Report;

rule! {
    /// The prompt shows a tag that the state's own rules forbid, so a model that obeys the prompt
    /// is rejected.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     prompt: On success <goto>END</goto>, otherwise <reset>START</reset>.
    ///                                                           ^^^^^
    ///     allowed_transitions: [{tag: goto, target: END.md}]
    ///   END: {prompt: <result>done</result>}
    /// ```
    "disallowed-transition", Warning, Check::RaymondState(check)
}

fn check(scope: &Scope, state: &State, report: &mut Report<'_>) {
    let policy = &state.policy;
    if state.tags.is_empty()
        || policy.rules.is_empty()
        || policy.force_implicit.is_some()
        || state.is_faulty
    {
        return;
    }
    // A hub may have a rule for every state, so the usual case must not read them all.
    let by_name: FxHashMap<_, _> = policy
        .rules
        .iter()
        .filter_map(|rule| {
            Some((
                (rule.kind, split_extension(&rule.target.as_ref()?.text).0),
                rule.target.as_ref()?,
            ))
        })
        .collect();
    for tag in state.tags.iter().filter(|tag| !tag.kind.leaves_scope()) {
        let Some(target) = tag
            .target
            .as_ref()
            .filter(|target| !matches!(scope.lookup(&target.text), Lookup::Missing))
        else {
            continue;
        };
        let has_own_rule = by_name
            .get(&(tag.kind, split_extension(&target.text).0))
            .is_some_and(|named| same_state(&named.text, &target.text));
        if !has_own_rule
            && !policy.allows(tag.kind, |key, agrees| key != "target" || agrees(&target.text))
        {
            let message = format!(
                "no rule in `allowed_transitions` allows `{}` to `{}`",
                tag.kind.name(),
                target.text
            );
            report.add(state.at(target.span), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn examples_and_forced_states_are_left_alone() {
        check(
            &RULE,
            "
states:
  START: {prompt: <goto>NAME</goto> <goto>A</goto>, allowed_transitions: [{tag: goto}]}
  A:
    prompt: Explain <reset>A</reset>.
    force_implicit: true
    allowed_transitions: [{tag: goto, target: START}]
",
        );
    }
}
