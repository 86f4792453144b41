//! The record of one run, written by the process that owns it.
//!
//! Any prefix of its writes is a state that the run can go on from. A step's outcome is committed
//! before anything acts on it. A checkpoint is committed only with the next write, since replaying
//! that outcome would make it again.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::columns::{Json, Millis};
use super::ownership::Ownership;
use super::{RunRecord, RunStatus, Store, StoreError};
use crate::{Ending, Launch, StepKind, StepStatus};

/// What came of an effect.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) output: String,
    /// Why the effect failed, if it did.
    pub(crate) error: Option<String>,
    /// The end of all that a process wrote.
    pub(crate) log: String,
    /// The agent program's id for the conversation, or the id of the event that was taken.
    pub(crate) handle: Option<String>,
    pub(crate) cost: f64,
}

impl Outcome {
    pub(crate) fn failed(error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::default() }
    }

    pub(crate) fn status(&self) -> StepStatus {
        if self.error.is_some() { StepStatus::Failed } else { StepStatus::Succeeded }
    }
}

pub(crate) struct NewStep<'a> {
    pub(crate) number: u32,
    pub(crate) visit: &'a str,
    pub(crate) attempt: u32,
    pub(crate) name: &'a str,
    pub(crate) agent: &'a str,
    pub(crate) kind: StepKind,
    pub(crate) request: &'a str,
    pub(crate) pid: Option<u32>,
    pub(crate) digests: Option<String>,
}

pub(crate) enum Recorded {
    Finished { number: u32, name: String, digests: Option<String>, outcome: Outcome },
    Asking { number: u32, since: Timestamp },
}

impl Recorded {
    pub(crate) fn into_outcome(self) -> Option<Outcome> {
        if let Self::Finished { outcome, .. } = self { Some(outcome) } else { None }
    }
}

struct Checkpoint {
    lane: String,
    after_step: u32,
    snapshot: Option<String>,
}

pub(crate) struct Journal {
    store: Store,
    /// As it was when ownership was taken.
    pub(crate) run: RunRecord,
    last_step: Cell<u32>,
    cost: Cell<f64>,
    unwritten: RefCell<Vec<Checkpoint>>,
    _ownership: Ownership,
}

impl Journal {
    pub(crate) fn create(
        store: Store,
        id: &str,
        format: &str,
        launch: &Launch,
    ) -> Result<Self, StoreError> {
        match store.run(id) {
            Err(StoreError::UnknownRun(_)) => {}
            Ok(earlier) if earlier.status == RunStatus::Completed => set_aside(&store, &earlier)?,
            Ok(earlier) if earlier.status == RunStatus::Running => {
                return Err(StoreError::Owned(id.to_owned()));
            }
            Ok(_) => return Err(StoreError::Unfinished(id.to_owned())),
            Err(error) => return Err(error),
        }
        let inserted = store.transaction(|connection| {
            let token = format!("{:016X}", fastrand::u64(..));
            connection.execute(
                "INSERT OR IGNORE INTO runs (id, token, format, status, started_at, launch) \
                 VALUES (?, ?, ?, ?, ?, ?)",
                params![id, token, format, RunStatus::Running, Millis::now(), Json(launch)],
            )
        })?;
        if inserted == 0 {
            return Err(StoreError::Owned(id.to_owned()));
        }
        Self::own(store, id)
    }

    /// Takes ownership, and changes nothing in the store.
    pub(crate) fn open(store: Store, id: &str) -> Result<Self, StoreError> {
        let journal = Self::own(store, id)?;
        // With this process as its owner, a run that still says `Running` is one that was killed.
        if journal.run.status == RunStatus::Running {
            journal.store.end_orphans(&journal.run)?;
        }
        Ok(journal)
    }

    fn own(store: Store, id: &str) -> Result<Self, StoreError> {
        let ownership = store.take_ownership(store.run(id)?.number, id)?;
        let run = store.run(id)?;
        let (last_step, cost) = (run.step_count.into(), run.cost_usd.into());
        Ok(Self {
            store,
            run,
            last_step,
            cost,
            unwritten: RefCell::default(),
            _ownership: ownership,
        })
    }

    pub(crate) fn tasks_folder(&self) -> PathBuf {
        self.store.tasks_folder(&self.run.run_id)
    }

    pub(crate) fn scratch_folder(&self) -> PathBuf {
        self.store.scratch_folder(self.run.number)
    }

    pub(crate) fn cost(&self) -> f64 {
        self.cost.get()
    }

    fn write(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<usize>,
    ) -> Result<(), StoreError> {
        self.store.transaction(|connection| {
            for Checkpoint { lane, after_step, snapshot } in self.unwritten.borrow().iter() {
                connection
                    .prepare_cached(
                        "INSERT INTO checkpoints (run, lane, after_step, snapshot) VALUES (?, ?, \
                         ?, ?)",
                    )?
                    .execute(params![self.run.number, lane, after_step, snapshot])?;
            }
            work(connection)
        })?;
        self.unwritten.borrow_mut().clear();
        Ok(())
    }

    /// Notes an interpreter's position in one of its lanes. None ends the lane.
    pub(crate) fn checkpoint(
        &self,
        lane: &str,
        snapshot: Option<&impl Serialize>,
    ) -> Result<(), StoreError> {
        let snapshot = snapshot.map(serde_json::to_string).transpose();
        let snapshot =
            snapshot.map_err(|error| StoreError::from_io(&self.store.folder)(error.into()))?;
        self.unwritten.borrow_mut().push(Checkpoint {
            lane: lane.to_owned(),
            after_step: self.last_step.get(),
            snapshot,
        });
        Ok(())
    }

    /// The latest position of each lane that has not ended, oldest first.
    pub(crate) fn positions<T: DeserializeOwned>(&self) -> Result<Vec<T>, StoreError> {
        let query = "SELECT snapshot FROM checkpoints WHERE snapshot IS NOT NULL
                     AND id IN (SELECT max(id) FROM checkpoints WHERE run = ? GROUP BY lane) ORDER \
                     BY id";
        self.store.sql(|connection| {
            connection
                .prepare(query)?
                .query_map([self.run.number], |row| Ok(row.get::<_, Json<T>>(0)?.0))?
                .collect()
        })
    }

    pub(crate) fn recorded(
        &self,
        visit: &str,
        attempt: u32,
        kind: StepKind,
    ) -> Result<Option<Recorded>, StoreError> {
        let query = "SELECT status, number, started_at, output, error, log, handle, cost, name, \
                     digests FROM steps
                     WHERE run = ? AND visit = ? AND attempt = ? AND kind = ? AND NOT is_superseded
                     AND status IN ('succeeded', 'failed', 'asking')";
        self.store.sql(|connection| {
            let found = connection.prepare_cached(query)?.query_row(
                params![self.run.number, visit, attempt, kind],
                |row| {
                    Ok(match row.get(0)? {
                        StepStatus::Asking => Recorded::Asking {
                            number: row.get(1)?,
                            since: row.get::<_, Millis>(2)?.0,
                        },
                        _ => Recorded::Finished {
                            number: row.get(1)?,
                            name: row.get(8)?,
                            digests: row.get(9)?,
                            outcome: Outcome {
                                output: row.get(3)?,
                                error: row.get(4)?,
                                log: row.get(5)?,
                                handle: row.get(6)?,
                                cost: row.get(7)?,
                            },
                        },
                    })
                },
            );
            found.optional()
        })
    }

    /// A finished step that a visit would stand in the place of: one that holds it, one that it
    /// holds, or one of another kind. A visit's name is the path of those that hold it.
    pub(crate) fn overlapping(
        &self,
        visit: &str,
        kind: StepKind,
    ) -> Result<Option<(u32, String)>, StoreError> {
        let query = "SELECT number, name FROM steps WHERE run = ? AND visit BETWEEN ? AND ? AND \
                     kind IS NOT ?
                     AND NOT is_superseded AND status IN ('succeeded', 'failed') ORDER BY visit \
                     LIMIT 1";
        let inside = (format!("{visit}/"), format!("{visit}/{}", char::MAX));
        let holders = visit.match_indices('/').map(|(end, _)| (&visit[..end], &visit[..end], None));
        self.store.sql(|connection| {
            let mut statement = connection.prepare_cached(query)?;
            let mut found = [(visit, visit, Some(kind)), (&inside.0, &inside.1, None)]
                .into_iter()
                .chain(holders)
                .map(|(from, to, kind)| {
                    statement
                        .query_row((self.run.number, from, to, kind), |row| {
                            Ok((row.get(0)?, row.get(1)?))
                        })
                        .optional()
                });
            found.find_map(Result::transpose).transpose()
        })
    }

    /// Sets aside a visit's effects from `attempt` on, so that they are done afresh.
    pub(crate) fn retire(&self, visit: &str, attempt: u32) -> Result<(), StoreError> {
        let update =
            "UPDATE steps SET is_superseded = 1 WHERE run = ? AND visit = ? AND attempt >= ?";
        self.write(|connection| {
            connection.prepare_cached(update)?.execute((self.run.number, visit, attempt))
        })
    }

    /// How many steps a replay will find, and one more if the run had gone on to a step that it must
    /// now do afresh.
    pub(crate) fn count_recorded(&self) -> Result<u32, StoreError> {
        let query = "SELECT count(*) + (coalesce(max(number), 0) < ?2) FROM steps
                     WHERE run = ?1 AND NOT is_superseded AND status IN ('succeeded', 'failed', \
                     'asking')";
        self.store.sql(|connection| {
            connection.query_row(query, (self.run.number, self.run.step_count), |row| row.get(0))
        })
    }

    pub(crate) fn next_number(&self) -> u32 {
        self.last_step.update(|last| last + 1);
        self.last_step.get()
    }

    pub(crate) fn start_step(&self, step: &NewStep<'_>) -> Result<(), StoreError> {
        let NewStep { number, visit, attempt, name, agent, kind, request, pid, digests } = step;
        let status =
            if *kind == StepKind::Question { StepStatus::Asking } else { StepStatus::Running };
        self.write(|connection| {
            let insert = "INSERT INTO steps (run, number, visit, attempt, name, agent, kind, \
                          status, started_at, request, pid, digests)
                          VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
            let values = params![
                self.run.number,
                number,
                visit,
                attempt,
                name,
                agent,
                kind,
                status,
                Millis::now(),
                request,
                pid,
                digests
            ];
            connection.prepare_cached(insert)?.execute(values)
        })
    }

    /// What was paid for, or asked of a person, is on the disk before this returns, and so
    /// survives a power cut too.
    pub(crate) fn end_step(
        &self,
        number: u32,
        kind: StepKind,
        status: StepStatus,
        outcome: &Outcome,
    ) -> Result<(), StoreError> {
        let Outcome { output, error, log, handle, cost } = outcome;
        let synchronize = |level| match kind {
            StepKind::Agent | StepKind::Question => {
                self.store.sql(|connection| connection.pragma_update(None, "synchronous", level))
            }
            _ => Ok(()),
        };
        self.cost.update(|total| total + cost);
        synchronize("FULL")?;
        self.write(|connection| {
            if *cost > 0.0 {
                connection.execute(
                    "UPDATE runs SET cost = ? WHERE number = ?",
                    params![self.cost(), self.run.number],
                )?;
            }
            let update = "UPDATE steps SET status = ?, ended_at = ?, output = ?, error = ?, log = \
                          ?, handle = ?, cost = ?
                          WHERE run = ? AND number = ?";
            let values = params![
                status,
                Millis::now(),
                output,
                error,
                log,
                handle,
                cost,
                self.run.number,
                number
            ];
            connection.prepare_cached(update)?.execute(values)
        })?;
        synchronize("NORMAL")
    }

    /// The question of `step` if that is given, and otherwise the oldest, if it is still open.
    pub(crate) fn open_question(&self, step: Option<u32>) -> Result<Option<u32>, StoreError> {
        let query = "SELECT min(number) FROM steps WHERE run = ? AND status = 'asking' AND number \
                     = coalesce(?, number)";
        self.store.sql(|connection| {
            connection.query_row(query, (self.run.number, step), |row| row.get(0))
        })
    }

    /// The step with this number, or the one that began the latest visit to a step of this name.
    pub(crate) fn find_step(&self, name_or_number: &str) -> Result<Option<u32>, StoreError> {
        // A node that its test left out has only the step `NODE (when)`.
        let query = "WITH live AS NOT MATERIALIZED (SELECT * FROM steps WHERE run = ?1 AND NOT \
                     is_superseded),
                     latest AS (SELECT visit FROM live WHERE name IN (?2, ?2 || ' (when)') ORDER \
                     BY number DESC LIMIT 1)
                     SELECT coalesce((SELECT min(number) FROM live WHERE visit IN latest),
                                     (SELECT number FROM live WHERE number = ?3))";
        let values = params![
            self.run.number,
            name_or_number,
            name_or_number.trim_start_matches('#').parse::<u32>().ok()
        ];
        self.store.sql(|connection| connection.query_row(query, values, |row| row.get(0)))
    }

    /// Marks the run as going on again, from just before step `from` if that is given.
    pub(crate) fn reopen(&self, launch: &Launch, from: Option<u32>) -> Result<(), StoreError> {
        let run = self.run.number;
        self.write(|connection| {
            if let Some(from) = from {
                connection.execute(
                    "DELETE FROM checkpoints WHERE run = ? AND after_step >= ?",
                    (run, from),
                )?;
                connection.execute(
                    "UPDATE steps SET is_superseded = 1 WHERE run = ? AND number >= ?",
                    (run, from),
                )?;
            }
            connection.execute(
                "UPDATE steps SET status = 'interrupted' WHERE run = ? AND (status = 'running' OR \
                 status = 'asking' AND is_superseded)",
                [run],
            )?;
            connection.execute(
                "UPDATE runs SET status = ?, launch = ?, ended_at = NULL, result = NULL, error = \
                 NULL WHERE number = ?",
                params![RunStatus::Running, Json(launch), run],
            )
        })
    }

    pub(crate) fn end_run(&self, ending: &Ending) -> Result<(), StoreError> {
        let (status, result, error) = match ending {
            Ending::Completed { result, .. } => (RunStatus::Completed, result.as_ref(), None),
            Ending::Asking { .. } => (RunStatus::Asking, None, None),
            Ending::Failed(failure) => (RunStatus::Failed, None, Some(&failure.error)),
            Ending::Cancelled => (RunStatus::Cancelled, None, None),
        };
        // Anything left there is overwritten by a resume, and removed with the run.
        let _ = fs::remove_dir_all(self.scratch_folder());
        self.write(|connection| {
            // The next answer must go to a question that was shown, and not to one of an earlier pause.
            if let Ending::Asking { questions, .. } = ending {
                let shown: Vec<_> = questions.iter().map(|question| question.step).collect();
                let update = "UPDATE steps SET status = 'interrupted' WHERE run = ? AND status = \
                              'asking'
                              AND number NOT IN (SELECT value FROM json_each(?))";
                connection.execute(update, (self.run.number, Json(shown)))?;
            }
            let update =
                "UPDATE runs SET status = ?, ended_at = ?, result = ?, error = ? WHERE number = ?";
            connection
                .execute(update, params![status, Millis::now(), result, error, self.run.number])
        })
    }
}

/// Frees a completed run's id, and keeps the run as `ID.NUMBER`, which no user can choose.
fn set_aside(store: &Store, run: &RunRecord) -> Result<(), StoreError> {
    let _ownership = store.take_ownership(run.number, &run.run_id)?;
    let id = format!("{:.200}.{}", run.run_id, run.number);
    let tasks = store.tasks_folder(&run.run_id);
    if tasks.exists() {
        fs::rename(&tasks, store.tasks_folder(&id)).map_err(StoreError::from_io(&tasks))?;
    }
    store.sql(|connection| {
        connection.execute("UPDATE runs SET id = ? WHERE number = ?", (id, run.number)).map(drop)
    })
}
