//! `SCOPE` or `SCOPE/STATE`, as a command line or a `*-workflow` tag gives it.

use std::path::{Path, PathBuf};

use path_clean::PathClean;

use crate::recognize::{folder_of, has_extension, is_yaml};
use crate::{Files, Format, LoadOptions, PathKind, Platform, Recognition};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub scope: PathBuf,
    pub state: Option<String>,
}

impl Target {
    pub fn split(path: &Path, files: &dyn Files) -> Self {
        let is_packed = |path: &Path| is_yaml(path) || has_extension(path, &["json", "zip"]);
        let whole = Self { scope: path.components().collect(), state: None };
        let has_folder = path.components().count() > 1;
        let names_a_state = match files.kind(&whole.scope) {
            Some(PathKind::Folder) => false,
            Some(PathKind::File) => super::is_state_file(path),
            None if !has_folder => false,
            None => match files.kind(folder_of(path)) {
                Some(PathKind::Folder) => !is_packed(path),
                Some(PathKind::File) => true,
                None => false,
            },
        };
        match path.file_name().filter(|_| names_a_state) {
            Some(state) => Self {
                scope: folder_of(path).to_owned(),
                state: Some(state.to_string_lossy().into_owned()),
            },
            None => whole,
        }
    }

    /// A specifier is relative to its scope taken as a folder, even if that is a file.
    pub fn of_specifier(scope: &Path, specifier: &str, files: &dyn Files) -> Self {
        Self::split(&scope.join(specifier).clean(), files)
    }

    /// A state's name shows that a folder is Raymond's, even if it has no entry.
    pub fn load_options(&self, platform: Platform) -> LoadOptions {
        let recognition = match self.state {
            Some(_) if !is_yaml(&self.scope) => Recognition::As(Format::Raymond),
            _ => Recognition::Lenient,
        };
        LoadOptions { recognition, platform }
    }
}
