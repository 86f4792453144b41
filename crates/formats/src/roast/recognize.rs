//! Tells a workflow from all the other Ruby files.

use memchr::memmem;
use tree_sitter::{Node, Tree};

use super::ruby;

const TYPE_COMMENT: &str = "#: self as Roast::Workflow";
const EXECUTE: &str = "execute";

/// Spares nearly every other Ruby file a parse.
pub(crate) fn may_be_workflow(text: &str) -> bool {
    text.contains(TYPE_COMMENT)
        || memmem::find_iter(text.as_bytes(), EXECUTE).any(|start| {
            let before = text[..start].trim_end_matches([' ', '\t', '\u{feff}']);
            (before.is_empty() || before.ends_with(['\n', ';'])) && opens_scope(&text[start..])
        })
}

pub(super) fn shows_workflow(tree: &Tree, text: &str) -> bool {
    let root = tree.root_node();
    let is_comment = |start| {
        root.descendant_for_byte_range(start, start + TYPE_COMMENT.len())
            .is_some_and(|node| node.kind() == "comment" && node.start_byte() == start)
    };
    memmem::find_iter(text.as_bytes(), TYPE_COMMENT).any(is_comment)
        || ruby::children(root).into_iter().any(|statement| is_scope(statement, text))
        || root.has_error() && text.trim_start_matches('\u{feff}').lines().any(opens_scope)
}

fn opens_scope(text: &str) -> bool {
    text.strip_prefix(EXECUTE).is_some_and(|rest| {
        let next = rest.trim_start_matches([' ', '\t']);
        let is_apart = next.len() < rest.len();
        next.starts_with('{')
            || next.strip_prefix('(').is_some_and(|rest| rest.trim_start().starts_with([':', ')']))
            || is_apart && (next.starts_with(':') || next.starts_with("do"))
    })
}

/// Chef has an `execute` too, which takes a string.
fn is_scope(statement: Node<'_>, text: &str) -> bool {
    let field = |name| statement.child_by_field_name(name);
    let arguments = field("arguments").map(ruby::children).unwrap_or_default();
    field("method").is_some_and(|method| &text[method.byte_range()] == EXECUTE)
        && field("receiver").is_none()
        && field("block").is_some()
        && arguments.len() <= 1
        && arguments.iter().all(|argument| argument.kind().ends_with("_symbol"))
}
