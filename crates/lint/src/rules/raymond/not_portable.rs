use waypost_formats::raymond::{Scope, State};

use crate::report::Report;

rule! {
    /// waypost runs this, but the format's original tool does not: Raymond fails on `<<` in a
    /// prompt state.
    ///
    /// ```text
    /// x-quick: &quick {model: haiku}
    /// states:
    ///   START:
    ///     <<: *quick
    ///     ^^
    ///     prompt: <result>done</result>
    /// ```
    "not-portable", Warning, Check::RaymondState(check)
}

fn check(_: &Scope, state: &State, report: &mut Report<'_>) {
    if let Some(key) = state.merge_key.filter(|_| state.is_prompt()) {
        report.add(
            state.at(key),
            "Raymond's own runner fails on `<<` in a prompt state, though waypost runs it",
        );
    }
}
