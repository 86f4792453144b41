use waypost_formats::LoadError;
use waypost_settings::SettingsError;

use crate::Checked;
use crate::store::StoreError;

/// Why a run could not be started or resumed. Nothing has run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("{} cannot be run until its errors are fixed", .0.workflow.path.display())]
    Refused(Box<Checked>),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// For where a refused workflow's findings cannot be listed.
    pub fn in_one_line(&self) -> String {
        match self {
            Self::Refused(checked) => {
                format!("cannot run: {}", checked.refusal().unwrap_or_default())
            }
            other => other.to_string(),
        }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Invalid(message)
    }
}
