//! The values of a launch's environment. They are kept apart from the record, in a folder that only
//! its owner can read, and only until the run completes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use super::{RunRecord, Store, StoreError};
use crate::{Launch, platform};

impl Store {
    fn environment_path(&self, token: &str) -> PathBuf {
        self.folder.join("environments").join(token)
    }

    pub(super) fn keep_environment(&self, token: &str, launch: &Launch) -> Result<(), StoreError> {
        if launch.environment.is_empty() {
            return Ok(());
        }
        let path = self.environment_path(token);
        let write = || {
            platform::create_private_folder(&self.folder.join("environments"))?;
            fs::write(&path, serde_json::to_vec(&launch.environment)?)
        };
        write().map_err(StoreError::from_io(&path))
    }

    pub(super) fn environment(
        &self,
        run: &RunRecord,
    ) -> Result<BTreeMap<String, String>, StoreError> {
        let path = self.environment_path(&run.token);
        match run.launch.has_environment.then(|| fs::read(&path)) {
            None => Ok(BTreeMap::new()),
            Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => {
                Err(StoreError::Forgotten(run.run_id.clone()))
            }
            Some(read) => read
                .and_then(|json| Ok(serde_json::from_slice(&json)?))
                .map_err(StoreError::from_io(&path)),
        }
    }

    pub(super) fn forget_environment(&self, token: &str) {
        // Most runs have none.
        let _ = fs::remove_file(self.environment_path(token));
    }
}
