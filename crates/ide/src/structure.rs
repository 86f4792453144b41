//! A file's table of contents.

use waypost_formats::outline::{Definition, DefinitionKind};
use waypost_formats::{Location, Workflow};
use waypost_syntax::Span;

pub struct Item<'a> {
    pub name: &'a str,
    pub kind: ItemKind,
    pub name_span: Span,
    /// It holds `name_span`.
    pub extent: Span,
    /// The index of an earlier item.
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Definition(DefinitionKind),
    Variable,
    Group,
}

/// For each file of the workflow, its items.
pub fn structure(workflow: &Workflow) -> Vec<Vec<Item<'_>>> {
    let outline = &workflow.outline;
    let mut files: Vec<Vec<Item<'_>>> = workflow.sources.iter().map(|_| Vec::new()).collect();
    let mut add = |name, kind, Location { file, span }, extent: Span, parent| {
        let items: &mut Vec<_> = &mut files[file];
        // What an alias brings in is written elsewhere.
        let extent = if extent.contains(span) { extent } else { span };
        items.push(Item { name, kind, name_span: span, extent, parent });
        items.len() - 1
    };
    let mut indices = Vec::new();
    for Definition { name, kind, location, extent, parent, .. } in &outline.definitions {
        let name = if name.trim().is_empty() { "(unnamed)" } else { &**name };
        let parent = parent.map(|parent| indices[parent]);
        indices.push(add(name, ItemKind::Definition(*kind), *location, extent.span, parent));
    }
    for group in &outline.groups {
        add(&group.name, ItemKind::Group, group.location, group.location.span, None);
    }
    for variable in outline.variables.iter().filter(|it| !it.name.trim().is_empty()) {
        // A step's status is a variable, but is not declared as one.
        if let Some(location) =
            variable.location.filter(|&it| workflow.text_at(it) == &*variable.name)
        {
            add(&variable.name, ItemKind::Variable, location, location.span, None);
        }
    }
    files
}
