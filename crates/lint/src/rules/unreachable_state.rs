use waypost_formats::Workflow;

use crate::report::Report;

rule! {
    /// No path leads from the entry to this state. The rule is silent when a reachable state could
    /// go anywhere, as one with a computed target can.
    ///
    /// ```text
    /// states:
    ///   START: {prompt: <result>done</result>}
    ///   OLD: {prompt: <goto>START</goto>}
    ///   ^^^
    /// ```
    "unreachable-state", Warning, Check::Outline(check)
}

fn check(workflow: &Workflow, report: &mut Report<'_>) {
    let outline = &workflow.outline;
    let Some(&entry) = outline.entries.first() else { return };
    let mut is_reached = vec![false; outline.definitions.len()];
    outline.within_reach_of(entry).into_iter().for_each(|id| is_reached[id] = true);
    for (definition, _) in
        outline.definitions.iter().zip(is_reached).filter(|(_, is_reached)| !is_reached)
    {
        let (name, entry) = (&definition.name, &outline.definitions[entry].name);
        report.add(definition.location, format!("no path leads from `{entry}` to `{name}`"));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn every_kind_of_edge_counts() {
        check(
            &RULE,
            r#"
states:
  START: {prompt: <call return="A">B</call> <fork next="C">D</fork>}
  A: {prompt: <ask next="E" timeout="1h" timeout_next="F">?</ask>}
  B: {prompt: b}
  C: {prompt: c}
  D: {prompt: d}
  E: {prompt: e}
  F: {prompt: f}
"#,
        );
    }

    #[test]
    fn an_open_state_may_lead_anywhere() {
        check(
            &RULE,
            "
states:
  START: {sh: python3 route.py}
  END: {prompt: a}
",
        );
        check(
            &RULE,
            "
states:
  START: {prompt: a, allowed_transitions: [{tag: goto}]}
  END: {prompt: a}
",
        );
        check(
            &RULE,
            r#"
states:
  START:
    prompt: "<goto>EN
  END: {prompt: a}
"#,
        );
    }

    #[test]
    fn an_open_state_that_is_never_reached_changes_nothing() {
        check(
            &RULE,
            "
states:
  START: {prompt: a}
  LOST: {sh: python3 route.py}
  ^^^^
",
        );
    }
}
