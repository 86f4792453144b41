//! The variables of a scope, and where its prompts use them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Scope, Transition, template};
use crate::Source;
use crate::outline::{Reference, Resolution, Role, Variable};
use crate::suggest::is_one_typo_from;

pub(super) fn defined_in(scope: &Scope) -> Vec<Variable> {
    let built_in =
        template::BUILT_IN.map(|(name, doc)| Variable { name: name.into(), doc, location: None });
    let forked = scope.states.iter().flat_map(|state| {
        let attributes =
            state.policy.rules.iter().chain(&state.tags).flat_map(Transition::worker_variables);
        attributes.map(|attribute| Variable {
            name: attribute.name.text.clone(),
            doc: "An attribute of a fork, set in its worker's first state.",
            location: Some(state.at(attribute.name.span)),
        })
    });
    let mut seen = FxHashSet::default();
    built_in
        .into_iter()
        .chain(forked)
        .filter(|variable| seen.insert(variable.name.clone()))
        .collect()
}

/// Prompts may hold other templates too, so only a near miss of a variable counts as a mistake.
pub(super) fn references(
    scope: &Scope,
    variables: &[Variable],
    sources: &[Source],
) -> Vec<Reference> {
    let known: FxHashMap<_, _> =
        variables.iter().map(|variable| (&*variable.name, variable.location)).collect();
    let (mut meanings, mut references) = (FxHashMap::default(), Vec::new());
    for state in scope.states.iter().filter(|state| state.is_prompt()) {
        let locator = state.text.locator(&sources[state.location.file].text);
        for range in template::placeholders(&state.text) {
            let typed = &state.text[range.start + 2..range.end - 2];
            let resolution = match known.get(typed) {
                Some(location) => location.map(Resolution::Place),
                None => meanings.entry(typed).or_insert_with(|| meaning(typed, variables)).map(
                    |meant| {
                        Resolution::Invalid(format!(
                            "`{{{{{typed}}}}}` is not filled in; did you mean `{{{{{meant}}}}}`?"
                        ))
                    },
                ),
            };
            let location = || state.at(locator.span(range));
            references.extend(resolution.map(|resolution| Reference {
                location: location(),
                role: Role::Variable,
                resolution,
            }));
        }
    }
    references
}

fn meaning<'a>(typed: &str, variables: &'a [Variable]) -> Option<&'a str> {
    let (typed, mut names) = (typed.trim(), variables.iter().map(|variable| &*variable.name));
    let same_letters = names.clone().find(|name| name.eq_ignore_ascii_case(typed));
    same_letters.or_else(|| names.find(|name| is_one_typo_from(typed, name)))
}
