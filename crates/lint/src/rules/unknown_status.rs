use std::ops::Range;

use waypost_formats::rig::expression::{Operand, OperandKind, Operator};
use waypost_formats::rig::{self, Flow};
use waypost_formats::suggest::one_of;
use waypost_formats::{Model, Workflow, bernstein};
use waypost_syntax::Text;

use crate::report::Report;

rule! {
    /// A status is compared with a word that no status is, so the comparison always goes the same
    /// way. Rig's are `success`, `error`, `skipped`, `running` and `pending`. A Bernstein node ends
    /// as `done` or `failed`.
    ///
    /// ```text
    /// name: flow
    /// steps:
    ///   - {name: test, command: make test}
    ///   - {name: report, command: make report, condition: test.status == 'failed'}
    ///                                                                     ^^^^^^
    /// ```
    "unknown-status", Warning, Check::Workflow(check)
}

fn check(workflow: &Workflow, report: &mut Report<'_>) {
    let mut judge = |text: &Text, range: Range<usize>, word: &str, known: &[&str], usual: usize| {
        if !known.contains(&word) {
            let span = text.locator(&workflow.sources[0].text).span(range);
            report.add(
                span.into(),
                format!("no status is `{word}`; use {}", one_of(known[..usual].iter().copied())),
            );
        }
    };
    match &workflow.model {
        Model::Raymond(_) | Model::Roast(_) => {}
        Model::Bernstein(dag) => {
            for guard in dag.nodes.iter().flat_map(|node| node.guards()) {
                for (word, range) in
                    guard.condition.iter().flat_map(|condition| condition.statuses())
                {
                    judge(&guard.text, range, word, &bernstein::table::STATUSES, 2);
                }
            }
        }
        Model::Rig(flow) => {
            for guard in flow.steps.iter().filter_map(|step| step.condition.as_ref()) {
                for literal in
                    guard.expression.tests().into_iter().filter_map(|(left, comparison)| {
                        compared_with_status(flow, left, comparison?)
                    })
                {
                    judge(
                        &guard.text,
                        literal.range.clone(),
                        &literal.text,
                        &rig::STATUSES,
                        rig::STATUSES.len(),
                    );
                }
            }
        }
    }
}

/// A saved value may have a `status` of its own, so only a step's name counts.
fn compared_with_status<'a>(
    flow: &Flow,
    left: &'a Operand,
    (operator, right): &'a (Operator, Operand),
) -> Option<&'a Operand> {
    let is_status = |side: &Operand| {
        side.kind == OperandKind::Path
            && side.text.strip_suffix(".status").is_some_and(|name| flow.by_name.contains_key(name))
    };
    let other = if is_status(left) { right } else { Some(left).filter(|_| is_status(right))? };
    let is_literal = other.kind != OperandKind::Path && !other.text.contains("${");
    (is_literal && matches!(operator, Operator::Equal | Operator::NotEqual)).then_some(other)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn in_a_bernstein_list_too() {
        check(
            &RULE,
            r#"
name: flow
phases: [build, check]
nodes:
  a: {phase: build, role: qa, retry: {until: "status in ('failed', 'error') or result == 'x'"}}
                                                                    ^^^^^
"#,
        );
    }
}
