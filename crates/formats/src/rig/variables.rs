//! The variables of a workflow, and whether each path that it reads is one of them.

use super::{Flow, Step, Use, UseKind, placeholder};
use crate::outline::{Reference, Resolution, Role, Variable};
use crate::suggest::{MAX_SUGGESTIONS, did_you_mean, is_one_typo_from};

pub(super) fn defined_in(flow: &Flow) -> Vec<Variable> {
    let variable = |name: &str, doc, location| Variable { name: name.into(), doc, location };
    let mut variables: Vec<_> =
        flow.variables.iter().map(|(name, &span)| variable(name, "", Some(span.into()))).collect();
    variables.sort_by_key(|variable| variable.location);
    variables.push(variable("input", "The text of `--input`.", None));
    if flow.steps.iter().any(|step| step.is_in_loop) {
        variables.push(variable("loop.item", "In a loop's body, the present item.", None));
        variables.push(variable(
            "loop.index",
            "In a loop's body, the item's number, from 0.",
            None,
        ));
    }
    if flow.trigger.is_some() {
        variables.push(variable(
            "event.name",
            "The name of the event that triggered the workflow.",
            None,
        ));
        variables.push(variable("event.data", "What that event carries.", None));
    }
    variables.push(variable("env.", "An environment variable, as in `env.HOME`.", None));
    let named = flow.steps.iter().filter(|step| !step.name.is_empty());
    let doc = "`success`, `error`, `skipped`, `running` or `pending`.";
    variables.extend(named.map(|step| {
        variable(&format!("{}.status", &*step.name), doc, Some(step.name.inner_span().into()))
    }));
    variables
}

pub(super) fn references(flow: &Flow) -> Vec<Reference> {
    let (mut references, mut suggestions) = (Vec::new(), 0..MAX_SUGGESTIONS);
    references.extend(flow.repeats.iter().map(|&(here, first)| Reference {
        location: here.into(),
        role: Role::Repeat,
        resolution: Resolution::Place(first.into()),
    }));
    // What the line that is being typed defines is not known.
    let may_be_incomplete = flow.steps.iter().any(|step| step.is_half_typed);
    for step in &flow.steps {
        for used in &step.uses {
            let name = placeholder::root(&used.path);
            let watched = used.path.strip_suffix(".status").and_then(|name| flow.by_name.get(name));
            let resolution = match (watched, flow.variables.get(name)) {
                (Some(&id), _) => Some(Resolution::Definition(id)),
                (None, Some(&span)) => Some(Resolution::Place(span.into())),
                _ if flow.defines(name, step)
                    || used.path.starts_with("env.")
                    || may_be_incomplete =>
                {
                    None
                }
                _ => explain(flow, step, used, || suggestions.next().is_some())
                    .map(Resolution::Invalid),
            };
            references.extend(resolution.map(|resolution| Reference {
                location: used.span.into(),
                role: Role::Variable,
                resolution,
            }));
        }
    }
    references
}

/// Gives None for what may well be the shell's own variable.
fn explain(
    flow: &Flow,
    step: &Step,
    used: &Use,
    mut may_search: impl FnMut() -> bool,
) -> Option<String> {
    let (path, name) = (&*used.path, placeholder::root(&used.path));
    let variables = || flow.variables.keys().map(|name| &**name).chain(["input"]);
    if used.kind == UseKind::InCommand && !path.contains('.') {
        // Most of these are the shell's, so the search is cut short only in a large workflow.
        let is_affordable = flow.variables.len() < 100 || may_search();
        let meant = variables()
            .filter(|known| {
                is_affordable && known.chars().count() >= 4 && is_one_typo_from(name, known)
            })
            .min()?;
        return Some(format!(
            "`{name}` is not defined, and so is left to the shell; did you mean `{meant}`?"
        ));
    }
    let hint = match name {
        "loop" if !step.is_in_loop => " outside a loop's body".to_owned(),
        "event" => " without a `trigger`".to_owned(),
        _ if flow.by_name.contains_key(name) => {
            format!("; a step has only `{name}.status`, and its output needs `save_as`")
        }
        _ if !may_search() => String::new(),
        _ if path.ends_with(".status") => {
            did_you_mean(name, flow.by_name.keys().map(|name| &**name).chain(variables()))
        }
        _ => did_you_mean(name, variables()),
    };
    Some(format!("`{path}` is not defined{hint}"))
}
