use waypost_formats::Workflow;
use waypost_formats::bernstein::{Dag, Shell};

use crate::report::Report;

rule! {
    /// `{goal}` is filled in only in a `prompt`. In a command or a test it stays as typed.
    ///
    /// ```text
    /// name: flow
    /// description: A sample
    /// nodes:
    ///   - id: commit
    ///     command: git commit -m "{goal}"
    ///                             ^^^^^^
    /// ```
    "goal-in-command", Warning, Check::Bernstein(check)
}

fn check(workflow: &Workflow, dag: &Dag, report: &mut Report<'_>) {
    for Shell { text, .. } in dag.jobs().flat_map(|job| job.shell_texts()) {
        let locator = text.locator(&workflow.sources[0].text);
        for (at, goal) in text.match_indices("{goal}").filter(|&(at, _)| !text[..at].ends_with('$'))
        {
            report.add(
                locator.span(at..at + goal.len()).into(),
                "`{goal}` is filled in only in a `prompt`, and stays as typed here",
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn a_shell_variable_is_fine() {
        check(
            &RULE,
            r#"
name: flow
description: A sample
nodes:
  - {id: a, command: "make ${goal}"}
"#,
        );
    }
}
