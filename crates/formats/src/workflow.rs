use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use sha2::{Digest, Sha256};
use waypost_syntax::{Span, line_around};

use crate::fault::{Fault, FaultKind};
use crate::fields::Shape;
use crate::outline::Outline;
use crate::{LoadOptions, Recognition, Source, bernstein, raymond, rig, roast, suggest};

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
    Bernstein(bernstein::Dag),
    Rig(rig::Flow),
    Roast(roast::Script),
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

/// A place in the first file, which for most workflows is the only one.
impl From<Span> for Location {
    fn from(span: Span) -> Self {
        Self { file: 0, span }
    }
}

impl Location {
    pub fn touches(self, file: FileId, offset: usize) -> bool {
        self.file == file && self.span.touches(offset)
    }
}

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
    /// A workflow that is one YAML file, with no outline yet.
    pub(crate) fn of_file(
        source: Source,
        shape: Shape,
        mut faults: Vec<Fault>,
        is_unusable: bool,
        model: Model,
    ) -> Self {
        faults.extend(source.encoding_fault(0, FaultKind::Syntax));
        let yaml_parts = vec![YamlPart { location: Span::new(0, source.text.len()).into(), shape }];
        let (path, outline) = (source.path.clone(), Outline::default());
        Self { path, sources: vec![source], yaml_parts, faults, is_unusable, outline, model }
    }

    pub fn as_raymond(&self) -> Option<&raymond::Scope> {
        match &self.model {
            Model::Raymond(scope) => Some(scope),
            _ => None,
        }
    }

    /// Changes with any byte of the workflow's files.
    pub fn text_digest(&self) -> String {
        digest(self.sources.iter().map(|source| &source.text))
    }

    pub fn format(&self) -> Format {
        match self.model {
            Model::Raymond(_) => Format::Raymond,
            Model::Bernstein(_) => Format::Bernstein,
            Model::Rig(_) => Format::Rig,
            Model::Roast(_) => Format::Roast,
        }
    }

    pub fn text_at(&self, location: Location) -> &str {
        &self.sources[location.file].text[location.span]
    }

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Raymond,
    Bernstein,
    Rig,
    Roast,
}

/// For loading a workflow again, whatever settled its format the first time.
impl From<Format> for LoadOptions {
    fn from(format: Format) -> Self {
        Self { recognition: Recognition::As(format), ..Self::default() }
    }
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Raymond, Self::Bernstein, Self::Rig, Self::Roast];

    /// Whether its own runner refuses a file with any error at all.
    pub fn refuses_any_error(self) -> bool {
        self == Self::Bernstein
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Raymond => "raymond",
            Self::Bernstein => "bernstein",
            Self::Rig => "rig",
            Self::Roast => "roast",
        }
    }

    /// The characters after which an editor should offer completions unasked.
    pub fn completion_triggers(self) -> &'static [&'static str] {
        if self == Self::Roast { &[":", "."] } else { &[">", "\"", "{"] }
    }

    /// That of a new workflow's file.
    pub fn extension(self) -> &'static str {
        if self == Self::Roast { "rb" } else { "yaml" }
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

/// SHA-256 in hex, of a list of texts.
pub fn digest(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut hasher = Sha256::new();
    for text in texts {
        hasher.update((text.as_ref().len() as u64).to_le_bytes());
        hasher.update(text.as_ref());
    }
    hex::encode(hasher.finalize())
}
