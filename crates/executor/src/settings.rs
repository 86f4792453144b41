//! `waypost.toml`, and the lookup that all project files share.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use waypost_formats::Source;

use crate::effects::agent::Program;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// What claude may use without asking, besides editing files.
    pub(crate) allowed_tools: Vec<String>,
    /// For Bernstein nodes that name none.
    pub(crate) default_agent: Option<Program>,
}

impl Settings {
    pub(crate) fn find(directory: &Path) -> Result<Self, String> {
        let mut candidates = project_folders(directory).map(|folder| folder.join("waypost.toml"));
        candidates.find(|path| path.is_file()).map_or(Ok(Self::default()), |path| read_toml(&path))
    }
}

/// The git root, or else `directory` itself.
pub(crate) fn project_root(directory: &Path) -> &Path {
    directory.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(directory)
}

/// `directory` and its parents up to the project's root, nearest first.
pub(crate) fn project_folders(directory: &Path) -> impl Iterator<Item = &Path> {
    let root = project_root(directory);
    directory.ancestors().take_while(move |folder| folder.starts_with(root))
}

pub(crate) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let bytes =
        fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    toml::from_str(&Source::decode(path, &bytes).text)
        .map_err(|error| format!("{}: {}", path.display(), error.to_string().trim_end()))
}
