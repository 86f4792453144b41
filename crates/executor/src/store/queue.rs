//! A daemon's queue. It is nothing but rows, so a run that waits costs no memory and outlives the
//! process.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::columns::Millis;
use super::{Store, StoreError};

/// Makes a process the project's only daemon, until it is dropped.
pub struct Tenancy {
    _lock: File,
}

impl Store {
    pub fn for_daemon(directory: &Path) -> Result<(Self, Tenancy), StoreError> {
        let store = Self::create(directory)?;
        let path = store.folder.join("daemon.lock");
        let file = File::options().create(true).append(true).open(&path);
        let file = file.map_err(StoreError::from_io(&path))?;
        match file.try_lock() {
            Ok(()) => Ok((store, Tenancy { _lock: file })),
            Err(TryLockError::WouldBlock) => Err(StoreError::Served),
            Err(TryLockError::Error(error)) => Err(StoreError::from_io(&path)(error)),
        }
    }

    /// The ids of the daemon's runs that have work to do: those under way or cut short, those with
    /// a question that has expired, and then the queue, oldest first.
    pub fn due_runs(&self, most: usize) -> Result<Vec<String>, StoreError> {
        let query = "
            SELECT id FROM runs WHERE status = 'running' AND launch ->> 'is_served'
            UNION ALL
            SELECT DISTINCT id FROM steps CROSS JOIN runs ON run = runs.number
            WHERE steps.status = 'asking' AND runs.status = 'asking' AND launch ->> 'is_served'
              AND unixepoch(details ->> 'timeout_at', 'subsec') * 1000 < ?
            UNION ALL
            SELECT id FROM runs WHERE status = 'queued'";
        self.sql(|connection| {
            let mut statement = connection.prepare_cached(query)?;
            statement.query_map([Millis::now()], |row| row.get(0))?.take(most).collect()
        })
    }
}
