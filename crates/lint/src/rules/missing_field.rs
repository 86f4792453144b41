use waypost_formats::Format;
use waypost_formats::fault::FaultKind;
use waypost_formats::raymond::Language;

use crate::fix::edit;
use crate::layout::Item;
use crate::{Finding, Fix, Fixer};

rule! {
    /// Something required is not there: `states`, a state's prompt or script, or a rule's `tag`.
    /// Null, `""` and `[]` count as not there.
    ///
    /// In Roast: a cog's block or `run:`, anything at all in a scope, or the unnamed `execute`.
    ///
    /// ```text
    /// states:
    ///   START:
    ///   ^^^^^ needs a `prompt`
    ///     model: haiku
    /// ```
    ///
    /// ```text
    /// START:
    /// ^^^^^ under a `states:` key
    ///   prompt: <result>done</result>
    /// ```
    "missing-field", Error, Check::Faults(FaultKind::MissingField), fix: wrap_states
}

/// Puts states that stand at the top level under `states:`.
fn wrap_states(fixer: &Fixer<'_>, _: &Finding) -> Option<Fix> {
    let is_bare = fixer.workflow.format() == Format::Raymond && fixer.workflow.is_unusable;
    let layout = is_bare.then(|| fixer.layout(0))?;
    layout.root().filter(|root| root.entry("states").is_none())?;
    let is_state = |item: &&Item| {
        let has = |key| item.value.as_ref().is_some_and(|value| value.entry(key).is_some());
        let is_template = item.key.as_ref().is_none_or(|key| key.starts_with("x-"));
        !is_template && Language::ALL.map(Language::key).into_iter().any(has)
    };
    let all: Vec<_> = layout.children(None).collect();
    let states = &all[all.iter().position(is_state)?..=all.iter().rposition(is_state)?];
    let (start, end) = (states[0].span.start(), states[states.len() - 1].span.end());
    let edits = if states[0].is_flow {
        vec![edit(0, start..start, "states: {"), edit(0, end..end, "}")]
    } else {
        let (first, step) = (layout.line(start).start, layout.indent_step());
        let header = format!("{}states:{}{step}", layout.indent(start), layout.newline);
        let rest = layout.lines_below(start).take_while(|line| line.start < end);
        let indents =
            rest.filter(|line| !line.is_empty()).map(|it| edit(0, it.start..it.start, step));
        indents.chain([edit(0, first..first, header)]).collect()
    };
    let fix = Fix::new("Put the states under `states:`", edits);
    Some(fix.certain_if(states.iter().all(is_state)))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn a_rule_needs_its_tag() {
        check(
            &RULE,
            "
states:
  START: {prompt: a, allowed_transitions: [{target: START}]}
                                            ^^^^^^
",
        );
    }

    #[test]
    fn what_is_being_typed_is_not_missing() {
        check(
            &RULE,
            r#"
states:
  START:
    prompt: "half
  END:
  ^^^
"#,
        );
    }

    #[test]
    fn a_splat_may_hold_roast_s_run() {
        check(
            &RULE,
            "
--- flow.rb
execute(:idle) { puts 1 }
^^^^^^^ needs a cog
execute do
  call(**OPTIONS)
  call(:bare)
  ^^^^ needs `run:`
  agent(&TASK)
end
",
        );
    }
}
