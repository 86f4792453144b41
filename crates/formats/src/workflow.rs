use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use waypost_syntax::{Span, line_around};

use crate::fault::Fault;
use crate::fields::Shape;
use crate::outline::Outline;
use crate::{Source, raymond, suggest};

/// One workflow, read from all of its files. It exists however broken they are.
pub struct Workflow {
    /// The file, folder or zip.
    pub path: PathBuf,
    pub sources: Vec<Source>,
    pub yaml_parts: Vec<YamlPart>,
    pub faults: Vec<Fault>,
    /// Whether so little could be read that only `faults` is worth reporting.
    pub is_unusable: bool,
    pub outline: Outline,
    pub model: Model,
}

pub enum Model {
    Raymond(raymond::Scope),
}

/// A stretch of a file that is YAML, and the table that describes it.
pub struct YamlPart {
    pub location: Location,
    pub shape: Shape,
}

/// An index into [`Workflow::sources`].
pub type FileId = usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub file: FileId,
    pub span: Span,
}

impl Location {
    pub fn touches(self, file: FileId, offset: usize) -> bool {
        self.file == file && self.span.touches(offset)
    }
}

/// What is being typed inside a prompt or script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Embedded {
    Name,
    Variable,
}

impl Workflow {
    pub fn format(&self) -> Format {
        match self.model {
            Model::Raymond(_) => Format::Raymond,
        }
    }

    pub fn text_at(&self, location: Location) -> &str {
        &self.sources[location.file].text[location.span]
    }

    /// The name or variable that is being typed at `offset`, in the format's own syntax for them.
    pub fn embedded_at(&self, file: FileId, offset: usize) -> Option<(Embedded, Span)> {
        let text = &self.sources[file].text;
        let line = line_around(text, offset);
        let (kind, Range { start, end }) = match self.model {
            Model::Raymond(_) => raymond::being_typed(&text[line.clone()], offset - line.start)?,
        };
        Some((kind, Span::new(line.start + start, line.start + end)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Raymond,
}

impl Format {
    pub const ALL: [Self; 1] = [Self::Raymond];

    pub fn name(self) -> &'static str {
        match self {
            Self::Raymond => "raymond",
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|format| format.name() == name).ok_or_else(|| {
            format!("`{name}` is not a format; use {}", suggest::one_of(Self::ALL.map(Self::name)))
        })
    }
}

/// Decides which scripts exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Unix,
    Windows,
}

impl Default for Platform {
    fn default() -> Self {
        if cfg!(windows) { Self::Windows } else { Self::Unix }
    }
}
