//! What is wrong with the structure of a workflow, as found while reading it.

use crate::Location;

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub gravity: Gravity,
    pub location: Location,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Syntax,
    FrontMatter,
    DuplicateKey,
    UnknownField,
    MissingField,
    InvalidType,
    InvalidValue,
    ConflictingFields,
    MisplacedField,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gravity {
    Warning,
    Error,
    /// An error for which the format's own runner refuses the file, and so does waypost.
    Fatal,
}
