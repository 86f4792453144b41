use rustc_hash::FxHashMap;
use waypost_formats::edit::Change;
use waypost_formats::outline::{Definition, Outline, Resolution, Role};
use waypost_formats::raymond::{Language, ScopeKind, is_state_file, split_extension};
use waypost_formats::roast::Script;
use waypost_formats::suggest::{Guess, Message, Names, Suggestion};
use waypost_formats::{Location, Model, Workflow};
use waypost_syntax::Span;

use crate::fix::{NewItem, edit, suggested};
use crate::report::Report;
use crate::{Finding, Fix, Fixer, Severity};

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
    "missing-target", Error, Check::Workflow(check), fix: respell, offer: create
}

fn check(workflow: &Workflow, report: &mut Report<'_>) {
    report_unresolved(workflow, Role::Target, report);
    report_unresolved(workflow, Role::Selector, report);
}

pub(super) fn report_unresolved(workflow: &Workflow, role: Role, report: &mut Report<'_>) {
    let outline = &workflow.outline;
    let mut candidates = None;
    for reference in outline.references.iter().filter(|reference| reference.role == role) {
        let message = match &reference.resolution {
            Resolution::Invalid(reason) => reason.clone(),
            Resolution::Unknown(name) => {
                let candidates = candidates.get_or_insert_with(|| Candidates::of(outline));
                Message::not_named(outline.noun, name, candidates.guess(name, reference.location))
            }
            _ => continue,
        };
        let finding = report.add(reference.location, message);
        if role == Role::Selector {
            finding.severity = Severity::Warning;
        }
    }
}

struct Candidates<'a> {
    names: Names<'a>,
    by_name: FxHashMap<&'a str, &'a Definition>,
}

impl<'a> Candidates<'a> {
    fn of(outline: &'a Outline) -> Self {
        let all = outline.definitions.iter().map(|definition| (&*definition.name, definition));
        Self { names: all.clone().map(|(name, _)| name).collect(), by_name: all.rev().collect() }
    }

    /// Keeps to the author's habit of writing a state's suffix or not.
    fn guess(&mut self, typed: &str, place: Location) -> Option<Guess> {
        let has_suffixes = !self.by_name.values().next()?.suffix.is_empty();
        let stem = if has_suffixes { split_extension(typed).0 } else { typed };
        let guess = self.names.guess(stem)?;
        let meant = self.by_name[&*guess.meant];
        let suffix = if stem == typed { "" } else { meant.suffix };
        // In `test`, a `tests` is some other step more likely than a loop.
        let is_own = meant.extent.touches(place.file, place.span.start());
        let may_end_quotes = guess.meant.contains(['\'', '"', '`', '$', '<']);
        let guess = Guess { typed: typed.to_owned(), meant: guess.meant + suffix, ..guess };
        Some(guess.doubted_if(is_own || may_end_quotes || meant.parent.is_some()))
    }
}

/// A rule's name is corrected in the tags of its prompt too. Those are not flagged, and a model
/// that copied one would be rejected.
pub(super) fn respell(fixer: &Fixer<'_>, finding: &Finding) -> Option<Fix> {
    let (mut fix, place) = (suggested(fixer, finding)?, finding.location);
    let Suggestion::Replace(guess) = finding.suggestion.as_deref()? else { return None };
    let states = fixer.workflow.as_raymond().map_or(&[][..], |scope| &scope.states);
    let above = &states
        [..states.partition_point(|state| state.at(Span::empty(state.extent.start())) <= place)];
    if let Some(state) = above.last().filter(|state| state.policy.rule_count() > 0) {
        let names = state.tags.iter().flat_map(|tag| tag.state_names());
        for (_, name) in names.filter(|(_, name)| *name.text == guess.typed) {
            let also = fixer.correct(state.at(name.span), guess);
            fix.change.edits.extend(also.into_iter().flat_map(|also| also.change.edits));
        }
    }
    // A plain scalar that must be quoted is rewritten whole, and can be only once.
    fix.change.edits.dedup_by_key(|edit| edit.location);
    Some(fix)
}

pub(super) fn create(fixer: &Fixer<'_>, finding: &Finding) -> Vec<Fix> {
    let (workflow, place) = (fixer.workflow, finding.location);
    let unknown = workflow.outline.references.iter().find_map(|it| match &it.resolution {
        Resolution::Unknown(name) if it.location == place && !name.is_empty() => Some(&**name),
        _ => None,
    });
    let append = |key, fields| {
        let (layout, name) = (fixer.layout(0), workflow.outline.definitions.first()?.location);
        let all = layout.around(name.span.start()).last()?;
        let last = layout.children(Some(all)).last()?;
        Some(Change::from(vec![fixer.append(0, last, &NewItem { key, fields })?]))
    };
    let change = match (&workflow.model, unknown) {
        (Model::Roast(script), _) => return Vec::from_iter(create_scope(fixer, script, place)),
        (_, None) => None,
        (Model::Raymond(scope), Some(name)) => {
            let (name, language) = split_extension(name);
            let language = language.unwrap_or(Language::Markdown);
            let body = match language {
                Language::Markdown => "<result>TODO</result>",
                _ => "echo \"<result>TODO</result>\"",
            };
            if scope.kind == ScopeKind::Yaml {
                append(Some(name), vec![(language.key(), body)])
            } else {
                let beside = &workflow.sources[place.file].path;
                let path = beside.with_file_name(format!("{name}{}", language.suffix()));
                let text = format!("{body}{}", fixer.layout(place.file).newline);
                is_state_file(&path)
                    .then(|| Change { created: vec![(path, text)], ..Change::default() })
            }
        }
        (Model::Bernstein(dag), Some(name)) if dag.is_legacy => {
            dag.phases.first().and_then(|phase| {
                append(Some(name), vec![("phase", &*phase.name), ("role", "backend")])
            })
        }
        (Model::Bernstein(_), Some(name)) => {
            append(None, vec![("id", name), ("command", "echo TODO")])
        }
        (Model::Rig(_), Some(name)) => {
            append(None, vec![("name", name), ("type", "bash"), ("command", "echo TODO")])
        }
    };
    let title = format!("Create the {} `{}`", workflow.outline.noun, unknown.unwrap_or_default());
    Vec::from_iter(change.map(|change| Fix::new(title, change)))
}

fn create_scope(fixer: &Fixer<'_>, script: &Script, place: Location) -> Option<Fix> {
    let mut runs = script.cogs.iter().filter_map(|cog| cog.run.literal());
    let name = runs.find(|run| run.span == place.span)?.value.as_ruby();
    let layout = fixer.layout(0);
    let end = layout.line(layout.around(place.span.start()).last()?.span.end()).end;
    let cog = format!("{}ruby {{ \"TODO\" }}", layout.indent_step());
    let text = ["", "", &format!("execute({name}) do"), &cog, "end"].join(layout.newline);
    Some(Fix::new(format!("Create the scope `{name}`"), vec![edit(0, end..end, text)]))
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
