//! `lint` against the best-known linter of YAML workflows, each on its own format at equal size.

use crate::formats::Format;
use crate::lint::Lint;
use crate::scratch::{Scratch, time_process};
use crate::table::Row;
use crate::timing::medians;

const FILE: &str = "ci.yml";
const FAULT: &str = "    tiemout-minutes: 5\n";

pub(crate) fn measure(format: &Format, text: &str) -> Vec<Row> {
    let actions = github_actions(text.len());
    let scratch = Scratch::with(FILE, &[&actions, FAULT].concat());
    if scratch.program("actionlint", &["-version"]).output().is_err() {
        eprintln!("actionlint is left out: it is not on the PATH.");
        return Vec::new();
    }
    // Without the other linters that it would start, which are no work of its own.
    let actionlint = || scratch.program("actionlint", &["-shellcheck=", "-pyflakes=", FILE]);
    time_process(actionlint(), 1, "tiemout-minutes");
    scratch.write(FILE, &actions);

    let lint = Lint::new(format, text);
    let [ours, theirs] =
        medians(21, [&mut || lint.time(), &mut || time_process(actionlint(), 0, "")]);
    vec![
        Row::new(format!("{}: lint", format.name), ours)
            .against("actionlint", theirs)
            .target(1.0 / 3.0),
    ]
}

/// A valid workflow of about that size: a chain of jobs, with scripts and a few expressions.
fn github_actions(bytes: usize) -> String {
    let mut text = "name: Generated\non: push\njobs:\n".to_owned();
    for index in 0_usize.. {
        let needs = index.checked_sub(1).map(|before| format!("    needs: part-{before}\n"));
        text += &format!("  part-{index}:\n{}", needs.unwrap_or_default());
        text += &format!(
            r#"    runs-on: ubuntu-latest
    steps:
      - name: Build part {index}
        env:
          COMMIT: ${{{{ github.sha }}}}
        run: |
          echo "Building part {index} at $COMMIT, one step at a time."
          make build PART={index} > "$RUNNER_TEMP/build.log"
      - name: Test part {index} ✅
        run: |
          if make test PART={index} > "$RUNNER_TEMP/test.log"; then
            echo "Part {index} is sound." >> "$GITHUB_STEP_SUMMARY"
          else
            exit 1
          fi
"#
        );
        if text.len() >= bytes {
            break;
        }
    }
    text
}
