use std::ops::Range;

use waypost_formats::rig::expression::{Operand, OperandKind, Operator};
use waypost_formats::rig::{self, Flow};
use waypost_formats::suggest::{Message, Suggestion, guess, one_of};
use waypost_formats::{Model, Workflow, bernstein};
use waypost_syntax::Text;

use crate::fix::suggested;
use crate::report::Report;
use crate::{Finding, Fix, Fixer};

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
    ///   - {name: deploy, command: make deploy, condition: test.status == 'sucess'}
    ///                                                                     ^^^^^^
    /// ```
    "unknown-status", Warning, Check::Workflow(check), fix: suggested, offer: each_status
}

/// How many of Bernstein's statuses, from the first, a node may end with.
const BERNSTEIN_ENDINGS: usize = 2;

fn check(workflow: &Workflow, report: &mut Report<'_>) {
    let mut judge = |text: &Text, range: Range<usize>, word: &str, known: &[&str], usual: usize| {
        if !known.contains(&word) {
            let span = text.locator(&workflow.sources[0].text).span(range);
            let usual = known[..usual].iter().copied();
            let message = format!("no status is `{word}`; use {}", one_of(usual.clone()));
            let suggestion = guess(word, usual).map(Suggestion::Replace);
            report.add(span.into(), Message::from(message).suggesting(suggestion));
        }
    };
    match &workflow.model {
        Model::Raymond(_) | Model::Roast(_) => {}
        Model::Bernstein(dag) => {
            for guard in dag.nodes.iter().flat_map(|node| node.guards()) {
                for (word, range) in
                    guard.condition.iter().flat_map(|condition| condition.statuses())
                {
                    judge(&guard.text, range, word, &bernstein::table::STATUSES, BERNSTEIN_ENDINGS);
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

fn each_status(fixer: &Fixer<'_>, finding: &Finding) -> Vec<Fix> {
    let usual = match fixer.workflow.model {
        _ if finding.suggestion.is_some() => &[][..],
        Model::Rig(_) => &rig::STATUSES,
        _ => &bernstein::table::STATUSES[..BERNSTEIN_ENDINGS],
    };
    usual.iter().filter_map(|status| fixer.rewrite(finding.location, status)).collect()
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
