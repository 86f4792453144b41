use waypost_formats::Workflow;
use waypost_formats::outline::{Resolution, Role};
use waypost_formats::raymond::Scope;

use crate::report::Report;

rule! {
    /// A name without an extension fits both a prompt and a script.
    ///
    /// ```text
    /// --- flow/START.md
    /// Then say <goto>CHECK</goto>.
    ///                ^^^^^ `CHECK.md` or `CHECK.sh`
    /// --- flow/CHECK.md
    /// <result>done</result>
    /// --- flow/CHECK.sh
    /// echo '<result>done</result>'
    /// ```
    "ambiguous-state-resolution", Error, Check::RaymondScope(check)
}

fn check(workflow: &Workflow, scope: &Scope, report: &mut Report<'_>) {
    for reference in
        workflow.outline.references.iter().filter(|reference| reference.role != Role::Mention)
    {
        if let Resolution::Ambiguous(ids) = &reference.resolution {
            report.add(
                reference.location,
                scope.describe_ambiguity(workflow.text_at(reference.location), ids),
            );
        }
    }
}
