//! What the executor and its journal add to the cost of starting scripts.

use std::time::Duration;

use crate::scratch::{Scratch, time_process};
use crate::table::Row;
use crate::timing::medians;
use crate::{bernstein, raymond, rig, roast};

pub(crate) fn measure(scripts: usize) -> Vec<Row> {
    let chain = |format: &str, what: &str, text: String, options: &[&str]| {
        let file = if format == "Roast" { "flow.rb" } else { "flow.yaml" };
        let [run, bash] = medians(
            9,
            [&mut || time_run(file, &text, options, "done"), &mut || time_bash(scripts)],
        );
        Row::new(format!("{format}: run {scripts} {what}"), run).against("bash loop", bash)
    };
    // It fails if the value does not arrive.
    let with_value = rig::chain(scripts, r#"test "${value}""#);
    vec![
        chain("Raymond", "script states", raymond::chain(scripts), &[]).target(1.15),
        chain("Bernstein", "commands", bernstein::chain(scripts), &[]).target(1.15),
        chain("Rig", "commands", rig::chain(scripts, "true"), &[]).target(1.15),
        chain("Rig", "commands with a value", with_value, &["--set", "value=it's $text"]),
        chain("Roast", "commands", roast::chain(scripts), &[]).target(1.15),
        uneven_chains(),
    ]
}

fn uneven_chains() -> Row {
    let text = bernstein::uneven_chains();
    let [run] = medians(5, [&mut || time_run("flow.yaml", &text, &[], "")]);
    Row::new("Bernstein: run four uneven chains", run)
        .against("critical path", bernstein::critical_path())
        .target(1.05)
}

/// In a fresh project, so that a run also pays for making the store.
fn time_run(file: &str, text: &str, options: &[&str], shown: &str) -> Duration {
    let project = Scratch::with(file, text);
    time_process(project.waypost(&[&["run", file], options].concat()), 0, shown)
}

pub(crate) fn time_bash(scripts: usize) -> Duration {
    let code = format!("for ((n = 0; n < {scripts}; n++)); do bash -c true || exit; done; echo $n");
    let project = Scratch::with("flow.yaml", "");
    time_process(project.program("bash", &["-c", &code]), 0, &scripts.to_string())
}
