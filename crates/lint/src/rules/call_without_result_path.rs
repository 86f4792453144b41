use waypost_formats::Workflow;
use waypost_formats::outline::{EdgeKind, Endpoint};

use crate::report::Report;

rule! {
    /// A call or function enters a state from which no `result` can be reached, so the caller never
    /// goes on.
    ///
    /// ```text
    /// states:
    ///   START: {prompt: <call return="END">POLL</call>}
    ///                                      ^^^^
    ///   POLL: {prompt: <reset>POLL</reset>}
    ///   END: {prompt: <result>done</result>}
    /// ```
    "call-without-result-path", Warning, Check::Workflow(check)
}

fn check(workflow: &Workflow, report: &mut Report<'_>) {
    let outline = &workflow.outline;
    let mut calls = outline.edges.iter().filter(|edge| edge.kind == EdgeKind::Call).peekable();
    if calls.peek().is_none() {
        return;
    }
    let open = (0..outline.definitions.len()).filter(|&id| outline.definitions[id].is_open);
    let to_result = outline
        .graph(EdgeKind::stays_in_call)
        .reversed()
        .distances(outline.finishers().chain(open));
    for call in calls {
        if let Endpoint::Definition(callee) = call.to
            && to_result[callee].is_none()
        {
            let name = &outline.definitions[callee].name;
            report.add(
                call.location,
                format!("`{name}` never reaches a `result`, so this call cannot return"),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn only_the_callee_s_own_result_counts() {
        check(
            &RULE,
            r#"
states:
  START: {prompt: <call return="END">LONG</call> <call return="END">NESTED</call>}
                                                                    ^^^^^^
  LONG: {prompt: <ask next="FORK">?</ask>}
  FORK: {prompt: <fork next="END">START</fork>}
  NESTED: {prompt: <function return="NESTED">END</function>}
  END: {prompt: <result>a</result>}
"#,
        );
    }
}
