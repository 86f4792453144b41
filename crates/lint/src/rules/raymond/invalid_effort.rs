use waypost_formats::fields::not_among;
use waypost_formats::raymond::table::EFFORTS;
use waypost_formats::raymond::{Backend, Scope, State};

use crate::report::Report;

rule! {
    /// The effort is not `low`, `medium` or `high`. A run passes it on to claude all the same.
    /// Under pi any level is accepted.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     prompt: <result>done</result>
    ///     effort: extreme
    ///             ^^^^^^^
    /// ```
    "invalid-effort", Error, Check::RaymondState(check)
}

fn check(scope: &Scope, state: &State, report: &mut Report<'_>) {
    if let (Backend::Claude, Some(effort)) = (&scope.manifest.backend, &state.policy.effort)
        && let Some(complaint) = not_among(&effort.text, EFFORTS)
    {
        report.add(state.at(effort.span), format!("`effort` {complaint}"));
    }
}
