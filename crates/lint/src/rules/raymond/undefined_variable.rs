use rustc_hash::{FxHashMap, FxHashSet};
use waypost_formats::Workflow;
use waypost_formats::raymond::{Scope, template};
use waypost_formats::suggest::is_one_typo_from;

use crate::report::Report;

rule! {
    /// A placeholder is nearly a known variable, and would reach the model as typed. Other text in
    /// double braces is left alone.
    ///
    /// ```text
    /// states:
    ///   START:
    ///     prompt: Read {{ input }} into {{task_foldr}} for {{customer}}. <result>done</result>
    ///                  ^^^^^^^^^^^ `{{input}}`
    ///                                   ^^^^^^^^^^^^^^ `{{task_folder}}`
    /// ```
    "undefined-variable", Warning, Check::RaymondScope(check)
}

fn check(workflow: &Workflow, scope: &Scope, report: &mut Report<'_>) {
    let names = || workflow.outline.variables.iter().map(|variable| &*variable.name);
    let known: FxHashSet<_> = names().collect();
    let mut meanings = FxHashMap::default();
    for state in scope.states.iter().filter(|state| state.is_prompt()) {
        let locator = state.text.locator(&workflow.sources[state.location.file].text);
        for range in template::placeholders(&state.text) {
            let typed = &state.text[range.start + 2..range.end - 2];
            if !known.contains(typed)
                && let Some(meant) =
                    meanings.entry(typed).or_insert_with(|| meaning(typed, names()))
            {
                let message =
                    format!("`{{{{{typed}}}}}` is not filled in; did you mean `{{{{{meant}}}}}`?");
                report.add(state.at(locator.span(range)), message);
            }
        }
    }
}

fn meaning<'a>(typed: &str, mut names: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let typed = typed.trim();
    let same_letters = names.clone().find(|name| name.eq_ignore_ascii_case(typed));
    same_letters.or_else(|| names.find(|name| is_one_typo_from(typed, name)))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn a_fork_s_attributes_are_known_everywhere() {
        check(
            &RULE,
            r#"
states:
  START: {sh: 'echo ''<fork next="A" colour="red">A</fork> {{Input}}'''}
  A: {prompt: "{{colour}} {{color}} {{INPUT}}"}
                          ^^^^^^^^^
                                    ^^^^^^^^^
"#,
        );
    }
}
