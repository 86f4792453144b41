use waypost_formats::Workflow;
use waypost_formats::bernstein::Dag;

use crate::report::Report;

rule! {
    /// A role is one typo from one of Bernstein's. Any other role is accepted, as is one with a
    /// folder in the project's `templates/roles/`.
    ///
    /// ```text
    /// name: flow
    /// description: A sample
    /// nodes:
    ///   - {id: build, agent: bakend, prompt: Build it}
    ///                        ^^^^^^ did you mean `backend`?
    /// ```
    "unknown-role", Warning, Check::Bernstein(check)
}

fn check(_: &Workflow, dag: &Dag, report: &mut Report<'_>) {
    for &(span, meant) in &dag.misspelt_roles {
        report.add(span.into(), format!("this is not a known role; did you mean `{meant}`?"));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn a_project_has_roles_of_its_own() {
        check(
            &RULE,
            "
--- flow.yaml
name: flow
description: A sample
nodes:
  - {id: a, agent: backends, prompt: a}
  - {id: b, agent: dots, prompt: a}
--- templates/roles/backends/system_prompt.md
",
        );
    }
}
