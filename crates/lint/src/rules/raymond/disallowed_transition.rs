use waypost_formats::raymond::{Lookup, Scope, State};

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
    if policy.rules.is_empty() || policy.force_implicit.is_some() || state.is_faulty {
        return;
    }
    for tag in state.tags.iter().filter(|tag| !tag.kind.leaves_scope()) {
        let Some(target) = tag
            .target
            .as_ref()
            .filter(|target| !matches!(scope.lookup(&target.text), Lookup::Missing))
        else {
            continue;
        };
        if !policy.allows(tag.kind, |key, agrees| key != "target" || agrees(&target.text)) {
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
