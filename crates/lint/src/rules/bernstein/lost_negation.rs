use waypost_formats::Workflow;
use waypost_formats::bernstein::Dag;

use crate::report::Report;

rule! {
    /// YAML reads a leading `!` as a tag, so Bernstein's own runner drops it and runs the opposite
    /// test. waypost runs it as typed. Put the value in quotes.
    ///
    /// ```text
    /// name: flow
    /// description: A sample
    /// nodes:
    ///   - id: build
    ///     when: ! test -f built
    ///           ^
    ///     command: make
    /// ```
    "lost-negation", Warning, Check::Bernstein(check)
}

fn check(_: &Workflow, dag: &Dag, report: &mut Report<'_>) {
    for negation in dag.jobs().flat_map(|job| job.shell_texts()).filter_map(|shell| shell.negation)
    {
        report.add(
            negation.into(),
            "YAML takes this `!` for a tag, and Bernstein's own runner drops it; put the value in \
             quotes",
        );
    }
}
