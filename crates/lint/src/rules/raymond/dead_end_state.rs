use waypost_formats::raymond::{Scope, State};

use crate::report::Report;

rule! {
    /// A prompt has no rules and shows no tag, so nothing tells the model how to leave the state,
    /// and the run fails there.
    ///
    /// ```text
    /// states:
    ///   START: {prompt: Think it over.}
    ///   ^^^^^
    /// ```
    "dead-end-state", Warning, Check::RaymondState(check)
}

fn check(_: &Scope, state: &State, report: &mut Report<'_>) {
    if state.transitions().is_empty() && !state.is_open() {
        let message = format!(
            "`{}` has no way out; add `allowed_transitions`, or show a tag such as \
             `<result>done</result>`",
            state.name
        );
        report.add(state.location, message);
    }
}
