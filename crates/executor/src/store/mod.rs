//! The run store: one SQLite database under `.waypost/`, shared by all processes of a project.

mod columns;
mod environments;
mod follower;
mod history;
mod journal;
mod moves;
mod orphans;
mod ownership;
mod questions;
mod queue;
mod removal;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use follower::Follower;
pub use history::{RunRecord, RunStatus, StepRecord};
pub(crate) use journal::{Journal, NewStep, Outcome, Recorded};
pub use ownership::Ownership;
pub use questions::{QuestionRecord, Terms};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use waypost_formats::Disk;
use waypost_settings::project_root;

use crate::platform;

/// Each makes the next version of the store. Add one with any change to what is stored.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql"), include_str!("version_2.sql")];

const VERSION: u32 = MIGRATIONS.len() as u32;

const DATABASE: &str = "runs.db";

pub struct Store {
    folder: PathBuf,
    connection: Connection,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("no run has the id `{0}` in this project; `waypost runs` lists them")]
    UnknownRun(String),
    #[error("run `{0}` is going on in another process")]
    Owned(String),
    #[error(
        "run `{0}` is unfinished; go on with `waypost resume {0}`, or remove it with `waypost \
         runs prune {0}`"
    )]
    Unfinished(String),
    #[error("the environment that run `{0}` was launched with is no longer kept; launch it anew")]
    Forgotten(String),
    #[error("another `waypost serve` is running in this project")]
    Served,
    #[error("{path} was written by a newer waypost (store version {found}); please upgrade")]
    TooNew { path: PathBuf, found: u32 },
    #[error(
        "the run store {path} is damaged ({detail}). It is left as it is; move it away to start a \
         new one"
    )]
    Damaged { path: PathBuf, detail: String },
    #[error(
        "cannot write the run store {path} ({detail}). Is the disk full? What was recorded before \
         is safe"
    )]
    Unwritable { path: PathBuf, detail: String },
    #[error("cannot use {path}: {detail}")]
    Other { path: PathBuf, detail: String },
}

impl StoreError {
    fn from_sqlite(folder: &Path, error: rusqlite::Error) -> Self {
        let (path, detail) = (folder.join(DATABASE), error.to_string());
        match (error.sqlite_error_code(), error) {
            (Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure), _) => {
                Self::Unwritable { path, detail }
            }
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
            | (
                _,
                rusqlite::Error::FromSqlConversionFailure(..)
                | rusqlite::Error::InvalidColumnType(..),
            ) => Self::Damaged { path, detail },
            _ => Self::Other { path, detail },
        }
    }

    fn from_io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Other { path: path.to_owned(), detail: error.to_string() }
    }
}

fn folder_for(directory: &Path) -> PathBuf {
    project_root(directory, &Disk).join(".waypost")
}

impl Store {
    /// The store of the project that holds `directory`, if anything was ever run there.
    pub fn find(directory: &Path) -> Result<Option<Self>, StoreError> {
        let folder = folder_for(directory);
        folder.join(DATABASE).exists().then(|| Self::open(folder)).transpose()
    }

    /// A file that changes whenever anything is recorded in the project that holds `directory`.
    pub fn sign_of_change(directory: &Path) -> PathBuf {
        folder_for(directory).join(format!("{DATABASE}-wal"))
    }

    /// The store that should hold the run `id`.
    pub fn holding(directory: &Path, id: &str) -> Result<Self, StoreError> {
        Self::find(directory)?.ok_or_else(|| StoreError::UnknownRun(id.to_owned()))
    }

    pub(crate) fn create(directory: &Path) -> Result<Self, StoreError> {
        let folder = folder_for(directory);
        platform::create_private_folder(&folder).map_err(StoreError::from_io(&folder))?;
        let ignore = folder.join(".gitignore");
        if !ignore.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            fs::write(&ignore, "*\n").map_err(StoreError::from_io(&ignore))?;
        }
        Self::open(folder)
    }

    fn open(folder: PathBuf) -> Result<Self, StoreError> {
        // SQLite does not wait for its lock when two processes both turn on WAL mode.
        // An editor opens the store of any project, where this may be a link: never truncate it.
        let turn = File::options().create(true).append(true).open(folder.join("open.lock"));
        let turn = turn.map_err(StoreError::from_io(&folder))?;
        turn.lock().map_err(StoreError::from_io(&folder))?;
        let connection = Connection::open(folder.join(DATABASE))
            .map_err(|error| StoreError::from_sqlite(&folder, error))?;
        let store = Self { folder, connection };
        let found = store.sql(|connection| {
            connection.busy_timeout(Duration::from_secs(60))?;
            connection.pragma_query_value(None, "user_version", |row| row.get(0))
        })?;
        if found > VERSION {
            return Err(StoreError::TooNew { path: store.folder.join(DATABASE), found });
        }
        store.sql(|connection| {
            // A commit then survives any crash of the process without waiting for the disk.
            connection.execute_batch(
                "PRAGMA synchronous = NORMAL;
                 PRAGMA journal_mode = WAL;
                 PRAGMA journal_size_limit = 8388608",
            )?;
            // Closing would otherwise sync the whole log, which costs more than a short run.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map(drop)
        })?;
        if found < VERSION {
            store.transaction(|connection| {
                MIGRATIONS[found as usize..]
                    .iter()
                    .try_for_each(|sql| connection.execute_batch(sql))?;
                connection.pragma_update(None, "user_version", VERSION)
            })?;
        }
        Ok(store)
    }

    /// All that `read` reads is of one moment, whatever is recorded meanwhile.
    pub fn snapshot<T, E: From<StoreError>>(
        &self,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let begun = Transaction::new_unchecked(&self.connection, TransactionBehavior::Deferred);
        let _transaction = begun.map_err(|error| StoreError::from_sqlite(&self.folder, error))?;
        read()
    }

    fn sql<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        work(&self.connection).map_err(|error| StoreError::from_sqlite(&self.folder, error))
    }

    fn transaction<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.sql(|connection| {
            let transaction =
                Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let value = work(connection)?;
            transaction.commit().map(|()| value)
        })
    }

    fn root(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// Where the task folders of a run are, unless its configuration says otherwise.
    fn tasks_folder(&self, id: &str) -> PathBuf {
        self.folder.join("tasks").join(id)
    }

    /// Holds files that matter only while a process owns the run.
    fn scratch_folder(&self, run: i64) -> PathBuf {
        self.folder.join("scratch").join(run.to_string())
    }
}
