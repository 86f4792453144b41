//! Has tree-sitter parse Ruby.

use std::cell::Cell;

use tree_sitter::{InputEdit, Parser, Point};

use super::ambiguity;
use super::mask::masked;
use super::tree::Tree;

thread_local! {
    /// The last text that parsed without an error. In an editor the next is nearly the same.
    static LAST: Cell<Option<(Vec<u8>, tree_sitter::Tree)>> = const { Cell::new(None) };
}

pub(super) fn parse(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_ruby::LANGUAGE.into()).expect("the grammar fits the parser");
    let mut parse = |bytes: &[u8], old: Option<&tree_sitter::Tree>| {
        parser.parse(bytes, old).expect("nothing cancels the parse")
    };
    let is_sound = |tree: &tree_sitter::Tree| !tree.root_node().has_error();
    let (bytes, last) = (masked(text), LAST.take());

    // How the parser recovers from an error depends on the old tree, so only a sound result counts.
    let edited = last.as_ref().and_then(|(old, tree)| edited(tree, old, &bytes));
    let tree = edited.map(|old| parse(&bytes, Some(&old))).filter(is_sound);
    let tree = tree.unwrap_or_else(|| parse(&bytes, None));
    if is_sound(&tree) {
        let copy = Tree::of(&tree);
        LAST.set(Some((bytes, tree)));
        return copy;
    }
    LAST.set(last);
    let mut guessed = bytes.clone();
    ambiguity::mask(&mut guessed);
    let second_try = (guessed != bytes).then(|| parse(&guessed, None)).filter(is_sound);
    Tree::of(&second_try.unwrap_or(tree))
}

/// The old tree with what has changed marked, unless that is most of it.
fn edited(tree: &tree_sitter::Tree, old: &[u8], new: &[u8]) -> Option<tree_sitter::Tree> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let kept_end = ends.take_while(|(a, b)| a == b).count();
    let (old_end, new_end) = (old.len() - kept_end, new.len() - kept_end);
    (start + kept_end > new.len() / 2).then(|| {
        let mut tree = tree.clone();
        tree.edit(&InputEdit {
            start_byte: start,
            old_end_byte: old_end,
            new_end_byte: new_end,
            start_position: end_of(&old[..start]),
            old_end_position: end_of(&old[..old_end]),
            new_end_position: end_of(&new[..new_end]),
        });
        tree
    })
}

fn end_of(text: &[u8]) -> Point {
    let line_start = memchr::memrchr(b'\n', text).map_or(0, |at| at + 1);
    Point::new(memchr::memchr_iter(b'\n', text).count(), text.len() - line_start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_before_has_no_bearing_on_a_parse() {
        let text = include_str!("starter.rb");
        for at in (0..text.len()).step_by(7) {
            for typed in ["x", "\n", " ", "#", "\"", "<<A", ""] {
                let edited =
                    [&text[..at], typed, &text[at + usize::from(typed.is_empty())..]].concat();
                LAST.take();
                let alone = parse(&edited);
                parse(text);
                assert!(parse(&edited) == alone, "{edited}");
            }
        }
    }
}
