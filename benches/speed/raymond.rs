//! Generators of Raymond workflows.

/// Prompts with tags and placeholders, rules and scripts, in about 220 bytes a state.
pub(crate) fn realistic(states: usize) -> String {
    let mut text = "name: Generated\ndescription: Plans, builds and reviews.\nstates:\n".to_owned();
    for index in 0..states - 1 {
        text += &format!("  {}:\n{}", name(index), body(index));
    }
    text + &format!("  {}:\n    prompt: Sum up in <result>a line</result>.\n", name(states - 1))
}

const STAGES: [&str; 5] = ["PLAN", "BUILD", "TEST", "REVIEW", "REPORT"];

fn name(index: usize) -> String {
    match index {
        0 => "START".to_owned(),
        _ => format!("{}_{}", STAGES[index % STAGES.len()], index / STAGES.len()),
    }
}

fn body(index: usize) -> String {
    let (next, back) = (name(index + 1), name(index.saturating_sub(1)));
    match STAGES[index % STAGES.len()] {
        "PLAN" => format!(
            "    model: opus
    prompt: |
      Plan part {index} of this task: {{{{input}}}}
      Write the steps to {{{{task_folder}}}}/plan.md, riskiest first.
      When the plan is complete, reply <goto>{next}</goto>.
"
        ),
        "BUILD" => format!(
            "    prompt: |
      Carry out the plan for part {index}, one step at a time.
      Keep the change small, and add a test for each new behaviour.
    allowed_transitions:
      - {{tag: goto, target: {next}}}
"
        ),
        "TEST" => format!(
            r#"    timeout: 120
    sh: |
      if make test PART={index} > "$RAYMOND_TASK_FOLDER/log"; then
        echo "<goto>{next}</goto>"
      else
        echo "<reset input=\"tests failed\">{back}</reset>"
      fi
"#
        ),
        "REVIEW" => format!(
            "    effort: high
    prompt: |
      Review part {index} as a newcomer would.
      Reply <goto>{next}</goto> if it is sound,
      or else <reset>{back}</reset>.
    allowed_transitions:
      - tag: goto
        target: {next}
      - tag: reset
        target: {back}
"
        ),
        _ => format!(
            "    prompt: >
      Add a résumé of part {index} to the notes of run {{{{workflow_id}}}},
      under “Done ✅” (完了). Then <reset>{next}</reset>.
"
        ),
    }
}

/// Scripts that only hand on to the next. The last one's result is `done`.
pub(crate) fn chain(scripts: usize) -> String {
    let state = |index: usize| {
        let tag = match index + 1 {
            next if next < scripts => format!("<goto>{}</goto>", name(next)),
            _ => "<result>done</result>".to_owned(),
        };
        format!("  {}:\n    sh: echo '{tag}'\n", name(index))
    };
    "states:\n".to_owned() + &(0..scripts).map(state).collect::<String>()
}

/// A loop that copies its runner's `/proc` status to `early` after a tenth of the way, and to
/// `late` at the end. The one step after it fails until there is a file `go`.
pub(crate) fn polling(transitions: usize) -> String {
    let tenth = transitions / 10;
    format!(
        r#"states:
  START:
    sh: |
      n=$((RAYMOND_INPUT + 1))
      if ((n == {tenth})); then cat /proc/$PPID/status > early; fi
      if ((n < {transitions})); then echo "<goto input=\"$n\">START</goto>"; exit; fi
      cat /proc/$PPID/status > late
      echo "<goto input=\"$n\">LAST</goto>"
  LAST:
    sh: test -e go && echo "<result>$RAYMOND_INPUT</result>"
"#
    )
}
