//! Roast: cogs in scopes, written in Ruby. The file is parsed here, and never evaluated.

mod recognize;
mod ruby;

pub(crate) use recognize::may_be_workflow;

use crate::outline::Outline;
use crate::{Model, Recognition, Source, Workflow};

#[derive(Debug, Default)]
pub struct Script {}

/// None for a file that merely turned up, and is some other Ruby.
pub(crate) fn read(source: Source, recognition: Recognition) -> Option<Workflow> {
    let text = &source.text;
    if recognition == Recognition::Strict
        && !(may_be_workflow(text) && recognize::shows_workflow(&ruby::parse(text), text))
    {
        return None;
    }
    Some(Workflow {
        path: source.path.clone(),
        sources: vec![source],
        yaml_parts: Vec::new(),
        faults: Vec::new(),
        is_unusable: false,
        outline: Outline::default(),
        model: Model::Roast(Script::default()),
    })
}
