use std::path::Path;

use waypost_formats::outline::Resolution;
use waypost_formats::{FileId, Location, Workflow};
use waypost_syntax::Span;

pub struct Jump<'a> {
    /// The name under the cursor.
    pub origin: Span,
    pub destinations: Vec<Destination<'a>>,
}

pub enum Destination<'a> {
    Here(Location),
    /// In another workflow. Lines count from 0.
    Elsewhere {
        path: &'a Path,
        line: usize,
    },
}

pub fn go_to_definition(workflow: &Workflow, file: FileId, offset: usize) -> Option<Jump<'_>> {
    let reference = workflow.outline.reference_at(file, offset)?;
    let here = |&id: &usize| Destination::Here(workflow.outline.definitions[id].location);
    let destinations = match &reference.resolution {
        Resolution::Definition(id) => vec![here(id)],
        Resolution::Place(location) => vec![Destination::Here(*location)],
        Resolution::Ambiguous(ids) => ids.iter().map(here).collect(),
        Resolution::External { path, line } => vec![Destination::Elsewhere { path, line: *line }],
        Resolution::Unknown(_) | Resolution::Invalid(_) => return None,
    };
    Some(Jump { origin: reference.location.span, destinations })
}

/// Where to offer to run the workflow: at its entry, if that is in this file.
pub fn run_lens(workflow: &Workflow, file: FileId) -> Option<Span> {
    let entry = workflow.outline.definitions[*workflow.outline.entries.first()?].location;
    (entry.file == file).then_some(entry.span)
}
