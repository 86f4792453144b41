//! Turns a list of steps into an outline.

use std::path::Path;

use super::{
    Action, Flow, JumpKind, Link, Step, StepId, find_sub_workflow, placeholder, variables,
};
use crate::outline::{
    Definition, DefinitionKind, Edge, EdgeKind, Endpoint, Naming, Outline, Reference, Resolution,
    Role,
};
use crate::{Files, Model, Workflow, catalog};

pub(crate) fn add_outline(workflow: &mut Workflow, files: &dyn Files) {
    let Model::Rig(flow) = &workflow.model else { return };
    let outline = Outline {
        noun: "step",
        definitions: flow.steps.iter().map(definition).collect(),
        references: variables::references(flow),
        variables: variables::defined_in(flow),
        dependencies: flow.dependencies(),
        entries: flow.order.first().copied().into_iter().collect(),
        ..Outline::default()
    };
    let mut builder = Builder { flow, outline };
    for (id, step) in flow.steps.iter().enumerate() {
        builder.add_references(step);
        builder.add_nesting(id, step, &workflow.path, files);
        if step.parent.is_none() {
            builder.add_flow(id, step);
        }
    }
    workflow.outline = builder.outline;
}

fn definition(step: &Step) -> Definition {
    let (kind, body) = match &step.action {
        Action::Prompt { prompt, .. } => (DefinitionKind::Prompt, prompt.as_ref()),
        Action::Bash(command) => (DefinitionKind::Script, Some(command)),
        _ => (DefinitionKind::Other, None),
    };
    Definition {
        name: step.name.value.clone(),
        suffix: "",
        kind,
        location: step.name.inner_span().into(),
        naming: Naming::written_if(!step.name.is_empty()),
        extent: step.extent.into(),
        body: body.map(|text| text.value.clone()).unwrap_or_default(),
        parent: step.parent,
        is_open: step.is_half_typed || step.jumps.iter().any(|jump| jump.to.step.is_none()),
    }
}

struct Builder<'a> {
    flow: &'a Flow,
    outline: Outline,
}

impl Builder<'_> {
    fn add_references(&mut self, step: &Step) {
        for Link { name, step: target } in
            step.jumps.iter().map(|jump| &jump.to).chain(&step.depends_on)
        {
            let resolution = match target {
                Some(id) => Resolution::Definition(*id),
                None if self.flow.by_name.contains_key(&name.value) => Resolution::Invalid(
                    format!(
                        "`{}` is nested in another step, and a jump reaches only top-level ones",
                        &**name
                    )
                    .into(),
                ),
                None => Resolution::Unknown(name.value.clone()),
            };
            self.outline.references.push(Reference {
                location: name.inner_span().into(),
                role: Role::Target,
                resolution,
            });
        }
    }

    fn add_edge(&mut self, from: StepId, to: Endpoint, kind: EdgeKind, label: &'static str) {
        let (location, is_dashed) = (
            self.outline.definitions[from].location,
            kind != EdgeKind::Step || label == "on_failure",
        );
        self.outline.edges.push(Edge { from, to, kind, label: label.into(), is_dashed, location });
    }

    fn add_nesting(&mut self, id: StepId, step: &Step, path: &Path, files: &dyn Files) {
        let (children, label) = match &step.action {
            Action::Parallel(branches) => (&branches[..], "branch"),
            Action::Loop { body, .. } => (std::slice::from_ref(body), "each"),
            Action::Retry(body) => (std::slice::from_ref(body), "try"),
            Action::SubWorkflow { workflow, .. } => {
                self.add_edge(
                    id,
                    Endpoint::External(workflow.value.clone()),
                    EdgeKind::Call,
                    "run",
                );
                if placeholder::find(workflow, false).next().is_none() {
                    let resolution = match find_sub_workflow(
                        path,
                        workflow,
                        catalog::project_around(path, files),
                        files,
                    ) {
                        Some(path) => Resolution::External { path, line: 0 },
                        None => Resolution::Invalid(
                            format!(
                                "`{}` is neither a file beside this one, nor a workflow's name",
                                &**workflow
                            )
                            .into(),
                        ),
                    };
                    self.outline.references.push(Reference {
                        location: workflow.inner_span().into(),
                        role: Role::Target,
                        resolution,
                    });
                }
                return;
            }
            _ => return,
        };
        children.iter().for_each(|&child| {
            self.add_edge(id, Endpoint::Definition(child), EdgeKind::Spawn, label)
        });
    }

    /// Any condition may go either way, any step may fail, and a limited jump may be spent.
    fn add_flow(&mut self, id: StepId, step: &Step) {
        let may_be_excused = self.flow.steps[id..step.end].iter().any(|step| step.is_watched);
        let mut jumps = Vec::new();
        // Notes the jumps that may be taken, and says whether it may be that none is.
        let mut falls_through = |kinds: &[JumpKind]| {
            kinds.iter().filter_map(|&kind| step.jump(kind)).all(|jump| {
                jumps.push(jump.kind);
                self.flow.limit(step, jump).is_some()
            })
        };
        let goes_on = falls_through(JumpKind::AFTER_SUCCESS)
            | (step.condition.is_some() && falls_through(JumpKind::AFTER_FALSE_CONDITION))
            | (falls_through(if may_be_excused {
                JumpKind::AFTER_WATCHED_FAILURE
            } else {
                &[JumpKind::OnFailure]
            }) && may_be_excused)
            | !step.depends_on.is_empty();
        for jump in step.jumps.iter().filter(|jump| jumps.contains(&jump.kind)) {
            let to = jump.to.step.map_or_else(
                || Endpoint::Missing(jump.to.name.value.clone()),
                Endpoint::Definition,
            );
            self.add_edge(id, to, EdgeKind::Step, jump.kind.key());
        }
        if goes_on {
            let next = self
                .flow
                .order
                .get(step.position + 1)
                .map_or(Endpoint::Finish, |&next| Endpoint::Definition(next));
            self.add_edge(id, next, EdgeKind::Step, "");
        }
    }
}
