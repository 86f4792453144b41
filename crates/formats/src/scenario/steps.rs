//! How a scenario names a workflow's steps.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use waypost_syntax::{Span, Text};

use super::{ScenarioFile, Test};
use crate::fault::{Fault, FaultKind, Gravity};
use crate::outline::{DefinitionId, Endpoint, Reference, Resolution, Role};
use crate::recognize::is_yaml;
use crate::rig::Action;
use crate::suggest::{MAX_SUGGESTIONS, Message, guess};
use crate::{Format, Model, Workflow};

/// Ends the key for a question, in a step that has another effect too.
pub const ANSWER: &str = " (answer)";
const TESTS: [&str; 2] = [" (when)", " (until)"];

/// Whether the key is for a Bernstein node's `when` or `until`.
pub fn is_test_key(key: &str) -> bool {
    TESTS.iter().any(|suffix| key.ends_with(suffix))
}

/// The step that a key such as `build (until)` belongs to.
pub fn step_of(key: &str) -> &str {
    TESTS.iter().chain([&ANSWER]).find_map(|suffix| key.strip_suffix(suffix)).unwrap_or(key)
}

/// The keys that fit what a run calls `name`, the most exact first.
pub fn keys_of(name: &str, format: Format) -> impl Iterator<Item = Cow<'_, str>> {
    let looser = (format == Format::Roast).then(|| {
        let cogs: Vec<_> = cogs_in(name).map(|range| &name[range]).collect();
        [cogs.join(".").into(), cogs.last().copied().unwrap_or(name).into()]
    });
    [name.into()].into_iter().chain(looser.into_iter().flatten())
}

/// The places of the names in `reviews[0].source`.
fn cogs_in(name: &str) -> impl Iterator<Item = Range<usize>> {
    name.split('.').scan(0, |next, part| {
        let start = std::mem::replace(next, *next + part.len() + 1);
        Some(start..start + part.find('[').unwrap_or(part.len()))
    })
}

impl Workflow {
    /// What a scenario calls each step. A Roast scope is no step.
    pub fn step_names(&self) -> Vec<(DefinitionId, Cow<'_, str>)> {
        let Model::Roast(script) = &self.model else {
            return self
                .outline
                .definitions
                .iter()
                .map(|it| (*it.name).into())
                .enumerate()
                .collect();
        };
        let mut unnamed = FxHashMap::<_, usize>::default();
        let names = script.cogs.iter().map(|cog| match cog.name.literal() {
            Some(name) => (*name.value.text).into(),
            None => {
                let count = unnamed.entry((cog.scope, &cog.kind)).or_default();
                *count += 1;
                format!("{}#{count}", cog.kind).into()
            }
        });
        (script.scopes.len()..).zip(names).collect()
    }
}

impl Test {
    /// Each key and item that names a step as a run does, which `start` need not.
    pub fn step_keys(&self) -> impl Iterator<Item = &Text> {
        (self.replies.iter().map(|replies| &replies.key))
            .chain(&self.real)
            .chain(self.expect.path.iter().flat_map(|path| &path.value))
            .chain(self.expect.prompts.iter().map(|(step, _)| step))
    }
}

impl ScenarioFile {
    /// Each use of a step's name, less any suffix or index. The locations are in this file, and
    /// the definitions in the workflow's outline.
    pub fn references(&self, workflow: &Workflow) -> Vec<Reference> {
        let (names, find) = (workflow.step_names(), workflow.step_finder());
        let ids: FxHashMap<_, _> = names.iter().rev().map(|(id, name)| (&**name, *id)).collect();
        let mut references = Vec::new();
        let starts = self.tests.iter().filter_map(|test| test.start.as_ref());
        let starts = starts.map(|start| (start, 0)).chain(self.state_in_path(workflow));
        for (text, offset) in starts {
            let name = &text[offset..];
            // A state to begin at may have its extension, as on the command line.
            let with_extension = || {
                let mut definitions = workflow.outline.definitions.iter();
                definitions.position(|it| name.strip_suffix(it.suffix) == Some(&it.name))
            };
            let span = text.locator(&self.source.text).span(offset..text.len());
            references.push(reference(span, name, find(name).or_else(with_extension)));
        }
        for key in self.tests.iter().flat_map(Test::step_keys) {
            let ranges: Vec<_> = match workflow.format() {
                _ if ids.contains_key(&**key) => std::iter::once(0..key.len()).collect(),
                Format::Roast => cogs_in(key).collect(),
                _ => std::iter::once(0..step_of(key).len()).collect(),
            };
            let locator = key.locator(&self.source.text);
            references.extend(ranges.into_iter().map(|range| {
                let name = &key[range.clone()];
                // Cogs of one name in two scopes are told apart by the way to them.
                let id = find(&key[..range.end]).or_else(|| ids.get(name).copied());
                reference(locator.span(range), name, id)
            }));
        }
        // An alias repeats the place of what it names.
        references.sort_by_key(|reference| reference.location);
        references.dedup_by_key(|reference| reference.location);
        references
    }

    /// `workflow`, and the offset of `STATE` in it, if it is `PATH/STATE`.
    fn state_in_path(&self, workflow: &Workflow) -> Option<(&Text, usize)> {
        let (written, path) = (self.workflow.as_ref()?, self.written_path()?);
        let state = path.file_name()?.to_str().filter(|state| written.ends_with(state))?;
        let is_state = path.parent() == Some(&workflow.path) && !is_yaml(&path);
        is_state.then(|| (written, written.len() - state.len()))
    }

    /// The names that are no step's. There are none if a run may reach steps that are not in view.
    pub fn check(&self, workflow: &Workflow) -> Vec<Fault> {
        if workflow.is_unusable || has_steps_elsewhere(workflow) {
            return Vec::new();
        }
        let (outline, names) = (&workflow.outline, workflow.step_names());
        let unknown = self.references(workflow).into_iter().filter_map(|it| match it.resolution {
            Resolution::Unknown(name) => Some((name, it.location)),
            _ => None,
        });
        let faults = unknown.enumerate().map(|(index, (name, location))| {
            let names = names.iter().map(|(_, name)| &**name);
            let guess = (index < MAX_SUGGESTIONS).then(|| guess(&name, names)).flatten();
            let message = Message::not_named(outline.noun, name, guess);
            Fault { kind: FaultKind::InvalidValue, gravity: Gravity::Error, location, message }
        });
        faults.collect()
    }
}

fn reference(span: Span, name: &str, id: Option<DefinitionId>) -> Reference {
    let resolution = id.map_or_else(|| Resolution::Unknown(name.into()), Resolution::Definition);
    Reference { location: span.into(), role: Role::Target, resolution }
}

fn has_steps_elsewhere(Workflow { outline, model, .. }: &Workflow) -> bool {
    outline.edges.iter().any(|edge| matches!(edge.to, Endpoint::External(_)))
        || match model {
            Model::Rig(flow) => {
                flow.steps.iter().any(|it| matches!(it.action, Action::Emit { .. }))
            }
            Model::Roast(script) => {
                outline.definitions.iter().any(|it| it.is_open)
                    || script.cogs.iter().any(|cog| cog.name.is_computed())
            }
            Model::Raymond(_) | Model::Bernstein(_) => false,
        }
}
