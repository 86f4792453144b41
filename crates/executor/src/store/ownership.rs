//! A run has one owner at a time. Ownership is a file lock, so it ends with the process.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use super::{Store, StoreError};

pub(super) struct Ownership {
    _lock: File,
}

impl Store {
    pub(super) fn lock_path(&self, run: i64) -> PathBuf {
        self.folder.join("owners").join(run.to_string())
    }

    pub(super) fn take_ownership(&self, run: i64, id: &str) -> Result<Ownership, StoreError> {
        let path = self.lock_path(run);
        let file =
            fs::create_dir_all(self.folder.join("owners")).and_then(|()| File::create(&path));
        let file = file.map_err(StoreError::from_io(&path))?;
        // A process that only looks holds the lock too, but for no more than an instant.
        for _ in 0..25 {
            match file.try_lock() {
                Ok(()) => return Ok(Ownership { _lock: file }),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(StoreError::from_io(&path)(error)),
            }
        }
        Err(StoreError::Owned(id.to_owned()))
    }

    pub(super) fn is_owned(&self, run: i64) -> bool {
        File::open(self.lock_path(run))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
