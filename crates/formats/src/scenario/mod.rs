//! Scenario files, `*.test.yaml`: the replies that stand in for a workflow's effects, and what
//! should come of them.

mod model;
mod read;
mod steps;
pub mod table;

use std::path::{Path, PathBuf};

pub use model::{Expectations, Replies, Reply, ScenarioFile, Status, Test};
pub use steps::{ANSWER, is_test_key, keys_of, step_of};
pub use table::DEFAULT_MAX_STEPS;

use crate::recognize::is_yaml;

/// Whether the name is that of a scenario file. Other tools name theirs so too.
pub fn is_scenario_path(path: &Path) -> bool {
    let stem = Path::new(path.file_stem().unwrap_or_default());
    stem.extension().is_some_and(|extension| extension == "test") && is_yaml(path)
}

/// Where the scenarios of a workflow's file or folder usually are.
pub fn path_beside(workflow: &Path) -> PathBuf {
    workflow.with_extension("test.yaml")
}
