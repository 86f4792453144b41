//! The requests about the name under the cursor.

use lsp_types::*;
use waypost_ide::{Destination, Symbol};

use super::View;

pub(crate) fn hover(view: &View<'_>, offset: usize) -> Option<Hover> {
    let hover = waypost_ide::hover(view.workflow, view.file, offset)?;
    let as_markdown = view.session.abilities.takes_markdown;
    let kind = if as_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind, value: hover.render(as_markdown) }),
        range: Some(view.range(hover.span)),
    })
}

pub(crate) fn definition(view: &View<'_>, offset: usize) -> Option<GotoDefinitionResponse> {
    let jump = waypost_ide::go_to_definition(view.workflow, view.file, offset)?;
    let locations = jump.destinations.iter().filter_map(|destination| match *destination {
        Destination::Here(place) => view.locate(&[place]).pop(),
        Destination::Elsewhere { path, line } => {
            let start = Position::new(line as u32, 0);
            Some(Location::new(view.session.documents.uri_of(path)?.0, Range::new(start, start)))
        }
    });
    if !view.session.abilities.takes_links {
        return Some(GotoDefinitionResponse::Array(locations.collect()));
    }
    let link = |Location { uri, range }| LocationLink {
        origin_selection_range: Some(view.range(jump.origin)),
        target_uri: uri,
        target_range: range,
        target_selection_range: range,
    };
    Some(GotoDefinitionResponse::Link(locations.map(link).collect()))
}

pub(crate) fn references(view: &View<'_>, offset: usize, declared: bool) -> Option<Vec<Location>> {
    let (symbol, _) = Symbol::at(view.workflow, view.file, offset)?;
    let wanted =
        symbol.occurrences(view.workflow).into_iter().filter(|it| declared || !it.is_declaration);
    Some(view.locate(&wanted.map(|occurrence| occurrence.location).collect::<Vec<_>>()))
}

pub(crate) fn highlights(view: &View<'_>, offset: usize) -> Option<Vec<DocumentHighlight>> {
    let (symbol, _) = Symbol::at(view.workflow, view.file, offset)?;
    let (mut here, is_a_file) =
        (symbol.occurrences(view.workflow), symbol.is_a_file(view.workflow));
    here.retain(|it| it.location.file == view.file && !(it.is_declaration && is_a_file));
    let highlights = here.iter().map(|it| DocumentHighlight {
        range: view.range(it.location.span),
        kind: Some(match it.is_declaration {
            true => DocumentHighlightKind::WRITE,
            false => DocumentHighlightKind::READ,
        }),
    });
    Some(highlights.collect())
}

pub(crate) fn prepare_rename(
    view: &View<'_>,
    offset: usize,
) -> Result<Option<PrepareRenameResponse>, String> {
    let found = waypost_ide::prepare_rename(view.workflow, view.file, offset)?;
    Ok(found.map(|(span, name)| PrepareRenameResponse::RangeWithPlaceholder {
        range: view.range(span),
        placeholder: name.to_owned(),
    }))
}

pub(crate) fn rename(
    view: &View<'_>,
    offset: usize,
    new: &str,
) -> Result<Option<WorkspaceEdit>, String> {
    let files = &view.session.documents;
    let change = waypost_ide::rename(view.workflow, view.file, offset, new, files)?;
    let refusal =
        || "this state is named by its file, and this editor cannot rename files".to_owned();
    change.map(|change| view.workspace_edit(&change).ok_or_else(refusal)).transpose()
}
