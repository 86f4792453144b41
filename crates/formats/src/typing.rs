//! What is being typed in a format's own syntax, as opposed to that of its file.

use std::ops::Range;

use waypost_syntax::{Span, line_around};

use crate::{FileId, Model, Workflow, raymond, rig, roast};

/// What is being typed inside a prompt or script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Embedded {
    /// That of any top-level definition.
    Name,
    Variable,
    /// One of the few names that fit this place.
    Among(Vec<Offer>),
    /// A method or field.
    Member(Vec<Offer>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub word: String,
    pub doc: &'static str,
}

impl Offer {
    pub(crate) fn new(word: &str, doc: &'static str) -> Self {
        Self { word: word.to_owned(), doc }
    }
}

impl Workflow {
    /// The name or variable that is being typed at `offset`, in the format's own syntax for them.
    pub fn embedded_at(&self, file: FileId, offset: usize) -> Option<(Embedded, Span)> {
        let text = &self.sources[file].text;
        let line = line_around(text, offset);
        let (kind, Range { start, end }) = match &self.model {
            Model::Raymond(_) => raymond::being_typed(&text[line.clone()], offset - line.start)?,
            Model::Rig(_) => rig::being_typed(&text[line.clone()], offset - line.start)?,
            Model::Bernstein(_) => return None,
            Model::Roast(script) => return roast::being_typed(script, text, offset),
        };
        Some((kind, Span::new(line.start + start, line.start + end)))
    }
}
