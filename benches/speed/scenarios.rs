//! What a suite of rehearsals costs, beside the commands that it stands in for.

use crate::running::time_bash;
use crate::scratch::{Scratch, time_process};
use crate::table::Row;
use crate::timing::medians;
use crate::{bernstein, raymond, rig};

const TESTS: usize = 1000;
const STEPS: usize = 10;

pub(crate) fn measure() -> Vec<Row> {
    let projects = [raymond::chain(STEPS), bernstein::chain(STEPS), rig::chain(STEPS, "true")];
    let [raymond, bernstein, rig] = projects.map(|workflow| with_tests(&workflow));
    let passed = format!("{TESTS} passed");
    let test = |project: &Scratch| time_process(project.waypost(&["test"]), 0, &passed);
    let [bash, times @ ..] = medians(
        3,
        [
            &mut || time_bash(TESTS * STEPS),
            &mut || test(&raymond),
            &mut || test(&bernstein),
            &mut || test(&rig),
        ],
    );
    let rows = ["Raymond", "Bernstein", "Rig"].into_iter().zip(times).map(|(format, time)| {
        Row::new(format!("{format}: {TESTS} scenarios of {STEPS} steps"), time)
            .against("bash loop", bash)
            .target(0.1)
    });
    rows.collect()
}

/// Copies of the scaffold's one test, which has a reply for each step and expects the whole path.
fn with_tests(workflow: &str) -> Scratch {
    let project = Scratch::with("flow.yaml", workflow);
    time_process(project.waypost(&["test", "--scaffold", "flow.yaml"]), 0, "");
    let scaffold = std::fs::read_to_string(project.path("flow.test.yaml")).unwrap();
    let (head, test) = scaffold.split_once("  - name: ").unwrap();
    let tests: String = (0..TESTS).map(|number| format!("  - name: {number} {test}")).collect();
    project.write("flow.test.yaml", &format!("{head}{tests}"));
    project
}
