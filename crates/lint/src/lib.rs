//! The lint rules. Each is one file under `rules/`, with its documentation, check and tests.

mod report;
mod rules;
#[cfg(test)]
mod testing;

pub use report::{Finding, Severity};
pub use rules::{RULES, Rule};
use waypost_formats::Workflow;

/// All that is wrong with a workflow, in the order of its files and text.
pub fn check(workflow: &Workflow) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in RULES {
        rule.run(workflow, &mut findings);
    }
    if workflow.format().refuses_any_error() {
        findings
            .iter_mut()
            .for_each(|finding| finding.is_fatal = finding.severity == Severity::Error);
    }
    // A fault in an anchored value turns up once for each alias.
    findings
        .sort_by(|a, b| (a.location, a.rule, &a.message).cmp(&(b.location, b.rule, &b.message)));
    findings.dedup();
    findings
}
