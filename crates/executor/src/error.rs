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

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Invalid(message)
    }
}
