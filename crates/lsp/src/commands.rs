//! The commands that start and steer runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::{MessageType, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, ErrorCode};
use waypost_executor::store::Store;
use waypost_executor::{Error, Launch, Plan, Resumption, Run};

use crate::documents::path_of;
use crate::server::Backend;

pub(crate) const RUN: &str = "waypost.run";
const RESUME: &str = "waypost.resume";
const ANSWER: &str = "waypost.answer";
const CANCEL: &str = "waypost.cancel";
pub(crate) const ALL: [&str; 4] = [RUN, RESUME, ANSWER, CANCEL];

/// The protocol's `RequestFailed`.
const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunArgument {
    uri: Url,
    state: Option<String>,
    input: Option<String>,
    goal: Option<String>,
    #[serde(default)]
    set: BTreeMap<String, String>,
    #[serde(default)]
    targets: Vec<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    dry_run: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunReference {
    run_id: String,
    input: Option<String>,
    /// Which question an answer is for, when it is not the oldest.
    step: Option<u32>,
}

pub(crate) async fn execute(
    backend: &Backend,
    command: &str,
    argument: Value,
) -> jsonrpc::Result<Option<Value>> {
    let outcome = match command {
        RUN => run(backend, parse(argument)?).await,
        RESUME => resume(backend, parse(argument)?).await,
        ANSWER => answer(backend, parse(argument)?).await,
        CANCEL => cancel(backend, &parse(argument)?),
        _ => {
            return Err(jsonrpc::Error::invalid_params(format!("there is no command `{command}`")));
        }
    };
    outcome.map(Some).map_err(|message| jsonrpc::Error {
        code: REQUEST_FAILED,
        message: message.into(),
        data: None,
    })
}

fn parse<T: DeserializeOwned>(argument: Value) -> jsonrpc::Result<T> {
    serde_json::from_value(argument)
        .map_err(|error| jsonrpc::Error::invalid_params(error.to_string()))
}

async fn run(backend: &Backend, argument: RunArgument) -> Result<Value, String> {
    let path = path_of(&argument.uri);
    let scope = saved_workflow(backend, &path)?.unwrap_or(path);
    let launch = Launch {
        directory: directory_for(backend, &scope),
        target: argument.state.map_or(scope.clone(), |state| scope.join(state)),
        input: argument.input,
        goal: argument.goal,
        variables: argument.set,
        targets: argument.targets,
        parameters: argument.args,
        ..Launch::default()
    };
    if argument.dry_run {
        let listing = Plan::new(launch).map_err(|error| explain(&error))?.dry_run();
        backend.client.log_message(MessageType::INFO, &listing).await;
        return Ok(json!({ "plan": listing }));
    }
    start(backend, launch.directory.clone(), move || Run::start(Plan::new(launch)?, None)).await
}

async fn resume(
    backend: &Backend,
    RunReference { run_id, input, step }: RunReference,
) -> Result<Value, String> {
    let open = backend
        .documents
        .open_paths()
        .into_iter()
        .filter_map(|path| backend.documents.workflow_of(&path));
    let folders: Vec<_> = backend.folders.iter().map(|folder| folder.clone()).collect();
    let mut directories = (backend.runs.directory_of(&run_id).into_iter().chain(folders))
        .chain(open.map(|(workflow, _)| directory_for(backend, &workflow.path)));
    let found = directories.find_map(|directory| {
        Some((Store::holding(&directory, &run_id).ok()?.run(&run_id).ok()?, directory))
    });
    let (record, directory) =
        found.ok_or_else(|| format!("no run has the id `{run_id}` in this workspace"))?;
    drop(directories);
    let target = record.launch.directory.join(record.launch.target);
    for path in backend
        .documents
        .open_paths()
        .iter()
        .filter(|path| path.starts_with(&target) || target.starts_with(path))
    {
        saved_workflow(backend, path)?;
    }
    let changes = Resumption { answer: input, answer_to: step, ..Resumption::default() };
    start(backend, directory.clone(), move || Run::resume(&directory, &run_id, changes)).await
}

async fn answer(backend: &Backend, argument: RunReference) -> Result<Value, String> {
    let text = argument.input.clone().ok_or("an answer needs `input`")?;
    match backend.runs.handle(&argument.run_id) {
        Some(run) if run.answer(argument.step, text).await => Ok(Value::Null),
        Some(_) => Err(format!("run `{}` is not waiting for that answer", argument.run_id)),
        None => resume(backend, argument).await.map(|_| Value::Null),
    }
}

fn cancel(backend: &Backend, argument: &RunReference) -> Result<Value, String> {
    let run = backend.runs.handle(&argument.run_id);
    run.ok_or_else(|| format!("run `{}` is not going on in this editor", argument.run_id))?
        .cancel();
    Ok(Value::Null)
}

async fn start(
    backend: &Backend,
    directory: PathBuf,
    open: impl FnOnce() -> Result<Run, Error> + Send + 'static,
) -> Result<Value, String> {
    let audience = backend.session().audience.clone();
    let run_id = backend
        .runs
        .start(directory, audience, move || open().map_err(|error| explain(&error)))
        .await?;
    Ok(json!({ "runId": run_id }))
}

/// The path of the workflow that a file is part of. A run reads the saved files, as a resume will.
fn saved_workflow(backend: &Backend, path: &Path) -> Result<Option<PathBuf>, String> {
    let Some((workflow, _)) = backend.documents.workflow_of(path) else { return Ok(None) };
    match backend.documents.unsaved_file(&workflow) {
        Some(unsaved) => {
            Err(format!("save {} first: a run reads the saved file", unsaved.display()))
        }
        None => Ok(Some(workflow.path.clone())),
    }
}

/// The innermost workspace folder that holds the workflow, or else the workflow's own folder.
fn directory_for(backend: &Backend, workflow: &Path) -> PathBuf {
    let holders = backend
        .folders
        .iter()
        .map(|folder| folder.clone())
        .filter(|folder| workflow.starts_with(folder));
    holders.max().unwrap_or_else(|| workflow.parent().unwrap_or(workflow).to_owned())
}

fn explain(error: &Error) -> String {
    match error {
        Error::Refused(checked) => format!("cannot run: {}", checked.refusal().unwrap_or_default()),
        other => other.to_string(),
    }
}
