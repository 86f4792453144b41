use rustc_hash::FxHashMap;
use waypost_formats::Workflow;
use waypost_formats::outline::{Outline, Resolution, Role};
use waypost_formats::suggest::{MAX_SUGGESTIONS, closest};

use crate::Severity;
use crate::report::Report;

rule! {
    /// A transition, jump or dependency names something that does not exist. Tags in prompts and
    /// scripts are checked too, unless the name is worked out at run time. A state's rules, if it
    /// has any, overrule the tags in its prompt.
    ///
    /// In Roast it is a `run:` or an accessor, or, as a warning, a name in `config`. A scope with a
    /// computed cog name, `send` or `eval` is left alone, and so is an accessor under `rescue`.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     prompt: When it is ready, say <goto>REVEIW</goto>.
    ///                                         ^^^^^^ did you mean `REVIEW`?
    ///   REVIEW:
    ///     prompt: <result>done</result>
    /// ```
    "missing-target", Error, Check::Workflow(check)
}

fn check(workflow: &Workflow, report: &mut Report<'_>) {
    report_unresolved(workflow, Role::Target, report);
    report_unresolved(workflow, Role::Selector, report);
}

pub(super) fn report_unresolved(workflow: &Workflow, role: Role, report: &mut Report<'_>) {
    let outline = &workflow.outline;
    let mut hints = FxHashMap::default();
    for reference in outline.references.iter().filter(|reference| reference.role == role) {
        let message = match &reference.resolution {
            Resolution::Invalid(reason) => reason.clone(),
            Resolution::Unknown(name) => {
                let is_affordable = hints.len() < MAX_SUGGESTIONS;
                let hint = hints
                    .entry(name)
                    .or_insert_with(|| is_affordable.then(|| nearest(name, outline))?);
                let hint = hint
                    .as_ref()
                    .map_or_else(String::new, |meant| format!("; did you mean `{meant}`?"));
                format!("no {} is named `{name}`{hint}", outline.noun)
            }
            _ => continue,
        };
        let finding = report.add(reference.location, message);
        if role == Role::Selector {
            finding.severity = Severity::Warning;
        }
    }
}

/// Keeps to the author's habit of writing the suffix or not.
fn nearest(typed: &str, outline: &Outline) -> Option<String> {
    let definitions = &outline.definitions;
    let stem = definitions
        .iter()
        .find_map(|definition| typed.strip_suffix(definition.suffix))
        .unwrap_or(typed);
    let name = closest(stem, definitions.iter().map(|definition| &*definition.name))?;
    let meant = definitions.iter().find(|definition| *definition.name == *name)?;
    Some(format!("{name}{}", if stem == typed { "" } else { meant.suffix }))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn the_exact_name_is_underlined_in_any_style() {
        check(
            &RULE,
            r#"
states:
  START:
    sh: |
      echo "é <goto input=\"1\">SUMARY.md</goto>"
                                ^^^^^^^^^ `SUMMARY.md`
  SUMMARY: {prompt: "é\n <ask next=\"NO\">?</ask> <reset> START.md </reset>"}
                                     ^^
                                                          ^^^^^^^^ `START.sh`
"#,
        );
    }

    #[test]
    fn dynamic_names_comments_and_overruled_tags_are_left_alone() {
        check(
            &RULE,
            r#"
states:
  START:
    sh: |
      # <goto>OLD</goto>
      printf '<goto>%s</goto>' "$1"; echo '<fork next="'"$n"'">START</fork>'
  A: {prompt: "<goto>{{input}}</goto>"}
  B: {prompt: <goto>ADVICE</goto>, allowed_transitions: [{tag: result}]}
"#,
        );
    }

    #[test]
    fn the_other_platform_s_scripts_do_not_exist() {
        check(
            &RULE,
            "
states:
  START: {prompt: <goto>WIN</goto>}
                        ^^^ only for Windows
  WIN: {bat: dir}
",
        );
    }

    #[test]
    fn other_workflows_are_followed() {
        check(
            &RULE,
            "
--- flow.yaml
states:
  START:
    prompt: |
      <reset-workflow>child.yaml</reset-workflow>
                      ^^^^^^^^^^ did you mean `../child.yaml`?
      <reset-workflow>../child.yaml/NO</reset-workflow>
                      ^^^^^^^^^^^^^^^^ no state is named `NO`
      <reset-workflow>../child.yaml/START.md</reset-workflow>
      <reset-workflow>/opt/elsewhere.yaml</reset-workflow>
--- child.yaml
states: {START: {prompt: a}}
",
        );
    }

    #[test]
    fn a_half_typed_line_hides_nothing_else() {
        check(
            &RULE,
            "
states:
  START:
    prompt: <goto>NEXT</goto>
    allowed_transitions: [{tag: go
  NEXT: {prompt: <goto>GONE</goto>}
                       ^^^^
",
        );
    }

    #[test]
    fn roast_names_are_looked_up_in_their_own_scope() {
        check(
            &RULE,
            "
--- flow.rb
config { cmd(:biuld) { quiet! } }
              ^^^^^ did you mean `:build`?
execute(:inner) { cmd(:build) { 'make' } }
execute do
  call(:once, run: 'inner')
                    ^^^^^ did you mean `:inner`?
  chat { <<~A + <<~B }
    #{cmd!(:build)}
            ^^^^^ no cog of this scope
  A
    #{from(call!(:once)) { cmd!(:build) }} #{call!(:onec)}
                                                    ^^^^ `:once`
  B
  ruby { -> { cmd!(:elsewhere) } }
end
",
        );
    }

    #[test]
    fn a_helper_may_declare_roast_cogs() {
        check(
            &RULE,
            "
--- flow.rb
module Steps; def step(name) = cmd(name) { 'make' }; end
execute(:mixed) { extend Steps; step(:build); ruby { cmd!(:build) } }
execute(:handed) { Kit.add_to(self); ruby { cmd!(:build) } }
execute(:plain) { self.ruby { cmd!(:build) } }
                                    ^^^^^
",
        );
    }
}
