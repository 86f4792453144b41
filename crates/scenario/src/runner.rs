//! Takes a test from its file to its verdict.

use std::cell::OnceCell;
use std::path;
use std::time::Instant;

use serde::Serialize;
use waypost_executor::{CancellationToken, Error, Launch, Plan, Rehearsal};
use waypost_formats::catalog::DiskAndBundle;
use waypost_formats::fault::Fault;
use waypost_formats::scenario::{ScenarioFile, Test};
use waypost_formats::{LoadOptions, Workflow};
use waypost_syntax::{LineIndex, Span, Unit};

use crate::{Mismatch, Script, Trace};

/// For the tests of one file. The workflow is read from the disk.
pub struct Runner<'a> {
    pub file: &'a ScenarioFile,
    pub lines: LineIndex<'a>,
    /// What the launches of all its tests share.
    launch: Launch,
    unknown_steps: OnceCell<Vec<Fault>>,
}

#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    pub name: String,
    /// From 1.
    pub line: usize,
    pub passed: bool,
    pub failures: Vec<Failure>,
    /// The steps that ran.
    pub path: Vec<String>,
    pub seconds: f64,
    #[serde(skip)]
    pub trace: Trace,
}

/// A [`Mismatch`] at its line and column, which count characters from 1.
#[derive(Debug, Serialize)]
pub struct Failure {
    pub line: usize,
    pub column: usize,
    pub message: String,
    #[serde(skip)]
    pub span: Span,
}

impl<'a> Runner<'a> {
    pub fn new(file: &'a ScenarioFile) -> Self {
        let absolute = |path: &path::Path| path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let launch = Launch {
            directory: absolute(file.directory(&DiskAndBundle)),
            target: absolute(&file.workflow_path(&DiskAndBundle).unwrap_or_default()),
            ..Launch::default()
        };
        let lines = LineIndex::new(&file.source.text, Unit::Char);
        Self { file, lines, launch, unknown_steps: OnceCell::new() }
    }

    /// What is wrong with the file itself, which fails all of its tests.
    pub fn faults(&self) -> Vec<Failure> {
        self.file.faults.iter().map(|fault| self.place(fault.into())).collect()
    }

    /// Stands for the tests of a file that has faults.
    pub fn refusal(&self) -> Verdict {
        let failures = self.faults();
        Verdict {
            name: "the file is well formed".to_owned(),
            line: 1,
            failures,
            ..Verdict::default()
        }
    }

    /// The run that the test asks for, to rehearse under a [`Script`].
    pub fn plan(&self, test: &Test) -> Result<Plan, Mismatch> {
        if let Some(fault) = self.file.faults.first() {
            return Err(fault.into());
        }
        let mut launch = Launch {
            input: test.input.clone(),
            goal: test.goal.clone(),
            variables: test.set.iter().cloned().collect(),
            targets: test.targets.clone(),
            parameters: test.args.clone(),
            ..self.launch.clone()
        };
        launch.target.extend(test.start.as_deref());
        Plan::for_rehearsal(launch).map_err(|error| {
            let workflow = self.file.workflow.as_ref().unwrap_or(&test.name).span;
            match error {
                Error::Invalid(message) => Mismatch::new(test.name.span, message),
                Error::Refused(ref checked) => {
                    let reason = checked.refusal().unwrap_or_default();
                    Mismatch::new(workflow, format!("the workflow cannot be run: {reason}"))
                }
                _ => Mismatch::new(workflow, error.to_string()),
            }
        })
    }

    /// Needs the runtime that [`waypost_executor::block_on`] gives.
    pub async fn run(&self, test: &Test, cancel: &CancellationToken) -> Verdict {
        let started = Instant::now();
        let (mismatches, path, trace) = match self.plan(test) {
            Ok(plan) => {
                let cancel = cancel.child_token();
                let script = Script::new(test, plan.checked.workflow.format(), cancel.clone());
                let rehearsal = Rehearsal {
                    director: &script,
                    has_real_steps: !test.real.is_empty(),
                    observer: &|event| script.observe(&event),
                    cancel,
                };
                let mismatches = script.judge(&rehearsal.run(plan).await);
                (self.with_causes(test, mismatches), script.path(), script.into_trace())
            }
            Err(mismatch) => (vec![mismatch], Vec::new(), Trace::new()),
        };
        Verdict {
            name: test.name.to_string(),
            line: self.lines.position(test.name.span.start()).line + 1,
            passed: mismatches.is_empty(),
            failures: mismatches.into_iter().map(|mismatch| self.place(mismatch)).collect(),
            path,
            seconds: started.elapsed().as_secs_f64(),
            trace,
        }
    }

    /// Puts first the names that are no step's. A test that passes has shown that it has none.
    fn with_causes(&self, test: &Test, mut mismatches: Vec<Mismatch>) -> Vec<Mismatch> {
        if mismatches.is_empty() {
            return mismatches;
        }
        let unknown = self.unknown_steps.get_or_init(|| {
            let workflow =
                Workflow::load(&self.launch.target, LoadOptions::default(), &DiskAndBundle);
            workflow.map(|workflow| self.file.check(&workflow)).unwrap_or_default()
        });
        let is_its =
            |it: &&Fault| test.step_names().any(|name| name.span.contains(it.location.span));
        let causes: Vec<Mismatch> = unknown.iter().filter(is_its).map(Into::into).collect();
        mismatches.retain(|it| !causes.iter().any(|cause| it.span.contains(cause.span)));
        [causes, mismatches].concat()
    }

    pub fn place(&self, Mismatch { span, message }: Mismatch) -> Failure {
        let start = self.lines.position(span.start());
        Failure { line: start.line + 1, column: start.column + 1, message, span }
    }
}

impl From<&Fault> for Mismatch {
    fn from(fault: &Fault) -> Self {
        Self::new(fault.location.span, fault.message.text.clone())
    }
}
