//! Debugs one test of a scenario file.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use waypost_executor::{Ending, Plan, Rehearsal};
use waypost_formats::catalog::DiskAndBundle;
use waypost_formats::suggest::did_you_mean;
use waypost_scenario::{Failure, Runner, ScenarioFile, Script, is_scenario_path};
use waypost_syntax::{LineIndex, Unit};

use crate::debugger::Debugger;
use crate::live::Live;
use crate::output;

pub(crate) struct Scenario {
    file: ScenarioFile,
    test: usize,
    plan: Plan,
}

impl Scenario {
    /// The test with that name, or else the last that begins by that line, or else the first.
    /// None if the file is no scenario.
    pub(crate) fn open(
        path: &Path,
        name: Option<String>,
        line: Option<usize>,
    ) -> Result<Option<Self>> {
        let file = is_scenario_path(path).then(|| ScenarioFile::load(path, &DiskAndBundle));
        let Some(file) = file.transpose()?.flatten() else { return Ok(None) };
        let runner = Runner::new(&file);
        if let Some(fault) = runner.faults().pop() {
            bail!(describe(&file, fault));
        }
        let names = || file.tests.iter().map(|test| &*test.name);
        let test = match name {
            Some(name) => names().position(|it| it == name).with_context(|| {
                format!("no test is named `{name}`{}", did_you_mean(&name, names()))
            })?,
            None => {
                let lines = LineIndex::new(&file.source.text, Unit::Utf8);
                let mut starts = file.tests.iter().map(|it| lines.position(it.extent.start()));
                starts.rposition(|start| Some(start.line) < line).unwrap_or(0)
            }
        };
        let plan = runner.plan(file.tests.get(test).context("this scenario has no tests")?);
        let plan = plan.map_err(|mismatch| anyhow!(describe(&file, runner.place(mismatch))))?;
        Ok(Some(Self { file, test, plan }))
    }

    /// Says whether the test has passed.
    pub(crate) async fn debug(self, debugger: &Debugger, is_debugging: bool) -> bool {
        let (Self { file, test, plan }, client) = (self, &debugger.client);
        let (test, cancel) = (&file.tests[test], debugger.cancel.child_token());
        client.say(&format!("Rehearsing the test `{}`.", &*test.name));
        let script = Script::new(test, plan.checked.workflow.format(), cancel.clone());
        let live = Live::new(debugger, Some(&script), is_debugging);
        let rehearsal = Rehearsal {
            director: &live,
            has_real_steps: !test.real.is_empty(),
            observer: &|event| live.observe(event),
            cancel,
        };
        let ending = rehearsal.run(plan).await;
        output::show_ending(client, &ending);
        if debugger.cancel.is_cancelled() {
            return false;
        }
        let (mismatches, runner) = (script.judge(&ending), Runner::new(&file));
        let has_passed = mismatches.is_empty();
        client.say(if has_passed { "The test passes." } else { "The test fails." });
        mismatches.into_iter().for_each(|it| client.say(&describe(&file, runner.place(it))));
        if let Ending::Failed(failure) = &ending {
            live.stop_at_failure(failure).await;
        }
        has_passed
    }
}

fn describe(file: &ScenarioFile, Failure { line, message, .. }: Failure) -> String {
    format!("{}:{line}: {message}", file.source.path.display())
}
