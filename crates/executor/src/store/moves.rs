//! Following a project that has been moved, renamed or copied since a run began.

use std::path::Path;

use rusqlite::params;
use serde_json::Value;

use super::columns::Json;
use super::{RunRecord, Store, StoreError};

/// The columns of JSON that hold paths, each with its table and the rows of one run.
const COLUMNS: [(&str, &str, &str); 3] = [
    ("launch", "runs", "number = ?"),
    ("snapshot", "checkpoints", "run = ?"),
    ("details", "steps", "run = ? AND kind = 'question'"),
];

impl Store {
    /// Makes each path in `value` that lies under the earlier `root` lie under the present one.
    pub(super) fn relocate(&self, value: &mut Value, root: &str) {
        match value {
            Value::String(text) if text.starts_with(root) && Path::new(text).starts_with(root) => {
                text.replace_range(..root.len(), &self.root().to_string_lossy());
            }
            Value::Array(items) => items.iter_mut().for_each(|it| self.relocate(it, root)),
            Value::Object(entries) => entries.values_mut().for_each(|it| self.relocate(it, root)),
            _ => {}
        }
    }

    /// For the owner of a run, so that all of its record speaks of one root.
    pub(super) fn follow_move(&self, run: &RunRecord) -> Result<(), StoreError> {
        let root = self.root().to_string_lossy();
        if run.root == root {
            return Ok(());
        }
        self.transaction(|connection| {
            for (column, table, rows) in COLUMNS {
                let query = format!(
                    "SELECT rowid, {column} FROM {table} WHERE {rows} AND {column} NOTNULL"
                );
                let update = format!("UPDATE {table} SET {column} = ? WHERE rowid = ?");
                let (mut query, mut update) =
                    (connection.prepare(&query)?, connection.prepare(&update)?);
                let found = query.query_map([run.number], |row| Ok((row.get(0)?, row.get(1)?)))?;
                for (id, Json(mut value)) in found.collect::<Result<Vec<(i64, _)>, _>>()? {
                    self.relocate(&mut value, &run.root);
                    update.execute((Json(value), id))?;
                }
            }
            let update = "UPDATE runs SET root = ? WHERE number = ?";
            connection.execute(update, params![&*root, run.number]).map(drop)
        })
    }
}
