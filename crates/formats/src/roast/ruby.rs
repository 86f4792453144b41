//! Ruby's syntax tree, in the terms that the rest of the module needs. Nothing here recurses, so
//! no depth of nesting can overflow the stack.

use std::collections::VecDeque;
use std::iter;

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser, Tree};
use waypost_syntax::{Span, line_around};

use super::mask::masked;
use super::{Argument, Literal, Name, ambiguity};

/// With nothing for them to go on with, the grammar takes these for names.
const CONTINUING_WORDS: [&str; 6] = ["end", "else", "elsif", "when", "rescue", "ensure"];

pub(super) fn parse(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_ruby::LANGUAGE.into()).expect("the grammar fits the parser");
    let mut parse = |bytes: &[u8]| parser.parse(bytes, None).expect("nothing cancels the parse");
    let bytes = masked(text);
    let tree = parse(&bytes);
    let second_try = || {
        let mut guessed = bytes.clone();
        ambiguity::mask(&mut guessed);
        (guessed != bytes).then(|| parse(&guessed)).filter(|tree| !tree.root_node().has_error())
    };
    tree.root_node().has_error().then(second_try).flatten().unwrap_or(tree)
}

pub(super) fn span(node: Node<'_>) -> Span {
    node.byte_range().into()
}

pub(super) struct Ruby<'t> {
    pub(super) source: &'t str,
    pub(super) root: Node<'t>,
    /// Every named one, in the order of the text.
    pub(super) nodes: Vec<Node<'t>>,
    /// By the id of the `<<NAME`. The tree has a body where it is written, which may be outside
    /// the block that it belongs to.
    heredoc_bodies: FxHashMap<usize, Node<'t>>,
}

/// A method call, or a bare word that may be one.
pub(super) struct Call<'t> {
    /// None for `self` too.
    pub(super) receiver: Option<Node<'t>>,
    pub(super) name: &'t str,
    pub(super) name_span: Span,
    /// With its arguments and its block.
    pub(super) span: Span,
    /// All but the one passed with `&`.
    pub(super) arguments: Vec<Node<'t>>,
    pub(super) block: Option<Node<'t>>,
    /// Whether it is given a block with `&`.
    pub(super) passes_block: bool,
}

impl<'t> Call<'t> {
    pub(super) fn has_block(&self) -> bool {
        self.block.is_some() || self.passes_block
    }

    pub(super) fn positional(&self) -> impl Iterator<Item = Node<'t>> {
        let is_keyword = |node: &Node<'_>| matches!(node.kind(), "pair" | "hash_splat_argument");
        self.arguments.iter().copied().filter(move |node| !is_keyword(node))
    }
}

impl<'t> Ruby<'t> {
    pub(super) fn new(tree: &'t Tree, source: &'t str) -> Self {
        let root = tree.root_node();
        let nodes: Vec<_> = all_nodes(root).collect();
        Self { source, root, heredoc_bodies: pair_heredocs(&nodes), nodes }
    }

    pub(super) fn text(&self, node: Node<'_>) -> &'t str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Without comments, and with a heredoc's parts under its `<<NAME`.
    pub(super) fn children(&self, node: Node<'t>) -> Vec<Node<'t>> {
        let node = self.heredoc_bodies.get(&node.id()).copied().unwrap_or(node);
        if node.named_child_count() == 0 {
            return Vec::new();
        }
        let is_in_place = |child: &Node<'_>| !matches!(child.kind(), "comment" | "heredoc_body");
        node.named_children(&mut node.walk()).filter(is_in_place).collect()
    }

    /// The node and all that is in it, in order.
    pub(super) fn descendants(&self, node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
        let mut stack = vec![node];
        iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(self.children(node).into_iter().rev());
            Some(node)
        })
    }

    pub(super) fn call(&self, node: Node<'t>) -> Option<Call<'t>> {
        let kind = node.kind();
        let field = |name| (kind == "call").then(|| node.child_by_field_name(name))?;
        let method = match kind {
            "identifier" => node,
            "call" => field("method")?,
            _ => return None,
        };
        let mut arguments = field("arguments").map(|list| self.children(list)).unwrap_or_default();
        Some(Call {
            receiver: field("receiver").filter(|receiver| receiver.kind() != "self"),
            name: self.text(method),
            name_span: span(method),
            span: span(node),
            passes_block: arguments.pop_if(|last| last.kind() == "block_argument").is_some(),
            arguments,
            block: field("block"),
        })
    }

    /// A symbol or string with nothing interpolated or escaped.
    pub(super) fn literal(&self, node: Node<'t>) -> Option<Literal> {
        let span = match node.kind() {
            "simple_symbol" => Span::new(node.start_byte() + 1, node.end_byte()),
            "string" | "delimited_symbol" => match self.children(node)[..] {
                [] => span(node),
                [content] if content.kind() == "string_content" => span(content),
                _ => return None,
            },
            _ => return None,
        };
        let text = self.source.get(span.range())?.into();
        Some(Literal { value: Name { text, is_symbol: node.kind() != "string" }, span })
    }

    pub(super) fn argument(&self, node: Option<Node<'t>>) -> Argument {
        match node.filter(|node| node.kind() != "nil") {
            Some(node) => self.literal(node).map_or(Argument::Computed, Argument::Literal),
            None => Argument::Absent,
        }
    }

    /// What a call is given for `key:`.
    pub(super) fn keyword_argument(&self, call: &Call<'t>, key: &str) -> Argument {
        let mut found = Argument::Absent;
        for &argument in &call.arguments {
            let written = argument.child_by_field_name("key").map(|key| self.text(key));
            if written.is_some_and(|written| written.trim_matches([':', '"', '\'']) == key) {
                let value = argument.child_by_field_name("value");
                found = value.map_or(Argument::Computed, |value| self.argument(Some(value)));
            } else if argument.kind().ends_with("splat_argument") && found.literal().is_none() {
                found = Argument::Computed;
            }
        }
        found
    }

    pub(super) fn number(&self, node: Node<'t>) -> Option<f64> {
        let is_numeric = matches!(node.kind(), "integer" | "float" | "unary");
        let text = self.text(node);
        (is_numeric && text.ends_with(|c: char| c.is_ascii_digit()))
            .then(|| text.replace('_', "").parse().ok())?
    }

    /// The statement whose value a block has.
    pub(super) fn result_of(&self, block: Node<'t>) -> Option<Node<'t>> {
        let mut statements = self.children(block.child_by_field_name("body")?).into_iter();
        statements.rfind(|node| !matches!(node.kind(), "rescue" | "ensure" | "empty_statement"))
    }

    /// A syntax error at this node that the grammar lets pass.
    pub(super) fn overlooked_error(&self, node: Node<'t>) -> Option<(Span, String)> {
        match node.kind() {
            "identifier" if CONTINUING_WORDS.contains(&self.text(node)) => {
                let parent = node.parent()?;
                let is_statement = match self.call(parent) {
                    Some(call) => call.receiver.is_none() && parent.child(0) == Some(node),
                    None => matches!(parent.kind(), "program" | "body_statement" | "block_body"),
                };
                let message = format!("no open block can take this `{}`", self.text(node));
                is_statement.then_some((span(node), message))
            }
            "heredoc_beginning" => {
                let end = self.children(node).pop().filter(|last| last.kind() == "heredoc_end");
                let is_closed = end.is_some_and(|end| !self.text(end).trim().is_empty());
                (!is_closed).then(|| (span(node), "this heredoc is never closed".to_owned()))
            }
            _ => None,
        }
    }

    /// The first place that does not parse. What the parser makes of the rest is guesswork.
    pub(super) fn syntax_error(&self) -> Option<(Span, String)> {
        let inner = |node: &Node<'t>| node.children(&mut node.walk()).find(Node::has_error);
        let node = iter::successors(Some(self.root).filter(Node::has_error), inner).last()?;
        let start = self.source.floor_char_boundary(node.start_byte());
        let line = &self.source[start..line_around(self.source, start).end.max(start)];
        let end =
            self.source.ceil_char_boundary(node.end_byte()).min(start + line.trim_end().len());
        let message = if node.is_missing() && !node.is_named() {
            format!("Ruby expects `{}` here", node.kind())
        } else {
            "this is not valid Ruby, or begins something that is never closed".to_owned()
        };
        Some((Span::new(start, end.max(start)), message))
    }
}

/// One cursor is far quicker than one for each node.
fn all_nodes(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = root.walk();
    let next = move |_: &Node<'_>| {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
        Some(cursor.node())
    };
    iter::successors(Some(root), next).filter(Node::is_named)
}

fn pair_heredocs<'t>(nodes: &[Node<'t>]) -> FxHashMap<usize, Node<'t>> {
    let mut bodies = FxHashMap::default();
    // Bodies come in the order of their beginnings, but one may have heredocs of its own. So each
    // open body has its end and its own queue.
    let mut waiting = vec![(usize::MAX, VecDeque::new())];
    for &node in nodes {
        while waiting.pop_if(|(end, _)| *end <= node.start_byte()).is_some() {}
        let Some((_, queue)) = waiting.last_mut() else { break };
        match node.kind() {
            "heredoc_beginning" => queue.push_back(node.id()),
            "heredoc_body" => {
                bodies.extend(queue.pop_front().map(|beginning| (beginning, node)));
                waiting.push((node.end_byte(), VecDeque::new()));
            }
            _ => {}
        }
    }
    bodies
}
