use std::str::FromStr;

use crate::suggest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Raymond,
    Bernstein,
    Rig,
    Roast,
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
