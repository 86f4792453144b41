//! What a workflow wants to be given, for a front end to ask before a run.

use serde::Serialize;

use crate::raymond::{InputMode, Scope};
use crate::rig::{Flow, placeholder};
use crate::{Model, Workflow};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Parameter {
    pub key: ParameterKey,
    /// For a variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
}

/// The option of a launch that gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ParameterKey {
    Input,
    Goal,
    Targets,
    Set,
}

impl Parameter {
    pub(crate) fn new(key: ParameterKey, label: &str, required: bool) -> Self {
        let name = (key == ParameterKey::Set).then(|| label.to_owned());
        Self { key, name, label: label.to_owned(), description: None, required, default: None }
    }
}

impl Workflow {
    /// Those that it declares, and those that it reads without declaring.
    pub fn parameters(&self) -> Vec<Parameter> {
        match &self.model {
            Model::Raymond(scope) => Vec::from_iter(of_scope(scope)),
            Model::Bernstein(dag) => {
                let has_goal = dag.prompts().any(|prompt| prompt.contains("{goal}"));
                // With phases, every agent is told the goal, if there is one.
                let goal = || Parameter::new(ParameterKey::Goal, "Goal", has_goal);
                Vec::from_iter((has_goal || dag.is_legacy).then(goal))
            }
            Model::Rig(flow) => of_flow(flow),
            Model::Roast(script) => script.parameters.clone(),
        }
    }
}

fn of_scope(scope: &Scope) -> Option<Parameter> {
    let reads_input = || {
        let text = &scope.states[scope.entry().ok()?].text;
        (text.contains("{{input}}") || text.contains("RAYMOND_INPUT")).then(Default::default)
    };
    let input = scope.manifest.input.clone().or_else(reads_input)?;
    let label = input.label.as_deref().unwrap_or("Input");
    (input.mode != InputMode::None).then(|| Parameter {
        description: input.description.clone(),
        ..Parameter::new(ParameterKey::Input, label, input.mode == InputMode::Required)
    })
}

fn of_flow(flow: &Flow) -> Vec<Parameter> {
    let mut uses = flow.steps.iter().flat_map(|step| &step.uses);
    let reads_input = uses.any(|used| placeholder::root(&used.path) == "input");
    let input = reads_input.then(|| Parameter::new(ParameterKey::Input, "Input", false));
    let variables = flow.defaults.iter().map(|(name, value)| Parameter {
        default: Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned)),
        ..Parameter::new(ParameterKey::Set, name, false)
    });
    input.into_iter().chain(variables).collect()
}
