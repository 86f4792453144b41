//! The commands that read recorded runs, wherever they were started.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lsp_types::MessageType;
use serde::Deserialize;
use serde_json::{Value, json};
use waypost_executor::StepLocator;
use waypost_executor::store::{RunRecord, Store};
use waypost_formats::Workflow;

use crate::server::Backend;

const MOST_RUNS: usize = 100;
const MOST_STEPS: u32 = 500;

/// In bytes. `waypost runs show` has the rest.
const LONGEST_TEXT: usize = 64 << 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RunId {
    run_id: String,
}

/// The directories whose projects may have runs, each project once. Their stores are watched.
fn directories(backend: &Backend) -> Vec<PathBuf> {
    let (documents, mut seen) = (backend.documents(), HashSet::new());
    let open = documents.open_workflows().into_iter().map(|it| documents.directory_for(&it.path));
    let is_new = |directory: &PathBuf| {
        let sign = Store::sign_of_change(directory);
        backend.session().stores.watch(&sign);
        seen.insert(sign)
    };
    documents.workspace_folders().into_iter().chain(open).filter(is_new).collect()
}

/// With its store, and the directory that the store was found from.
pub(super) fn find_run(backend: &Backend, id: &str) -> Result<(Store, RunRecord, PathBuf), String> {
    let mut directories = backend.runs.directory_of(id).into_iter().chain(directories(backend));
    let found = directories.find_map(|directory| {
        let store = Store::holding(&directory, id).ok()?;
        let run = store.run(id).ok()?;
        Some((store, run, directory))
    });
    found.ok_or_else(|| format!("no run has the id `{id}` in this workspace"))
}

fn record(run: &RunRecord) -> Value {
    let mut record = json!(run);
    record["workflow"] = json!(run.workflow());
    record
}

pub(super) fn runs(backend: &Backend) -> Result<Value, String> {
    let mut runs = Vec::new();
    for directory in directories(backend) {
        let found = Store::find(&directory)
            .and_then(|it| it.map(|it| it.latest_runs(MOST_RUNS)).transpose());
        runs.extend(found.map_err(|error| error.to_string())?.into_iter().flatten());
    }
    runs.sort_by_key(|run| Reverse(run.started_at));
    Ok(runs.iter().take(MOST_RUNS).map(record).collect())
}

pub(super) async fn show_run(backend: &Backend, RunId { run_id }: &RunId) -> Result<Value, String> {
    let (run, steps) = with_steps(backend, run_id)?;
    // A client with no plugin shows nothing of a command's result.
    if !backend.session().audience.has_plugin {
        let outcome = run.error.as_ref().or(run.result.as_ref()).map_or("", |text| text);
        let summary = format!("Run {run_id}: {}, ${:.2}. {outcome:.500}", run.status, run.cost_usd);
        backend.client.show_message(MessageType::INFO, summary.trim_end()).await;
    }
    let mut record = record(&run);
    record["steps"] = steps.into();
    Ok(record)
}

fn with_steps(backend: &Backend, id: &str) -> Result<(RunRecord, Vec<Value>), String> {
    let (store, run, _) = find_run(backend, id)?;
    let load = |path: &Path| Workflow::load(path, Default::default(), backend.documents()).ok();
    let mut locator = StepLocator::new(load);
    let mut steps = Vec::new();
    for step in store.steps(&run, run.step_count.saturating_sub(MOST_STEPS - 1)) {
        let mut step = step.map_err(|error| error.to_string())?;
        for text in [&mut step.request, &mut step.output] {
            if text.len() > LONGEST_TEXT {
                text.replace_range(text.floor_char_boundary(LONGEST_TEXT).., "…");
            }
        }
        let record = steps.push_mut(json!(step));
        if let Some((_, _, place)) = locator.find(&step) {
            (record["file"], record["line"]) = (json!(place.file), json!(place.line));
        }
    }
    Ok((run, steps))
}
