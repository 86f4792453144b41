//! Ruby's syntax tree, in the terms that the rest of the module needs.

use tree_sitter::{Node, Parser, Tree};

pub(super) fn parse(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_ruby::LANGUAGE.into()).expect("the grammar fits the parser");
    parser.parse(text, None).expect("nothing cancels the parse")
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}
