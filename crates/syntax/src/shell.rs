//! How bash would read a word at a given place in a script.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Quoting {
    Bare,
    Single,
    /// `$'...'`.
    AnsiC,
    /// Double quotes, or a here-document that expands variables.
    Double,
    /// A here-document that does not.
    Verbatim(HereDocument),
    /// Where bash evaluates even a variable's value as an expression.
    Arithmetic,
    Comment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HereDocument {
    /// The word after `<<`, quotes included.
    pub opener: Range<usize>,
    pub body: Range<usize>,
    pub closer: Range<usize>,
}

pub struct Script<'a> {
    text: &'a str,
    tree: Tree,
    /// From here on, a parse error may have put quotes out of step.
    trusted_until: usize,
}

impl<'a> Script<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut parser = Parser::new();
        parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .expect("the grammar fits the runtime");
        let tree = parser.parse(text, None).expect("the parse has no time limit");
        let trusted_until = first_doubt(tree.root_node(), text);
        Self { text, tree, trusted_until }
    }

    /// None where that cannot be told. `word` should be a run of letters and digits.
    pub fn quoting_at(&self, word: Range<usize>) -> Option<Quoting> {
        let root = self.tree.root_node();
        let leaf = root
            .descendant_for_byte_range(word.start, word.end)
            .filter(|_| word.start < self.trusted_until)?;
        let mut path: Vec<_> =
            std::iter::successors(Some(root), |node| node.child_with_descendant(leaf)).collect();
        if path.iter().any(Node::is_error) {
            return None;
        }
        // Quoting starts afresh inside `$(...)`.
        let innermost = path.iter().rposition(|node| {
            matches!(node.kind(), "command_substitution" | "process_substitution")
        });
        path.drain(..innermost.unwrap_or(0));
        if path.windows(2).any(|pair| self.is_arithmetic(pair[0], pair[1], &path)) {
            return Some(Quoting::Arithmetic);
        }
        let is_within = |kind| path.iter().any(|node| node.kind() == kind);
        let before = &self.text[leaf.start_byte()..word.start];
        for (depth, node) in path.iter().enumerate().rev() {
            return match node.kind() {
                "comment" => Some(Quoting::Comment),
                // In `"${x:-'a'}"` the single quotes are text, but in `"${x#'a'}"` they are quotes.
                "raw_string" | "ansi_c_string"
                    if is_within("string") || is_within("heredoc_body") =>
                {
                    None
                }
                "raw_string" => Some(Quoting::Single),
                "ansi_c_string" => Some(Quoting::AnsiC),
                "string" => Some(Quoting::Double),
                "heredoc_body" => {
                    self.in_here_document(*path.get(depth.checked_sub(1)?)?, *node, word.start)
                }
                "heredoc_start" | "heredoc_end" => None,
                // The grammar keeps some patterns whole, quotes and all.
                "regex" | "extglob_pattern" | "word"
                    if has_unescaped(before, &["'", "\"", "`", "$("]) =>
                {
                    None
                }
                "expansion" => Some(Quoting::Bare),
                _ => continue,
            };
        }
        Some(Quoting::Bare)
    }

    fn is_arithmetic(&self, parent: Node<'_>, child: Node<'_>, path: &[Node<'_>]) -> bool {
        let text_of =
            |node: Option<Node<'_>>| node.map_or("", |node| &self.text[node.byte_range()]);
        let in_double_brackets = || {
            path.iter().any(|node| node.kind() == "test_command" && text_of(node.child(0)) == "[[")
        };
        let operator = text_of(parent.child_by_field_name("operator"));
        match parent.kind() {
            "arithmetic_expansion" => true,
            // In a here-document the grammar takes `$((` for a subshell.
            "command_substitution" => text_of(Some(parent)).trim_start().starts_with("$(("),
            "compound_statement" | "test_command" => text_of(parent.child(0)) == "((",
            "c_style_for_statement" => parent.child_by_field_name("body") != Some(child),
            "subscript" => !self.text.contains(" -A"),
            "expansion" => operator == ":",
            "binary_expression" => {
                ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"].contains(&operator)
                    && in_double_brackets()
            }
            "command" => text_of(parent.child_by_field_name("name")) == "let",
            "declaration_command" => {
                text_of(parent.child(1)).strip_prefix('-').is_some_and(|flags| flags.contains('i'))
            }
            _ => false,
        }
    }

    fn in_here_document(
        &self,
        redirect: Node<'_>,
        body: Node<'_>,
        offset: usize,
    ) -> Option<Quoting> {
        let part = |kind| {
            redirect
                .children(&mut redirect.walk())
                .find(|node| node.kind() == kind)
                .map(|node| node.byte_range())
        };
        let (opener, closer) = (part("heredoc_start")?, part("heredoc_end")?);
        if self.text[opener.clone()].contains(['\'', '"', '\\']) {
            return Some(Quoting::Verbatim(HereDocument {
                body: body.start_byte()..closer.start,
                opener,
                closer,
            }));
        }
        // The grammar sees neither backticks here, nor an expansion that follows indentation.
        let seen = body
            .children(&mut body.walk())
            .filter(|node| node.kind() != "heredoc_content" && node.end_byte() <= offset)
            .last();
        let unseen = self.text[seen.map_or(body.start_byte(), |node| node.end_byte())..offset]
            .replace("\\\\", "");
        let is_open = |opener: &str, closer: char| {
            let last = unseen.rmatch_indices(opener).find(|&(at, _)| !unseen[..at].ends_with('\\'));
            last.is_some_and(|(at, _)| !unseen[at..].contains(closer))
        };
        let backticks = unseen.matches('`').count() - unseen.matches("\\`").count();
        (backticks.is_multiple_of(2)
            && !is_open("$(", ')')
            && !is_open("${", '}')
            && !is_open("$[", ']'))
        .then_some(Quoting::Double)
    }
}

fn has_unescaped(text: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| text.match_indices(mark).any(|(at, _)| !text[..at].ends_with('\\')))
}

/// The grammar rejects some valid scripts. An error that holds no quote leaves the rest readable.
fn first_doubt(root: Node<'_>, text: &str) -> usize {
    let mut doubt = usize::MAX;
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let involves_quotes = |text: &str| text.contains(['\'', '"', '`']) || text.contains("<<");
        if node.is_error() && involves_quotes(&text[node.byte_range()]) {
            doubt = doubt.min(node.start_byte());
        } else if node.is_missing() && involves_quotes(node.kind()) {
            doubt = doubt.min(node.parent().map_or(0, |parent| parent.start_byte()));
        } else if node.has_error() {
            pending.extend(node.children(&mut node.walk()));
        }
    }
    doubt
}
