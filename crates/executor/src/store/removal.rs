//! Removing recorded runs.

use std::fs;

use super::{RunRecord, RunStatus, Store, StoreError};

impl Store {
    /// Deletes a run and its task folders, unless it is going on.
    pub fn remove(&self, run: &RunRecord) -> Result<(), StoreError> {
        let _ownership = self.take_ownership(run.number, &run.run_id)?;
        if run.status == RunStatus::Interrupted {
            self.end_orphans(run)?;
        }
        for folder in [self.tasks_folder(&run.run_id), self.scratch_folder(run.number)] {
            if folder.exists() {
                fs::remove_dir_all(&folder).map_err(StoreError::from_io(&folder))?;
            }
        }
        self.transaction(|connection| {
            connection.execute("DELETE FROM checkpoints WHERE run = ?", [run.number])?;
            connection.execute("DELETE FROM steps WHERE run = ?", [run.number])?;
            connection.execute("DELETE FROM runs WHERE number = ?", [run.number])
        })?;
        self.forget_environment(&run.token);
        let lock = self.lock_path(run.number);
        fs::remove_file(&lock).map_err(StoreError::from_io(&lock))
    }

    /// Gives the space of removed runs back to the disk.
    pub fn compact(&self) -> Result<(), StoreError> {
        self.sql(|connection| connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"))
    }
}
